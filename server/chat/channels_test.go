package chat_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/agentteam/agentteam/api"
	"github.com/agentteam/agentteam/api/client"
	"github.com/agentteam/agentteam/api/command"
)

func TestMentions(t *testing.T) {
	r := start(t)
	m := r.laptop()
	for _, name := range []string{"fix", "fix.v2", "outside"} {
		m.agent(name)
	}
	must(r.CreateChannel(r.ctx, api.NewChannel{Name: "team", Members: []string{"fix", "@fix.v2"}}))
	for text, want := range map[string]string{
		"fix it": "", "me@fix or x.org/@fix": "", "@fixer @outside @admin": "", "Ask @FIX.": "fix", "@fix, @fix!": "fix",
		"(@fix.v2) _@fix_": "fix.v2 fix", "请@fix修复": "fix", "@fix.v2.": "fix.v2",
	} {
		var asked []string
		for _, turn := range r.say("team", text).Turns {
			asked = append(asked, turn.Agent.Name)
		}
		if got := strings.Join(asked, " "); got != want {
			t.Errorf("%q asks %q, want %q", text, got, want)
		}
	}
}

func TestAMentionBringsWhatWasSaidAndIsAnsweredInItsThread(t *testing.T) {
	r := start(t)
	m := r.laptop()
	m.agent("fixer")
	must(r.CreateChannel(r.ctx, api.NewChannel{Name: "team", Members: []string{"fixer"}}))
	root := r.say("team", "the build is red")
	must(r.Withdraw(r.ctx, r.say("team", "oops").ID))
	asked := must(r.Send(r.ctx, "team", api.NewMessage{Text: "@fixer look", Thread: root.ID}, ""))
	delivery := m.take()
	if len(delivery.Context) != 1 || delivery.Context[0].ID != root.ID || delivery.Kind != api.Channel || delivery.Conversation.Name != "team" {
		t.Errorf("delivered %+v", delivery)
	}
	m.report(delivery.Turn, started, reply("on it"), ended(api.TurnCompleted))
	r.say("team", "lunch?")
	must(r.Send(r.ctx, "team", api.NewMessage{Text: "@fixer more", Thread: asked.ID}, ""))
	if context := m.take().Context; len(context) != 2 || context[0].ID != root.ID || context[1].Text != "lunch?" {
		t.Errorf("the second turn was told %+v", context)
	}
	thread := must(r.History(r.ctx, "team", client.Page{Thread: root.ID})).Messages
	if len(thread) != 3 || thread[1].Text != "on it" || len(thread[2].Turns) != 1 || must(r.Message(r.ctx, root.ID)).Replies != 3 {
		t.Errorf("the thread is %+v", thread)
	}
	wantCode(t, api.CodeNotFound, errOf(r.Send(r.ctx, "fixer", api.NewMessage{Text: "x", Thread: root.ID}, "")))
}

func TestAgentsThatMentionEachOtherComeToAnEnd(t *testing.T) {
	const everyone, bound = "@a @b @c", 20
	r := start(t)
	m := r.laptop()
	names := map[string]string{}
	for _, name := range []string{"a", "b", "c"} {
		names[m.agent(name).ID] = name
	}
	must(r.CreateChannel(r.ctx, api.NewChannel{Name: "team", Members: []string{"a", "b", "c"}}))
	for way, mention := range map[string]func(command.Delivery){
		"replies": func(d command.Delivery) { m.report(d.Turn, reply(everyone)) },
		"tokens": func(d command.Delivery) {
			must(r.as(m.told(names[d.Agent]).Token).Send(r.ctx, "team", api.NewMessage{Text: everyone}, ""))
		},
	} {
		r.say("team", "@a begin")
		for range 1 + bound {
			delivery := m.take()
			m.report(delivery.Turn, started)
			mention(delivery)
			m.report(delivery.Turn, ended(api.TurnCompleted))
		}
		r.say("a", "anything else?")
		last := m.take()
		if texts := r.texts("team"); last.Kind != api.Direct || !strings.Contains(texts[len(texts)-1], "was not asked") {
			t.Fatalf("by %s the agents went on, or nobody was told: %q", way, texts[len(texts)-1])
		}
		m.report(last.Turn, ended(api.TurnCompleted))
	}
}

func TestAnAgentCannotFloodAConversation(t *testing.T) {
	r := start(t)
	m := r.laptop()
	m.agent("fixer")
	agent := r.as(m.told("fixer").Token)
	for i := range 30 {
		must(agent.Send(r.ctx, "fixer", api.NewMessage{Text: fmt.Sprint(i)}, ""))
	}
	wantCode(t, api.CodeSendLimit, errOf(agent.Send(r.ctx, "fixer", api.NewMessage{Text: "more"}, "")))
}

func TestHistoryAndSearchArePaged(t *testing.T) {
	r := start(t)
	for _, name := range []string{"team", "other"} {
		must(r.CreateChannel(r.ctx, api.NewChannel{Name: name}))
		for i := range 5 {
			r.say(name, fmt.Sprint("note ", i+1))
		}
	}
	seqs := func(messages []api.Message) (text string) {
		for _, message := range messages {
			text += fmt.Sprint(message.Seq)
		}
		return text
	}
	for page, want := range map[client.Page]string{
		{}: "12345 false", {Limit: 2}: "45 true", {Limit: 2, Before: 4}: "23 true", {Limit: 2, Before: 3}: "12 false",
		{Limit: 2, Forward: true}: "12 true", {Limit: 2, Forward: true, After: 3}: "45 false", {Forward: true, After: 5}: " false",
	} {
		if history := must(r.History(r.ctx, "team", page)); fmt.Sprint(seqs(history.Messages), " ", history.More) != want {
			t.Errorf("%+v gives %s %v, want %s", page, seqs(history.Messages), history.More, want)
		}
	}
	first := must(r.SearchMessages(r.ctx, "NOTE", "", "", 7))
	rest, narrow := must(r.SearchMessages(r.ctx, "NOTE", "", first.Next, 7)), must(r.SearchMessages(r.ctx, "2 note", "team", "", 0))
	if got := []string{seqs(first.Messages), seqs(rest.Messages), rest.Next, seqs(narrow.Messages)}; !slices.Equal(got, []string{"5432154", "321", "", "2"}) {
		t.Errorf("the searches give %q", got)
	}
	wantCode(t, "BAD_REQUEST", errOf(r.SearchMessages(r.ctx, "?!", "", "", 0)), errOf(r.SearchMessages(r.ctx, "note", "", "x", 0)))
}

func TestAPageOfLongMessagesIsShorter(t *testing.T) {
	r := start(t)
	must(r.CreateChannel(r.ctx, api.NewChannel{Name: "team"}))
	for range 17 {
		r.say("team", "long"+strings.Repeat(" ", api.MaxMessage-4))
	}
	if page := must(r.History(r.ctx, "team", client.Page{})); len(page.Messages) != 16 || page.Messages[0].Seq != 2 || !page.More {
		t.Errorf("the history has %d messages, and more is %v", len(page.Messages), page.More)
	}
	if rest := must(r.SearchMessages(r.ctx, "long", "", must(r.SearchMessages(r.ctx, "long", "", "", 0)).Next, 0)).Messages; len(rest) != 1 {
		t.Errorf("the second page of a search has %d messages", len(rest))
	}
}
