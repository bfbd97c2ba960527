package main

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"github.com/agentteam/agentteam/api"
	"github.com/agentteam/agentteam/api/client"
)

// follower shows turns until all have ended. It shows one at a time, so that two
// agents' words never mix: a turn that had to wait is read from its trajectory.
type follower struct {
	ctx          context.Context
	client       *client.Client
	conversation api.Conversation // zero for any
	screen       *screen
	keyboard     *keyboard // nil without a terminal

	turns    []*followedTurn
	shown    *followedTurn
	requests []api.Approval // open, and not yet put to the person
	cursor   int64
	lost     bool            // the stream is down, and the person has been told
	offline  map[string]bool // by machine ID, as the person has been told
	outcome  error
}

func newFollower(cmd *cobra.Command, c *client.Client, in api.Conversation) *follower {
	return &follower{ctx: cmd.Context(), client: c, conversation: in, screen: newScreen(cmd), keyboard: findKeyboard(), offline: map[string]bool{}}
}

func (f *follower) add(turn api.Turn) *followedTurn {
	followed := f.find(turn.ID)
	if followed == nil {
		followed = &followedTurn{Turn: turn}
		f.turns = append(f.turns, followed)
	}
	return followed
}

func (f *follower) find(id string) *followedTurn {
	if i := slices.IndexFunc(f.turns, func(t *followedTurn) bool { return t.ID == id }); i >= 0 {
		return f.turns[i]
	}
	return nil
}

// follow takes events after a cursor, and returns the worst outcome of the turns.
func (f *follower) follow(after int64) error {
	defer f.screen.endLine()
	for _, turn := range f.turns {
		if note := offlineNote(f.ctx, f.client, turn.Turn); note != "" {
			f.screen.note(styleBold, note)
			if agent, err := f.client.Agent(f.ctx, turn.Agent.ID); err == nil {
				f.offline[agent.Machine.ID] = true
			}
			break
		}
	}
	f.cursor = after
	// Events mends a stream only once it has had one.
	err := insist(f.ctx, f.stream)
	if err != nil && f.ctx.Err() == nil {
		return fmt.Errorf("%w\nThe turn goes on. To see the rest: agentteam watch %s", err, shellWord(f.turns[0].Agent.Name))
	}
	return errors.Join(err, f.outcome)
}

func (f *follower) stream() error {
	for event, err := range f.client.Events(f.ctx, f.conversation.ID, f.cursor) {
		switch {
		case errors.Is(err, client.ErrReconnecting):
			if !f.lost {
				f.screen.note(styleFaint, "Lost the server. The turn goes on; reconnecting…")
			}
			f.lost = true
			continue
		case err != nil:
			return err
		}
		f.cursor, f.lost = max(f.cursor, event.Cursor), false
		f.take(event)
		if done := f.advance(); done {
			return nil
		}
		if err := f.settleRequests(); err != nil {
			return err
		}
	}
	return f.ctx.Err()
}

func (f *follower) take(event api.Event) {
	switch event.Type {
	case api.EventReady:
		f.checkMachines()
		f.catchUp(f.shown)
	case api.EventGap:
		f.catchUp(f.shown)
	case api.EventOutput:
		if f.shown != nil && f.shown.ID == event.Output.Turn {
			f.live(f.shown, *event.Output)
		}
	case api.EventTurn:
		if turn := f.find(event.Turn.ID); turn != nil && !turn.Status.Ended() {
			turn.Turn = *event.Turn
		}
	case api.EventApproval:
		f.requests = slices.DeleteFunc(f.requests, func(a api.Approval) bool { return a.ID == event.Approval.ID })
		if event.Approval.Status == api.ApprovalOpen {
			f.requests = append(f.requests, *event.Approval)
		}
	case api.EventPresence:
		f.checkMachines()
	case api.EventMessage:
		f.takeMessage(*event.Message)
	}
}

// checkMachines explains a silence that is a machine's. It asks, because a stream that
// was down has missed the event.
func (f *follower) checkMachines() {
	for _, turn := range f.turns {
		if turn.Status.Ended() {
			continue
		}
		agent, err := f.client.Agent(f.ctx, turn.Agent.ID)
		offline := agent.State == api.AgentOffline
		if err != nil || offline == f.offline[agent.Machine.ID] {
			continue
		}
		f.offline[agent.Machine.ID] = offline
		switch name := printable(agent.Machine.Name); {
		case !offline:
			f.screen.note(styleFaint, name+" is back.")
			f.catchUp(f.shown)
		default:
			f.screen.note(styleBold, name+" has gone offline. The turn may go on there, and its result comes when the machine is back.")
		}
	}
}

// takeMessage follows a reply in a channel to the agents that it mentions.
func (f *follower) takeMessage(message api.Message) {
	switch {
	case f.conversation.Kind != api.Channel:
	case message.Author.Kind == api.MemberServer && message.Turn == "":
		f.screen.note(styleBold, message.Text)
	case f.find(message.Turn) != nil:
		// Events leave out a message's turns. Without them we only stop following sooner.
		message, _ = f.client.Message(f.ctx, message.ID)
		for _, turn := range message.Turns {
			f.add(turn)
		}
	}
}

// advance closes the shown turn if it has ended and opens the next. It reports whether none is left.
func (f *follower) advance() (done bool) {
	for {
		if f.shown == nil {
			next := slices.IndexFunc(f.turns, func(t *followedTurn) bool {
				return !t.closed && (t.Status == api.TurnRunning || t.Status.Ended())
			})
			if next < 0 {
				return !slices.ContainsFunc(f.turns, func(t *followedTurn) bool { return !t.closed })
			}
			f.shown = f.turns[next]
			if len(f.turns) > 1 || f.conversation.Kind == api.Channel {
				f.screen.speaker(f.shown.Agent.Name)
			}
			f.catchUp(f.shown)
		}
		if !f.shown.Status.Ended() {
			return false
		}
		f.close(f.shown)
		f.shown = nil
	}
}

func (f *follower) settleRequests() error {
	for ; len(f.requests) > 0; f.requests = f.requests[1:] {
		request := f.requests[0]
		turn := f.find(request.Turn)
		if turn == nil || turn.Status.Ended() {
			continue
		}
		f.catchUp(f.shown)
		decision := api.Decision{Verdict: api.AllowOnce}
		if turn.approve && request.Request.Kind == api.RequestPermission {
			f.screen.note(styleFaint, "  Approved: "+summarize(request.Request))
		} else if answered, err := f.ask(request, &decision); err != nil {
			return err
		} else if !answered {
			continue
		}
		err := insist(f.ctx, func() error {
			_, err := f.client.Decide(f.ctx, request.ID, decision)
			return err
		})
		if refused(err) {
			f.screen.note(styleRed, err.Error())
		} else if err != nil {
			return err
		}
	}
	return nil
}

// ask puts a request to the person, for as long as nobody else has settled it.
func (f *follower) ask(request api.Approval, decision *api.Decision) (answered bool, err error) {
	f.screen.endLine()
	printRequest(f.screen.notes, f.screen.colour, whole(f.ctx, f.client, request))
	if f.keyboard != nil {
		ctx, stop := untilSettled(f.ctx, f.client, request, f.cursor)
		defer stop()
		*decision, err = f.keyboard.decide(ctx, f.screen.notes, request.Request)
		switch {
		case err == nil || f.ctx.Err() != nil:
			return err == nil, f.ctx.Err()
		case ctx.Err() != nil:
			f.screen.note(styleFaint, "\nIt was settled elsewhere.")
			return false, nil
		}
		f.keyboard = nil
	}
	f.screen.note(styleBold, "There is no terminal to ask on, so this waits until you run one of:")
	fmt.Fprint(f.screen.notes, howToAnswer(request))
	return false, nil
}

// untilSettled returns a context that ends when a request needs no answer any more.
func untilSettled(ctx context.Context, c *client.Client, request api.Approval, after int64) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithCancel(ctx)
	go func() {
		for event := range c.Events(ctx, request.Conversation, after) {
			if event.Approval != nil && event.Approval.ID == request.ID && event.Approval.Status != api.ApprovalOpen {
				cancel()
			}
		}
	}()
	return ctx, cancel
}
