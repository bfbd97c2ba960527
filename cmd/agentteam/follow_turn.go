package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/dustin/go-humanize/english"

	"github.com/agentteam/agentteam/api"
	"github.com/agentteam/agentteam/api/client"
	"github.com/agentteam/agentteam/api/endpoint"
)

// catchUpPatience keeps a machine that has gone away from holding up the stored events.
const catchUpPatience = 10 * time.Second

// followedTurn is a turn, and how much of it has been shown.
type followedTurn struct {
	api.Turn
	approve bool  // its permission requests are granted unasked
	cursor  int64 // of its last output shown; none before that is missing
	behind  bool  // the trajectory could not be read, so output may be missing
	over    bool  // its last output has been shown
	closed  bool  // and so has its outcome
}

// live shows output that came by itself. That is best-effort, so where something may
// lie between it and what was shown, the trajectory decides.
func (f *follower) live(turn *followedTurn, output api.Output) {
	if output.Cursor > turn.cursor+1 {
		f.catchUp(turn)
	} else if output.Cursor > turn.cursor {
		f.show(turn, output)
	}
}

func (f *follower) catchUp(turn *followedTurn) {
	for more := turn != nil && !turn.over && !turn.Started.IsZero(); more; {
		ctx, cancel := context.WithTimeout(f.ctx, catchUpPatience)
		page, err := f.client.Trajectory(ctx, turn.Agent.ID, client.TrajectoryPage{Turn: turn.ID, Forward: true, Cursor: turn.cursor, Limit: endpoint.MaxTrajectoryPage})
		cancel()
		for _, output := range page.Events {
			f.show(turn, output)
		}
		turn.behind, more = err != nil, page.Newer
	}
}

func (f *follower) show(turn *followedTurn, output api.Output) {
	if output.Cut && output.Event.Kind == api.AgentText {
		if uncut, err := f.client.TrajectoryEvent(f.ctx, turn.Agent.ID, output.Cursor); err == nil {
			output = uncut
		}
	}
	turn.cursor, turn.over = output.Cursor, output.Event.Kind == api.AgentTurnEnd
	f.screen.event(output.Event)
	// A guest's event has only the request's kind. An approver gets the request as well.
	if request := output.Event.Request; output.Event.Kind == api.AgentAsks && !turn.Status.Ended() {
		if agent, err := f.client.Agent(f.ctx, turn.Agent.ID); err == nil && agent.Access == api.AccessTalk {
			f.screen.note(styleBold, printable(fmt.Sprintf("%s has put a %s to %s, and waits for the answer.", agent.Name,
				either(request.Kind == api.RequestPermission, "request", string(request.Kind)), agent.Owner.Name)))
		}
	}
}

// close shows the rest of a turn that has ended, and keeps its outcome.
func (f *follower) close(turn *followedTurn) {
	turn.closed = true
	if f.catchUp(turn); turn.behind && !turn.over {
		f.showStoredReplies(turn)
	}
	f.screen.endLine()
	if turn.Changed > 0 && len(turn.Files) == 0 { // Their names are for the agent's owner.
		f.screen.note(styleBold, "Changed "+english.Plural(turn.Changed, "file", "")+".")
	} else if turn.Changed > 0 {
		f.screen.note(styleBold, fmt.Sprintf("Changed %s.", describeFiles(turn.Turn)))
		f.screen.note(styleFaint, fmt.Sprintf("  agentteam diff %s\n  agentteam rewind %[1]s", shellWord(either(len(f.turns) > 1, turn.ID, turn.Agent.Name))))
	}
	switch turn.Status {
	case api.TurnCompleted:
	case api.TurnInterrupted, api.TurnWithdrawn:
		f.outcome = cmp.Or(f.outcome, error(turnStopped{turn.Turn}))
	default:
		if _, stopped := errors.AsType[turnStopped](f.outcome); stopped {
			f.outcome = nil
		}
		f.outcome = errors.Join(f.outcome, fmt.Errorf("%s could not finish: %s\nYour message is kept. To send it again: agentteam resend %s --wait",
			turn.Agent.Name, turn.Detail, shellWord(turn.Message)))
	}
}

// showStoredReplies falls back on the server, which has a turn's text but not its tool calls.
func (f *follower) showStoredReplies(turn *followedTurn) {
	f.screen.note(styleFaint, "The machine is out of reach. The whole reply, as the server has it:")
	asked, err := f.client.Message(f.ctx, turn.Message)
	for page := (api.History{More: true}); err == nil && page.More; {
		page, err = f.client.History(f.ctx, turn.Conversation, client.Page{Forward: true, After: asked.Seq})
		for _, message := range page.Messages {
			if asked.Seq = message.Seq; message.Turn == turn.ID && message.Author.Kind == api.MemberAgent {
				f.screen.event(api.AgentEvent{Kind: api.AgentText, Text: message.Text + "\n"})
			}
		}
	}
	if err != nil {
		f.outcome = errors.Join(f.outcome, fmt.Errorf("the reply cannot be read: %w", err))
	}
}

// turnStopped is the outcome of a turn that a person ended.
type turnStopped struct{ turn api.Turn }

func (e turnStopped) Error() string {
	return fmt.Sprintf("the turn of %s was %s", e.turn.Agent.Name, e.turn.Status)
}

func describeFiles(turn api.Turn) string {
	const named = 4
	var names []string
	for _, file := range turn.Files[:min(len(turn.Files), named)] {
		names = append(names, fmt.Sprintf("%s (+%d -%d)", printable(file.Path), file.Added, file.Removed))
	}
	return english.Plural(turn.Changed, "file", "") + ": " + strings.Join(names, ", ") + either(turn.Changed > len(names), ", …", "")
}
