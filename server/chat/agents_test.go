package chat_test

import (
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/agentteam/agentteam/api"
	"github.com/agentteam/agentteam/api/client"
	"github.com/agentteam/agentteam/api/command"
	"github.com/agentteam/agentteam/api/endpoint"
)

func TestAnAgentsLife(t *testing.T) {
	r := start(t)
	m := r.laptop()
	agent := must(r.CreateAgent(r.ctx, api.NewAgent{Name: "fixer", Machine: "LAPTOP", Runtime: " Claude", Folder: "app", Worktree: true, Resume: "abc"}))
	if agent.Mode != api.ModeAsk || agent.Folder != "fixer" || agent.Branch != "agent/fixer" || agent.Base != "abc" || agent.State != api.AgentIdle {
		t.Errorf("created %+v", agent)
	}
	if listed := must(r.Agents(r.ctx)); !slices.Equal(listed, []api.Agent{agent}) {
		t.Errorf("listed %+v, want %+v", listed, agent)
	}

	must(r.ChangeAgent(r.ctx, "Fixer", api.AgentChange{Model: new("big"), Instructions: new("be\x00brief")}))
	must(r.ChangeAgent(r.ctx, agent.ID, api.AgentChange{Mode: new(api.ModePlan)}))
	r.say("fixer", "go")
	turn := m.take().Turn
	if told := m.told("fixer"); told.Model != "big" || told.Mode != api.ModePlan || told.Instructions != "be\uFFFDbrief" || told.Folder != "fixer" {
		t.Errorf("the message overtook the change: the machine has %+v", told)
	}
	must(r.CreateChannel(r.ctx, api.NewChannel{Name: "team", Members: []string{"fixer"}}))
	m.report(turn, started, asks(api.AgentRequest{ID: "q"}))

	if kept := must(r.RemoveAgent(r.ctx, "fixer", false)).Kept; kept != "Its branch." {
		t.Errorf("kept %q", kept)
	}
	m.awaitRoster()
	r.awaitStatus(turn, api.TurnInterrupted)
	if open, members := must(r.Approvals(r.ctx, "")), must(r.Conversation(r.ctx, "#team")).Members; len(open) != 0 || len(members) != 1 {
		t.Errorf("left %v and %v", open, members)
	}
	wantCode(t, api.CodeNotFound, errOf(r.Agent(r.ctx, "fixer")))
	wantCode(t, api.CodeArchived, errOf(r.Send(r.ctx, "fixer", api.NewMessage{Text: "hello?"}, "")))
	m.agent("fixer")
	if old, now := r.texts(agent.Conversation), r.texts("fixer"); !slices.Equal(old, []string{"go"}) || now != nil {
		t.Errorf("the old conversation has %q, and the new one %q", old, now)
	}
}

func TestRefusedAgentsLeaveNothing(t *testing.T) {
	r := start(t)
	m := r.laptop()
	must(r.CreateChannel(r.ctx, api.NewChannel{Name: "team"}))
	for _, c := range []struct {
		code string
		edit func(*api.NewAgent)
	}{
		{api.CodeRuntimeMissing, func(a *api.NewAgent) { a.Runtime = "codex" }},
		{api.CodeBadName, func(a *api.NewAgent) { a.Name = "my agent\x00" }},
		{api.CodeNameTaken, func(a *api.NewAgent) { a.Name = "Team" }},
		{api.CodeNotFound, func(a *api.NewAgent) { a.Machine = "desk" }},
		{"BAD_REQUEST", func(a *api.NewAgent) { a.Mode = "bold" }},
		{"BAD_REQUEST", func(a *api.NewAgent) { a.Worktree = true }},
		{"TOO_LARGE", func(a *api.NewAgent) { a.Instructions = strings.Repeat("x", api.MaxMessage+1) }},
		{"MACHINE_OFFLINE", func(*api.NewAgent) { m.disconnect() }},
	} {
		agent := api.NewAgent{Name: "fixer", Machine: "laptop", Runtime: "claude"}
		c.edit(&agent)
		wantCode(t, c.code, errOf(r.CreateAgent(r.ctx, agent)))
	}
	if agents, conversations := must(r.Agents(r.ctx)), must(r.Conversations(r.ctx)); len(agents) != 0 || len(conversations) != 1 {
		t.Errorf("left %v and %v", agents, conversations)
	}
}

func TestOneOfManyAgentsWithOneNameIsMade(t *testing.T) {
	r := start(t)
	m := r.laptop()
	var running sync.WaitGroup
	for range 4 {
		running.Go(func() {
			if _, err := r.CreateAgent(r.ctx, api.NewAgent{Name: "fixer", Machine: "laptop", Runtime: "claude"}); err != nil {
				wantCode(t, api.CodeNameTaken, err)
			}
		})
	}
	running.Wait()
	m.awaitRoster(must(r.Agent(r.ctx, "fixer")).ID)
}

func TestAddingOrChangingAnAgentSendsNoRoster(t *testing.T) {
	r := start(t)
	m := r.laptop()
	// Work comes after all that there is to say of agents.
	rosters := func(agent string) int {
		r.say(agent, "go")
		m.take()
		m.mu.Lock()
		defer m.mu.Unlock()
		return m.rosters
	}
	first := m.agent("first")
	m.awaitRoster(first.ID)
	before := rosters("first")
	second := m.agent("second")
	token := m.told("second").Token
	must(r.ChangeAgent(r.ctx, "second", api.AgentChange{Model: new("big")}))
	if more, told := rosters("second")-before, m.told("second"); more != 0 || told.Model != "big" || told.Token != token || token == "" {
		t.Errorf("%d more rosters came, and the machine has %+v", more, told)
	}
	must(r.RemoveAgent(r.ctx, "first", false))
	m.awaitRoster(second.ID)
}

func TestAnAgentOfAnOfflineMachineIsRemovedOnlyByForce(t *testing.T) {
	r := start(t)
	m := r.laptop()
	m.agent("fixer")
	stays := m.agent("other")
	m.disconnect()
	r.say("fixer", "never")
	if state := must(r.Agent(r.ctx, "fixer")).State; state != api.AgentOffline {
		t.Errorf("it is %s", state)
	}
	wantCode(t, "MACHINE_OFFLINE", errOf(r.RemoveAgent(r.ctx, "fixer", false)))
	must(r.RemoveAgent(r.ctx, "fixer", true))
	m.connect()
	m.awaitRoster(stays.ID)
	r.say("other", "hello")
	if got := m.take().Message.Text; got != "hello" {
		t.Errorf("the machine got %q", got)
	}
}

func TestHaltsKeepTheirPlaceAmongMessages(t *testing.T) {
	r := start(t)
	m := r.laptop()
	m.agent("fixer")
	r.say("fixer", "one")
	r.say("fixer", "two")
	running, behind := m.take().Turn, m.take().Turn
	m.report(running, started)
	if halt := must(r.InterruptAgent(r.ctx, "fixer")); len(halt.Turns) != 1 || halt.Waiting {
		t.Errorf("the interrupt gave %+v", halt)
	}
	must(r.InterruptTurn(r.ctx, behind))
	for _, turn := range []string{running, behind} {
		halt := expect[command.Halt](m)
		if halt.Action != command.Interrupt || halt.Turn != turn {
			t.Errorf("the machine got %+v", halt)
		}
		check(command.Ack.Send(m.link, halt.Work))
	}
	m.report(running, ended(api.TurnInterrupted))

	m.disconnect()
	unseen := r.say("fixer", "three").Turns[0].ID
	if halt := must(r.StopAgent(r.ctx, "fixer")); len(halt.Turns) != 2 || !halt.Waiting {
		t.Errorf("the stop gave %+v", halt)
	}
	r.awaitStatus(unseen, api.TurnInterrupted)
	must(r.RestartAgent(r.ctx, "fixer"))
	r.say("fixer", "four")
	m.connect()
	if a, b, c := expect[command.Halt](m), expect[command.Halt](m), m.take(); a.Action != command.Shutdown || b.Action != command.Reset || c.Message.Text != "four" {
		t.Errorf("the machine got %v, %v and %q", a, b, c.Message.Text)
	}
	page := must(r.Turns(r.ctx, "fixer", "", 3))
	if rest := must(r.Turns(r.ctx, "fixer", page.Next, 3)); len(page.Turns) != 3 || len(rest.Turns) != 1 || rest.Turns[0].ID != running || rest.Next != "" {
		t.Errorf("the pages are %+v and %+v", page, rest)
	}
}

func TestWhatOnlyTheMachineKnowsIsAskedThere(t *testing.T) {
	r := start(t)
	m := r.laptop()
	agent := m.agent("fixer")
	if got := must(r.Runtimes(r.ctx, "laptop")); len(got) != 1 || got[0].Name != "claude" {
		t.Errorf("runtimes: %v", got)
	}
	if one, all := must(r.AgentUsage(r.ctx, "fixer", "2027-01-31"))[0], must(r.MachineUsage(r.ctx, "laptop", ""))[0]; one.Agent != agent.ID || one.Day != "2027-01-31" || all.Agent != "" {
		t.Errorf("usage: %v and %v", one, all)
	}
	wantCode(t, "BAD_REQUEST", errOf(r.AgentUsage(r.ctx, "fixer", "yesterday")))
	for page, want := range map[client.TrajectoryPage]endpoint.TrajectoryInput{
		{}:                                 {Agent: agent.ID, Limit: 200},
		{Forward: true, Turn: "t"}:         {Agent: agent.ID, Limit: 200, Forward: true, Turn: "t"},
		{Cursor: 9, Conversation: "fixer"}: {Agent: agent.ID, Limit: 200, Cursor: 9, Conversation: agent.Conversation},
	} {
		if answer, got := must(r.Trajectory(r.ctx, "fixer", page)), next(t, m.trajectory); !answer.Older || got != want {
			t.Errorf("%+v was asked as %+v", page, got)
		}
	}
	if event := must(r.TrajectoryEvent(r.ctx, "fixer", 7)); event.Cursor != 7 {
		t.Errorf("the event is %+v", event)
	}
}
