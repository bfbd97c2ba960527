package chat_test

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/agentteam/agentteam/api"
	"github.com/agentteam/agentteam/api/client"
	"github.com/agentteam/agentteam/api/command"
)

func TestATurnFromMessageToEnd(t *testing.T) {
	r := start(t)
	m := r.laptop()
	m.agent("fixer")
	sent := r.say("fixer", "fix it")
	delivery := m.take()
	if delivery.Turn != sent.Turns[0].ID || delivery.Kind != api.Direct || delivery.Message.Text != "fix it" || delivery.Message.Author.Name != "admin" {
		t.Errorf("delivered %+v", delivery)
	}
	r.awaitStatus(delivery.Turn, api.TurnQueued)
	m.report(delivery.Turn, started)
	if state := must(r.Agent(r.ctx, "fixer")).State; state != api.AgentWorking {
		t.Errorf("the agent is %s", state)
	}
	files := []api.TurnFile{{Path: "a.go", Status: "modified", Added: 2}}
	m.report(delivery.Turn, reply("done"), command.Record{Ended: &command.Ended{Status: api.TurnCompleted, After: "after", Files: files, Changed: 5}}, reply("too late"))
	history := must(r.History(r.ctx, "fixer", client.Page{})).Messages
	if turn := history[0].Turns[0]; turn.Status != api.TurnCompleted || turn.Before != "before" || turn.After != "after" || !slices.Equal(turn.Files, files) || turn.Changed != 5 || turn.Ended.IsZero() {
		t.Errorf("the turn is %+v", turn)
	}
	if len(history) != 2 || history[1].Text != "done" || history[1].Author.Name != "fixer" || history[1].Turn != delivery.Turn || history[1].Seq != 2 {
		t.Errorf("the history is %+v", history)
	}
	if state := must(r.Agent(r.ctx, "fixer")).State; state != api.AgentIdle {
		t.Errorf("afterwards the agent is %s", state)
	}
}

func TestAKeyStoresAMessageOnce(t *testing.T) {
	r := start(t)
	m := r.laptop()
	m.agent("fixer")
	answers := make([]api.Sent, 6)
	var running sync.WaitGroup
	for i := range answers {
		running.Go(func() { answers[i] = must(r.Send(r.ctx, "fixer", api.NewMessage{Text: "once"}, "key")) })
	}
	running.Wait()
	for _, sent := range answers {
		if first := answers[0]; sent.ID != first.ID || sent.Cursor != first.Cursor || len(sent.Turns) != 1 || sent.Turns[0].ID != first.Turns[0].ID {
			t.Errorf("got %+v and %+v", first, sent)
		}
	}
	wantCode(t, api.CodeKeyReused, errOf(r.Send(r.ctx, "fixer", api.NewMessage{Text: "other"}, "key")))
	r.say("fixer", "next")
	if got := []string{m.take().Message.Text, m.take().Message.Text}; !slices.Equal(got, []string{"once", "next"}) {
		t.Errorf("delivered %q", got)
	}
}

func TestWaitingMessagesComeInOrderUntilAcknowledged(t *testing.T) {
	const count, taken = 80, 30
	r := start(t)
	m := r.laptop()
	m.agent("fixer")
	m.disconnect()
	// Together they are more than a link lets wait.
	padding := strings.Repeat(" ", 100<<10)
	for i := range count {
		if status := r.say("fixer", fmt.Sprint(i, padding)).Turns[0].Status; status != api.TurnWaiting {
			t.Fatalf("a turn is %s", status)
		}
	}
	receive := func(from int) (deliveries []command.Delivery) {
		m.connect()
		for i := from; i < count; i++ {
			delivery := expect[command.Delivery](m)
			if got := strings.TrimSpace(delivery.Message.Text); got != fmt.Sprint(i) {
				t.Fatalf("got message %s in place of %d", got, i)
			}
			deliveries = append(deliveries, delivery)
		}
		return deliveries
	}
	first := receive(0)
	check(command.Ack.Send(m.link, first[taken-1].Work))
	r.awaitStatus(first[0].Turn, api.TurnQueued)
	m.disconnect()
	r.restart()
	if again := receive(taken)[0]; again.Work != first[taken].Work || again.Turn != first[taken].Turn {
		t.Errorf("a repeat came as %v, and first as %v", again.Work, first[taken].Work)
	}
}

func TestWithdrawing(t *testing.T) {
	r := start(t)
	m := r.laptop()
	m.agent("fixer")
	m.disconnect()
	secret := r.say("fixer", "a secret")
	if message := must(r.Withdraw(r.ctx, secret.ID)); !message.Withdrawn || message.Text != "" || message.Turns[0].Status != api.TurnWithdrawn {
		t.Errorf("withdrew %+v", message)
	}
	must(r.Withdraw(r.ctx, secret.ID))
	wantCode(t, api.CodeTooLate, errOf(r.Resend(r.ctx, secret.ID)))
	begun := r.say("fixer", "begun")
	if found := must(r.SearchMessages(r.ctx, "secret", "", "", 0)).Messages; len(found) != 0 || slices.ContainsFunc(until(t, r.follow(r.Client, "", 0), says("begun")), says("a secret")) {
		t.Error("the withdrawn text can still be read")
	}

	m.connect()
	m.report(m.take().Turn, started)
	wantCode(t, api.CodeTooLate, errOf(r.Withdraw(r.ctx, begun.ID)))

	// The machine may have this one, so only its word counts.
	offered := r.say("fixer", "offered")
	turn := expect[command.Delivery](m).Turn
	m.disconnect()
	if must(r.Withdraw(r.ctx, offered.ID)).Withdrawn {
		t.Error("it was withdrawn without the machine's word")
	}
	m.connect()
	if halt := expect[command.Halt](m); halt.Action != command.Withdraw || halt.Turn != turn {
		t.Errorf("the machine got %+v", halt)
	}
	m.report(turn, ended(api.TurnWithdrawn))
	if got := r.texts("fixer"); !slices.Equal(got, []string{"", "begun", ""}) {
		t.Errorf("the conversation has %q", got)
	}
}

func TestAFailedMessageStaysAndCanBeSentAgain(t *testing.T) {
	r := start(t)
	m := r.laptop()
	m.agent("fixer")
	sent := r.say("fixer", "fix it")
	wantCode(t, api.CodeTooLate, errOf(r.Resend(r.ctx, sent.ID)))
	m.report(m.take().Turn, command.Record{Ended: &command.Ended{Status: api.TurnFailed, Code: api.CodeLoginRequired, Detail: "Log in."}})
	if got := r.texts("fixer"); !slices.Equal(got, []string{"fix it", "fixer could not finish. Log in."}) {
		t.Errorf("the conversation has %q", got)
	}
	turns := must(r.Resend(r.ctx, sent.ID)).Turns
	if again := m.take(); len(turns) != 2 || turns[0].Code != api.CodeLoginRequired || again.Turn != turns[1].ID || again.Message.ID != sent.ID {
		t.Errorf("delivered %+v for %+v", again, turns)
	}
	m.report(turns[1].ID, started, ended(api.TurnCompleted))
	wantCode(t, api.CodeTooLate, errOf(r.Resend(r.ctx, sent.ID)))
}

func TestReportsAreAppliedOnceAndInOrder(t *testing.T) {
	r := start(t)
	m := r.laptop()
	m.agent("fixer")
	r.say("fixer", "go")
	turn := m.take().Turn
	send := func(outbox string, after, seq, wantStored int64) {
		t.Helper()
		record := reply(fmt.Sprint(outbox, seq))
		record.Turn, record.After, record.Position = turn, after, command.Position{Outbox: outbox, Seq: seq}
		check(command.Report.Send(m.link, record))
		if stored := next(t, m.stored); stored != (command.Position{Outbox: outbox, Seq: wantStored}) {
			t.Errorf("after %s %d the server has stored %v", outbox, seq, stored)
		}
	}
	send("a", 0, 1, 1)
	m.disconnect()
	r.restart()
	m.connect()
	send("a", 2, 3, 1) // ahead of its elder
	send("a", 0, 1, 1)
	send("a", 1, 2, 2)
	send("a", 2, 3, 3)
	send("b", 0, 1, 1) // a daemon that lost its state
	if got := r.texts("fixer"); !slices.Equal(got, []string{"go", "a1", "a2", "a3", "b1"}) {
		t.Errorf("the conversation has %q", got)
	}
}

func TestAnyBytesAnywhereLetTheTurnGoOn(t *testing.T) {
	const odd, kept = "a\x00b\xffc", "a\uFFFDb\uFFFDc"
	r := start(t)
	m := r.laptop()
	m.agent("fixer")
	resp := r.raw(http.MethodPost, "/conversations/fixer/messages", `{"text":"a\u0000b`+"\xff"+`c"}`, api.IdempotencyHeader, "\xff")
	resp.Body.Close()
	turn := m.take().Turn
	m.report(odd, started)
	m.report(turn, command.Record{Started: &command.Started{Before: odd}}, reply(odd), reply(strings.Repeat("é", api.MaxMessage)), asks(api.AgentRequest{ID: "q", Command: odd}))
	must(r.Decide(r.ctx, must(r.Approvals(r.ctx, ""))[0].ID, api.Decision{Verdict: api.Deny, Reason: odd}))
	m.report(turn, command.Record{Ended: &command.Ended{Status: odd, Code: odd, Detail: odd, After: odd, Files: []api.TurnFile{{Path: odd}}}})
	got := r.texts("fixer")
	if len(got) != 4 || got[0] != kept || got[1] != kept || len(got[2]) > api.MaxMessage || !strings.HasSuffix(got[2], "é [cut]") || r.awaitStatus(turn, api.TurnFailed).Detail != kept {
		t.Errorf("the conversation has %.40q", got)
	}
	wantCode(t, api.CodeNotFound, errOf(r.Agent(r.ctx, odd)), errOf(r.Conversation(r.ctx, odd)), errOf(r.Message(r.ctx, odd)), errOf(r.Turn(r.ctx, odd)),
		errOf(r.Approval(r.ctx, odd)), errOf(r.OpenAttachment(r.ctx, odd)), errOf(r.History(r.ctx, "fixer", client.Page{Thread: odd})))
}

func TestTheLimitsOfAMessage(t *testing.T) {
	r := start(t)
	m := r.laptop()
	m.agent("fixer")
	longest := strings.Repeat("\x01", api.MaxMessage) // six times as long in JSON
	r.say("fixer", longest)
	if m.take().Message.Text != longest {
		t.Error("the longest message changed on its way")
	}
	wantCode(t, "TOO_LARGE", errOf(r.Send(r.ctx, "fixer", api.NewMessage{Text: longest + "x"}, "")))
	wantCode(t, "BAD_REQUEST", errOf(r.Send(r.ctx, "fixer", api.NewMessage{Text: " \n"}, "")))
}

func TestARequestWaitsForAPersonAcrossRestarts(t *testing.T) {
	r := start(t)
	m := r.laptop()
	m.agent("fixer")
	r.say("fixer", "go")
	turn := m.take().Turn
	m.report(turn, started, asks(api.AgentRequest{ID: "run", Kind: api.RequestPermission, Command: "make"}),
		asks(api.AgentRequest{ID: "which", Kind: api.RequestQuestion, Questions: []api.Question{{Text: "Which?"}}}),
		asks(api.AgentRequest{ID: "gone"}), command.Record{Dropped: &command.Dropped{Request: "gone"}})
	if state := must(r.Agent(r.ctx, "fixer")).State; state != api.AgentBlocked {
		t.Errorf("the agent is %s", state)
	}
	m.disconnect()
	r.restart()
	open := must(r.Approvals(r.ctx, "fixer"))
	if len(open) != 2 || open[0].Request.Command != "make" {
		t.Fatalf("open are %+v", open)
	}
	allow := api.Decision{Verdict: api.AllowOnce}
	must(r.Decide(r.ctx, open[0].ID, allow))
	must(r.Decide(r.ctx, open[0].ID, allow))
	wantCode(t, api.CodeTooLate, errOf(r.Decide(r.ctx, open[0].ID, api.Decision{Verdict: api.Deny})))
	wantCode(t, "BAD_REQUEST", errOf(r.Decide(r.ctx, open[1].ID, allow)), errOf(r.Decide(r.ctx, open[1].ID, api.Decision{})))
	for range 2 { // since it is not acknowledged
		m.connect()
		if got := expect[command.Answer](m); got.Request != "run" || got.Turn != turn || !got.Decision.Allowed() {
			t.Errorf("the machine got %+v", got)
		}
		m.disconnect()
	}
	m.connect()
	m.report(turn, ended(api.TurnCut))
	if closed := must(r.Approval(r.ctx, open[1].ID)); closed.Status != api.ApprovalClosed || closed.Decision != nil {
		t.Errorf("the end of its turn left %+v", closed)
	}
	wantCode(t, api.CodeTooLate, errOf(r.Decide(r.ctx, open[1].ID, api.Decision{Verdict: api.Deny})))
}
