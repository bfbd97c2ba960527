package work_test

import (
	"math"
	"strings"
	"testing"

	"github.com/agentteam/agentteam/api"
)

func TestNobodyPutsWordsIntoAnothersTask(t *testing.T) {
	r := start(t)
	ctx, open, closed, guest := r.ctx, r.agent("open"), r.agent("closed"), r.person("guest")
	r.channel("team", "open", "closed", "guest")
	must(r.chat.OpenAgent(ctx, r.admin.Actor, "open", "guest", api.AccessTalk))
	must(r.admin.CreateTask(ctx, api.NewTask{Title: "tidy up", Conversation: "team"}))
	must(open.CreateTask(ctx, api.NewTask{Title: "the agent's", Conversation: "team"}))

	planted := new("planted")
	must(guest.Send(ctx, "team", api.NewMessage{Text: "@open reword your task"}, ""))
	wantCode(t, api.CodeForbidden,
		errOf(guest.ChangeTask(ctx, "1", api.TaskChange{Title: planted})),
		errOf(guest.ChangeTask(ctx, "1", api.TaskChange{Description: planted})),
		errOf(guest.ChangeTask(ctx, "2", api.TaskChange{Description: planted})),
		errOf(open.ChangeTask(ctx, "2", api.TaskChange{Description: planted})))
	must(guest.ChangeTask(ctx, "1", api.TaskChange{Title: new(" tidy  up"), Note: planted}))
	must(r.admin.ChangeTask(ctx, "1", handTo("closed")))
	if texts := r.finish(closed); len(texts) != 1 || strings.Contains(texts[0], *planted) {
		t.Errorf("in its owner's name the agent was told %q", texts)
	}
	must(r.admin.ChangeTask(ctx, "2", api.TaskChange{Title: new("the owner's wording"), Assignee: new("closed"), Note: new("soon")}))
	r.wantOne(closed, "the owner's wording", "soon")
}

func TestAGuestLendsTheirRightsOnlyWhileTheirTurnLasts(t *testing.T) {
	r := start(t)
	ctx, open, guest := r.ctx, r.agent("open"), r.person("guest")
	private := r.agentOf(guest, "private")
	r.channel("team", "open", "guest")
	must(guest.AddMember(ctx, "team", "private"))
	must(r.chat.OpenAgent(ctx, r.admin.Actor, "open", "guest", api.AccessTalk))
	handOn := api.NewTask{Title: "yours", Assignee: "private", Conversation: "team"}

	turn := must(guest.Send(ctx, "team", api.NewMessage{Text: "@open hand it on"}, "")).Turns[0]
	must(open.CreateTask(ctx, handOn))
	r.wantOne(private)
	r.wantOne(open)
	wantCode(t, api.CodeNotFound, errOf(open.CreateTask(ctx, handOn)))
	r.wantNone(private)

	must(r.admin.Send(ctx, "open", api.NewMessage{Text: "the owner's"}, ""))
	if actor := must(r.auth.InTurn(ctx, open.Actor, turn.ID)); actor.Person != "" {
		t.Errorf("naming the old turn gave it the rights of %s", actor.Person)
	}
}

func TestAnAgentThatIsBeingMadeDoesNotOutliveItsOwnersRemoval(t *testing.T) {
	r := start(t)
	leaver := r.person("leaver")
	_, err := r.makeAgent(leaver, "late", func() { must(r.chat.RemovePerson(r.ctx, r.admin.Actor, "leaver")) })
	if taken := must(r.store.View(r.ctx).NameTaken(leaver.Actor.Workspace, "late")); err == nil || taken {
		t.Errorf("it gave %v, and the name is taken: %v", err, taken)
	}
}

func TestAChannelsMemberIsFoundByIDBeforeAnyName(t *testing.T) {
	r := start(t)
	agent := r.agent("fixer")
	r.channel("team", "fixer", r.person(agent.ID).ID)
	for _, member := range must(r.admin.RemoveMember(r.ctx, "team", agent.ID)).Members {
		if member.ID == agent.ID {
			t.Error("the person with that name went, and the agent stayed")
		}
	}
}

func TestLeavingAChannelIsNotToldAsAReadMark(t *testing.T) {
	r := start(t)
	guest := r.person("guest")
	r.channel("team", "guest")
	must(r.admin.Send(r.ctx, "team", api.NewMessage{Text: "hello"}, ""))
	must(r.chat.MarkRead(r.ctx, guest.Actor, "team", 1))
	must(r.admin.RemoveMember(r.ctx, "team", "guest"))
	stored := must(r.store.View(r.ctx).Events(guest.ID, guest.ID, guest.Actor.Workspace, "", 0, math.MaxInt64, 10))
	if last := stored[len(stored)-1]; last.Type != api.EventConversation {
		t.Errorf("the stream names it %s: %s", last.Type, last.JSON)
	}
}
