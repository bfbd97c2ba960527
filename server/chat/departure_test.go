package chat_test

import (
	"slices"
	"testing"

	"github.com/agentteam/agentteam/api"
	"github.com/agentteam/agentteam/api/command"
)

func TestRemovedMemberLeavesHistoryAndNoWork(t *testing.T) {
	r := start(t)
	m := r.laptop()
	m.agent("fixer")
	user, ann := r.person("ann")
	desk := r.machine("desk", user, ann)
	desk.agent("helper")
	must(r.OpenAgent(r.ctx, "fixer", "ann", api.AccessTalk))
	must(ann.CreateChannel(r.ctx, api.NewChannel{Name: "team", Members: []string{"admin", "helper", "fixer"}}))
	must(ann.Send(r.ctx, "team", api.NewMessage{Text: "@helper yours"}, ""))
	running := must(ann.Send(r.ctx, "team", api.NewMessage{Text: "@fixer begin"}, "")).Turns[0].ID
	m.report(m.take().Turn, started)
	r.awaitStatus(running, api.TurnRunning)
	m.disconnect()
	eventually(t, "the laptop is offline", func() bool { return must(r.Agent(r.ctx, "fixer")).State == api.AgentOffline })
	waiting := must(ann.Send(r.ctx, "team", api.NewMessage{Text: "@fixer later"}, "")).Turns[0].ID

	must(0, r.RemovePerson(r.ctx, "ann"))
	wantCode(t, api.CodeUnauthenticated, errOf(ann.Conversations(r.ctx)))
	r.awaitStatus(waiting, api.TurnWithdrawn)
	if texts := r.texts("team"); !slices.Equal(texts, []string{"@helper yours", "@fixer begin", ""}) {
		t.Errorf("the history is %q", texts)
	}
	if members := must(r.ArchiveChannel(r.ctx, "team")).Members; len(members) != 2 {
		t.Errorf("the channel passed on with %v", members)
	}
	m.connect()
	if halt := expect[command.Halt](m); halt.Action != command.Interrupt || halt.Turn != running {
		t.Errorf("the laptop was told %+v", halt)
	}
}
