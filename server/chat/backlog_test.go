package chat_test

import (
	"slices"
	"sync"
	"testing"

	"github.com/agentteam/agentteam/api"
	"github.com/agentteam/agentteam/api/command"
	"github.com/agentteam/agentteam/server/store"
)

func TestADaemonThatLostItsStateLeavesNoTurnOpen(t *testing.T) {
	r := start(t)
	m := r.laptop()
	m.agent("fixer")
	reconnect := func(outbox string, held ...string) {
		m.disconnect()
		m.connect()
		check(command.Holds.Send(m.link, command.Standing{Stored: command.Position{Outbox: outbox}, Ended: held}))
	}
	r.say("fixer", "running")
	running := m.take().Turn
	m.report(running, started, asks(api.AgentRequest{ID: "q"}))
	sent := r.say("fixer", "queued")
	queued := m.take().Turn
	r.awaitStatus(queued, api.TurnQueued)

	reconnect("first", running, queued)
	m.report(running, reply("still here"))
	if !slices.Contains(r.texts("fixer"), "still here") {
		t.Fatal("a new link ended a turn")
	}

	r.say("fixer", "waiting")
	expect[command.Delivery](m)
	reconnect("second")
	waiting := m.take().Turn
	r.awaitStatus(waiting, api.TurnQueued)
	for _, id := range []string{running, queued} {
		if turn := must(r.Turn(r.ctx, id)); turn.Status != api.TurnCut || turn.Detail == "" {
			t.Errorf("a lost turn is %+v", turn)
		}
	}
	if open := must(r.Approvals(r.ctx, "")); len(open) != 0 {
		t.Errorf("still open are %+v", open)
	}
	wantCode(t, api.CodeTooLate, errOf(r.Withdraw(r.ctx, sent.ID))) // It may have run unreported.

	reconnect("second", waiting)
	must(r.Resend(r.ctx, sent.ID))
	r.awaitStatus(m.take().Turn, api.TurnQueued)
	if status := must(r.Turn(r.ctx, waiting)).Status; status != api.TurnQueued {
		t.Errorf("a turn of the new state is %s", status)
	}
}

func TestATurnThatHasStartedIsNotDeliveredAgain(t *testing.T) {
	r := start(t)
	m := r.laptop()
	m.agent("fixer")
	r.say("fixer", "started, but not acknowledged")
	m.report(expect[command.Delivery](m).Turn, started)
	m.disconnect()
	r.say("fixer", "next")
	m.connect()
	if got := m.take().Message.Text; got != "next" {
		t.Errorf("delivered %q", got)
	}
}

func (r *rig) pileUp(agent api.Agent, turns int) {
	message := r.say(agent.Name, "go")
	check(r.store.Update(r.ctx, r.workspace, func(tx *store.Tx) error {
		for range turns - 1 {
			turn := store.Turn{Turn: api.Turn{Agent: api.Ref{ID: agent.ID}, Conversation: agent.Conversation, Message: message.ID}}
			check(tx.AddTurn(&turn))
			check(tx.AddWork(agent.Machine.ID, store.Work{Work: command.Work{Agent: agent.ID}, Turn: turn.ID}))
		}
		return nil
	}))
}

func TestOthersWriteWhileManyTurnsAreEnded(t *testing.T) {
	const turns = 200
	for name, end := range map[string]func(*rig){
		"stop":   func(r *rig) { must(r.StopAgent(r.ctx, "fixer")) },
		"remove": func(r *rig) { must(r.RemoveAgent(r.ctx, "fixer", true)) },
	} {
		t.Run(name, func(t *testing.T) {
			r := start(t)
			m := r.laptop()
			agent := m.agent("fixer")
			m.disconnect()
			r.pileUp(agent, turns)
			between := false
			var writer sync.WaitGroup
			writer.Go(func() {
				for open := turns; open > 0 && r.ctx.Err() == nil; {
					_ = r.store.Update(r.ctx, r.workspace, func(tx *store.Tx) error {
						left, err := tx.Agent(agent.ID)
						open = left.OpenTurns
						return err
					})
					between = between || 0 < open && open < turns
				}
			})
			end(r)
			if left := must(r.store.View(r.ctx).OpenTurns(agent.ID)); len(left) != 0 {
				t.Fatalf("%d turns are left", len(left))
			}
			if writer.Wait(); !between {
				t.Error("no other write came between the first turn's end and the last's")
			}
		})
	}
}
