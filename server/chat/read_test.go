package chat_test

import (
	"testing"

	"github.com/agentteam/agentteam/api"
)

func TestAFailureWaitsUntilItIsRead(t *testing.T) {
	r := start(t)
	m := r.laptop()
	m.agent("fixer")
	for _, status := range []api.TurnStatus{api.TurnFailed, api.TurnInterrupted, api.TurnCut, api.TurnCompleted} {
		r.say("fixer", "go")
		m.report(m.take().Turn, started, ended(status))
	}
	// The notices are messages 2 and 5.
	for read, want := range []int{2, 2, 1, 1, 1, 0} {
		must(r.MarkRead(r.ctx, "fixer", int64(read)))
		if failures := must(r.store.View(r.ctx).UnreadFailures(r.admin.ID, r.workspace, 10)); len(failures) != want {
			t.Errorf("with %d read, %d failures wait, want %d", read, len(failures), want)
		}
	}
}

func TestReadMarksAreEachPersonsOwnAndOnlyMoveForward(t *testing.T) {
	r := start(t)
	_, colleague := r.person("colleague")
	must(r.CreateChannel(r.ctx, api.NewChannel{Name: "team", Members: []string{"colleague"}}))
	r.say("team", "one")
	r.say("team", "two")
	last := must(colleague.Send(r.ctx, "team", api.NewMessage{Text: "three"}, ""))
	if c := must(colleague.Conversations(r.ctx))[0]; c.Unread != 2 || c.Read != 0 || !c.LastAt.Equal(last.Created) {
		t.Errorf("before reading: %+v", c)
	}

	otherDevice, others := r.follow(colleague, "", -1), r.follow(r.Client, "", -1)
	must(colleague.MarkRead(r.ctx, "team", 1))
	if event := next(t, otherDevice); event.Type != api.EventReadMark || event.ReadMark.Read != 1 {
		t.Errorf("their other device got %+v", event)
	}
	if c := must(colleague.Conversation(r.ctx, "team")); c.Unread != 1 || c.Read != 1 {
		t.Errorf("after the first: %+v", c)
	}
	for _, seq := range []int64{99, 2} {
		if mark := must(colleague.MarkRead(r.ctx, "team", seq)); mark.Read != 3 {
			t.Errorf("marking %d left it at %d", seq, mark.Read)
		}
	}
	r.say("team", "four")
	if seen := until(t, others, says("four")); len(seen) != 1 {
		t.Errorf("another member got %+v", seen)
	}
	if mine, theirs := must(r.Conversation(r.ctx, "team")), must(colleague.Conversation(r.ctx, "team")); mine.Unread != 1 || mine.Read != 0 || theirs.Unread != 1 {
		t.Errorf("in the end: %+v and %+v", mine, theirs)
	}
}
