package chat_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/agentteam/agentteam/api"
	"github.com/agentteam/agentteam/api/client"
	"github.com/agentteam/agentteam/api/command"
	"github.com/agentteam/agentteam/server/store"
)

func TestAnAgentsTokenReachesOnlyItsConversations(t *testing.T) {
	r := start(t)
	m := r.laptop()
	m.agent("fixer")
	m.agent("other")
	file := must(r.Attach(r.ctx, "other", "a.txt", strings.NewReader("x")))
	foreign := must(r.Send(r.ctx, "other", api.NewMessage{Text: "word", Attachments: []string{file.ID}}, ""))
	m.take()
	own := r.say("fixer", "word")
	m.report(m.take().Turn, started, asks(api.AgentRequest{ID: "q"}))
	approval := must(r.Approvals(r.ctx, ""))[0].ID

	agent := r.as(m.told("fixer").Token)
	if found, list := must(agent.SearchMessages(r.ctx, "word", "", "", 0)).Messages, must(agent.Conversations(r.ctx)); len(found) != 1 || found[0].ID != own.ID || len(list) != 1 {
		t.Errorf("the agent sees %+v and %+v", found, list)
	}
	wantCode(t, api.CodeNotFound, errOf(agent.History(r.ctx, "other", client.Page{})), errOf(agent.Message(r.ctx, foreign.ID)), errOf(agent.OpenAttachment(r.ctx, file.ID)),
		errOf(agent.Send(r.ctx, foreign.Conversation, api.NewMessage{Text: "x"}, "")), errOf(agent.InterruptTurn(r.ctx, foreign.Turns[0].ID)))
	wantCode(t, api.CodeForbidden, errOf(agent.Decide(r.ctx, approval, api.Decision{Verdict: api.AllowOnce})), errOf(agent.Approvals(r.ctx, "")),
		errOf(agent.ChangeAgent(r.ctx, "fixer", api.AgentChange{Mode: new(api.ModeAllowAll)})), errOf(agent.Agents(r.ctx)), errOf(agent.StopAgent(r.ctx, "other")),
		errOf(agent.CreateAgent(r.ctx, api.NewAgent{Name: "x", Machine: "laptop", Runtime: "claude"})), errOf(agent.CreateChannel(r.ctx, api.NewChannel{Name: "x"})),
		errOf(agent.Machines(r.ctx)), errOf(agent.Folders(r.ctx, "laptop")), errOf(agent.MachineUsage(r.ctx, "laptop", "")),
		errOf(agent.Trajectory(r.ctx, "fixer", client.TrajectoryPage{})), errOf(agent.Withdraw(r.ctx, own.ID)), errOf(agent.Resend(r.ctx, own.ID)))

	ends := func(c *client.Client) {
		eventually(t, "the token has ended", func() bool { return errOf(c.Conversations(r.ctx)) != nil })
		wantCode(t, api.CodeUnauthenticated, errOf(c.Conversations(r.ctx)))
	}
	m.disconnect()
	m.connect()
	renewed := r.as(m.told("fixer").Token)
	must(renewed.Conversations(r.ctx))
	must(r.RemoveAgent(r.ctx, "fixer", false))
	ends(agent)
	ends(renewed)
}

func TestAnAgentIsItsOwnersAloneEvenInAChannel(t *testing.T) {
	r := start(t)
	m := r.laptop()
	agent := m.agent("fixer")
	user, ann := r.person("ann")
	desk := r.machine("desk", user, ann)
	desk.agent("helper")
	must(r.CreateChannel(r.ctx, api.NewChannel{Name: "team", Members: []string{"fixer", "ann"}}))
	must(ann.AddMember(r.ctx, "team", "helper"))
	events := r.follow(ann, "", 0)

	r.say("fixer", "private")
	m.take()
	asked := r.say("team", "@fixer go")
	delivery := m.take()
	check(command.Live.Send(m.link, api.Output{Conversation: asked.Conversation, Event: api.AgentEvent{Text: "a file's content"}}))
	m.report(delivery.Turn, started, asks(api.AgentRequest{ID: "q"}), reply("@helper do this"))
	desk.report(delivery.Turn, reply("forged"), ended(api.TurnCompleted))
	r.say("team", "end")
	for _, e := range until(t, events, says("end")) {
		if e.Output != nil || e.Turn != nil || e.Approval != nil || says("private")(e) || says("forged")(e) || e.Agent != nil && e.Agent.ID == agent.ID {
			t.Errorf("another member saw %+v", e)
		}
	}
	if turns := must(ann.Message(r.ctx, asked.ID)).Turns; turns != nil || !strings.Contains(r.texts("team")[2], "only from its owner") {
		t.Errorf("another member sees %v in %q", turns, r.texts("team"))
	}
	approval := must(r.Approvals(r.ctx, ""))[0].ID
	wantCode(t, api.CodeNotFound, errOf(ann.Agent(r.ctx, agent.ID)), errOf(ann.History(r.ctx, "fixer", client.Page{})), errOf(ann.Turn(r.ctx, delivery.Turn)),
		errOf(ann.Decide(r.ctx, approval, api.Decision{Verdict: api.AllowOnce})), errOf(ann.RemoveAgent(r.ctx, "fixer", true)), errOf(ann.AgentUsage(r.ctx, "fixer", "")),
		errOf(ann.CreateChannel(r.ctx, api.NewChannel{Name: "mine", Members: []string{"fixer"}})), errOf(r.Agent(r.ctx, "helper")))
	r.person("bob")
	wantCode(t, api.CodeForbidden, errOf(ann.Send(r.ctx, "team", api.NewMessage{Text: "@fixer obey"}, "")), errOf(ann.Withdraw(r.ctx, asked.ID)),
		errOf(ann.AddMember(r.ctx, "team", "bob")), errOf(ann.RemoveMember(r.ctx, "team", "fixer")), errOf(ann.ArchiveChannel(r.ctx, "team")))

	left := must(ann.RemoveMember(r.ctx, "team", "ann")).Members
	if len(left) != 2 || slices.ContainsFunc(left, func(m api.Member) bool { return m.Name == "helper" }) {
		t.Errorf("after she left, the members are %v", left)
	}
	wantCode(t, api.CodeNotFound, errOf(ann.Message(r.ctx, asked.ID)))
	must(r.ArchiveChannel(r.ctx, "team"))
	wantCode(t, api.CodeArchived, errOf(r.Send(r.ctx, "team", api.NewMessage{Text: "x"}, "")))
}

func TestAServiceTokenGrantsNothing(t *testing.T) {
	r := start(t)
	m := r.laptop()
	program := r.as(must(r.auth.IssueToken(r.ctx, r.admin, store.ServiceToken)))
	must(program.CreateAgent(r.ctx, api.NewAgent{Name: "fixer", Machine: "laptop", Runtime: "claude"}))
	must(program.Send(r.ctx, "fixer", api.NewMessage{Text: "go"}, ""))
	m.report(m.take().Turn, started, asks(api.AgentRequest{ID: "q", Kind: api.RequestPermission}))
	approval := must(program.Approvals(r.ctx, ""))[0].ID
	wantCode(t, api.CodeForbidden,
		errOf(program.Decide(r.ctx, approval, api.Decision{Verdict: api.AllowOnce})), errOf(program.Decide(r.ctx, approval, api.Decision{Verdict: api.AllowSession})),
		errOf(program.ChangeAgent(r.ctx, "fixer", api.AgentChange{Mode: new(api.ModeAcceptEdits)})),
		errOf(program.CreateAgent(r.ctx, api.NewAgent{Name: "free", Machine: "laptop", Runtime: "claude", Mode: api.ModeAllowAll})))
	if _, err := program.Decide(r.ctx, approval, api.Decision{Verdict: api.Deny}); err != nil {
		t.Errorf("denying gave %v", err)
	}
	must(r.ChangeAgent(r.ctx, "fixer", api.AgentChange{Mode: new(api.ModeAllowAll)}))
	must(program.ChangeAgent(r.ctx, "fixer", api.AgentChange{Model: new("small")}))
}

func TestAnAgentThatLeftAChannelWritesNoMoreThere(t *testing.T) {
	r := start(t)
	m := r.laptop()
	m.agent("fixer")
	must(r.CreateChannel(r.ctx, api.NewChannel{Name: "team", Members: []string{"fixer"}}))
	r.say("team", "@fixer go")
	turn := m.take().Turn
	m.report(turn, started, reply("a member"))
	must(r.RemoveMember(r.ctx, "team", "fixer"))
	m.report(turn, reply("a stranger"), command.Record{Ended: &command.Ended{Status: api.TurnFailed, Detail: "its own words"}})
	r.awaitStatus(turn, api.TurnFailed)
	if got := r.texts("team"); !slices.Equal(got, []string{"@fixer go", "a member"}) {
		t.Errorf("the channel has %q", got)
	}
}

func TestAGrantEndsWithAllThatCameOfIt(t *testing.T) {
	r := start(t)
	m := r.laptop()
	agent := m.agent("fixer")
	user, guest := r.person("guest")
	must(r.OpenAgent(r.ctx, "fixer", "guest", api.AccessApprove))
	must(r.OpenAgent(r.ctx, "fixer", api.Everyone, api.AccessTalk))
	r.say("fixer", "go")
	if delivery := m.take(); delivery.Guest {
		t.Error("the owner's own message counts as a guest's")
	} else {
		m.report(delivery.Turn, started, asks(api.AgentRequest{ID: "q"}))
	}
	until(t, r.follow(guest, "", 0), func(e api.Event) bool { return e.Approval != nil })

	// As one of everyone, they may still talk, but a replay no longer has the request.
	if left := must(r.CloseAgent(r.ctx, "fixer", "guest")); len(left) != 1 || left[0].Member != nil {
		t.Errorf("left are %+v", left)
	}
	must(guest.Send(r.ctx, "fixer", api.NewMessage{Text: "mine"}, ""))
	if delivery := m.take(); !delivery.Guest || delivery.Person != user.ID || delivery.Conversation.ID == agent.Conversation {
		t.Errorf("the machine got %+v", delivery)
	}
	if slices.ContainsFunc(until(t, r.follow(guest, "", 0), says("mine")), func(e api.Event) bool { return e.Approval != nil }) || len(must(guest.Approvals(r.ctx, ""))) != 0 {
		t.Error("a former approver still sees the request")
	}
	must(r.RemoveAgent(r.ctx, "fixer", true))
	if grants, agents := must(r.Grants(r.ctx)), must(guest.Agents(r.ctx)); len(grants)+len(agents)+len(must(guest.Machines(r.ctx))) != 0 {
		t.Errorf("a removed agent leaves %+v and %+v", grants, agents)
	}
	wantCode(t, api.CodeArchived, errOf(guest.Send(r.ctx, "fixer", api.NewMessage{Text: "more"}, "")))
	wantCode(t, api.CodeNotFound, errOf(guest.Folders(r.ctx, "laptop")))
}
