package chat_test

import (
	"strings"
	"testing"
	"time"

	"github.com/agentteam/agentteam/api"
	"github.com/agentteam/agentteam/api/command"
)

func TestAMachineThatIsAheadOfTheServerLeavesNothingWaiting(t *testing.T) {
	r := start(t)
	m := r.laptop()
	agent := m.agent("fixer")
	r.say("fixer", "running")
	running := m.take().Turn
	m.report(running, started)
	r.say("fixer", "queued")
	queued := m.take().Turn
	r.say("fixer", "ran unseen")
	unseen := expect[command.Delivery](m).Turn

	// The server whose records these were had a clock that was a day ahead.
	taken := command.Work{Agent: agent.ID, Seq: time.Now().Add(24 * time.Hour).UnixMicro()}
	check(command.Holds.Send(m.link, command.Standing{
		Stored: command.Position{Outbox: "first", Seq: 50},
		Agents: []command.Holding{{Work: taken, Running: []string{running}, Queued: []string{queued, "turn_unknown"}}},
	}))
	for _, want := range []string{"turn_unknown", running} {
		if halt := expect[command.Halt](m); halt.Turn != want || halt.Action != command.Interrupt || halt.Seq <= taken.Seq {
			t.Errorf("got %+v, want an interrupt of %s above %d", halt, want, taken.Seq)
		}
	}
	for _, id := range []string{running, unseen} {
		if turn := r.awaitStatus(id, api.TurnCut); !strings.Contains(turn.Detail, "backup") {
			t.Errorf("a lost turn is %+v", turn)
		}
	}
	r.awaitStatus(queued, api.TurnQueued)
}
