package chat_test

import (
	"bufio"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/agentteam/agentteam/api"
	"github.com/agentteam/agentteam/api/client"
	"github.com/agentteam/agentteam/api/command"
	"github.com/agentteam/agentteam/server/store"
)

func (m *machine) print(conversation, text string) error {
	return command.Live.Send(m.link, api.Output{Conversation: conversation, Event: api.AgentEvent{Kind: api.AgentText, Text: text}})
}

func TestAViewerSeesOutputThenTheReplyThenTheEnd(t *testing.T) {
	r := start(t)
	m := r.laptop()
	agent := m.agent("fixer")
	m.agent("other")
	events := r.follow(r.Client, "fixer", client.FromNow)
	r.say("fixer", "go")
	turn := m.take().Turn
	r.say("other", "elsewhere")
	check(m.print("c_other", "elsewhere"))
	check(m.print(agent.Conversation, "do\n\n"))
	m.report(turn, started, reply("done"), ended(api.TurnCompleted))
	var texts []string
	for _, e := range until(t, events, turnEnds) {
		if e.Output != nil {
			texts = append(texts, e.Output.Event.Text)
		} else if e.Message != nil {
			texts = append(texts, e.Message.Text)
		}
	}
	// Output may overtake what was stored before it.
	if len(texts) != 3 || !slices.Contains(texts, "do\n\n") || texts[2] != "done" {
		t.Errorf("the viewer saw %q", texts)
	}
}

func TestAStreamResumesAcrossRestarts(t *testing.T) {
	const count = 100
	r := start(t)
	must(r.CreateChannel(r.ctx, api.NewChannel{Name: "team"}))
	r.say("team", "before")
	cursor := must(r.History(r.ctx, "team", client.Page{})).Cursor
	var events <-chan api.Event
	for i := range count {
		if r.say("team", fmt.Sprint(i)); i == count/2 {
			events = r.follow(r.Client, "", cursor)
		} else if i%20 == 0 {
			r.restart()
		}
	}
	for i := range count {
		seen := until(t, events, func(e api.Event) bool { return e.Type != api.EventReady })
		if e := seen[len(seen)-1]; !says(fmt.Sprint(i))(e) {
			t.Fatalf("got %+v in place of message %d", e.Message, i)
		}
	}
	for _, err := range r.Events(r.ctx, "", 1<<40) {
		wantCode(t, "BAD_REQUEST", err)
	}
}

func TestAStreamIsPlainEventSourceEvenFromAfar(t *testing.T) {
	r := start(t)
	must(r.CreateChannel(r.ctx, api.NewChannel{Name: "team"}))
	sent := r.say("team", strings.Repeat("compressible ", 1000))
	// The address is what a reverse proxy says of its client. Nothing is sent to it.
	resp := r.raw(http.MethodGet, "/events?after=0", "", "Last-Event-ID", fmt.Sprint(sent.Cursor), "X-Forwarded-For", "192.0.2.1", "Accept-Encoding", "gzip, zstd")
	defer resp.Body.Close()
	if h := resp.Header; h.Get("Content-Encoding") != "" || h.Get("X-Accel-Buffering") != "no" || h.Get("Content-Type") != "text/event-stream" {
		t.Errorf("the headers are %v", h)
	}
	lines := bufio.NewScanner(resp.Body)
	for _, prefix := range []string{"id: 1", "event: ready", "data: {", "", "id: 2", "event: message", "data: {"} {
		if !lines.Scan() || !strings.HasPrefix(lines.Text(), prefix) {
			t.Fatalf("got %.40q, want %q", lines.Text(), prefix)
		}
	}
}

func TestLiveOutputNeedsNoDatabase(t *testing.T) {
	r := start(t)
	m := r.laptop()
	agent := m.agent("fixer")
	events := r.follow(r.Client, "", client.FromNow)
	check(r.store.Update(r.ctx, r.workspace, func(*store.Tx) error {
		check(command.Report.Send(m.link, command.Record{Position: command.Position{Seq: 1}})) // which must wait for this transaction
		check(m.print(agent.Conversation, "live"))
		if e := next(t, events); e.Output == nil || e.Output.Event.Text != "live" {
			t.Errorf("got %+v", e)
		}
		return nil
	}))
}

func TestAStalledViewerLosesOnlyOutputAndHoldsUpNobody(t *testing.T) {
	const count = 128
	r := start(t)
	m := r.laptop()
	agent := m.agent("fixer")
	stalled := r.raw(http.MethodGet, "/events", "")
	defer stalled.Body.Close()
	quick := r.follow(r.Client, "", client.FromNow)
	piece := strings.Repeat("x", 256<<10)
	for range count {
		check(m.print(agent.Conversation, piece))
		if e := next(t, quick); e.Output == nil {
			t.Fatalf("the quick viewer got %+v", e)
		}
	}
	r.say("fixer", "stored")
	seen := map[string]int{}
	lines := bufio.NewScanner(stalled.Body)
	for lines.Buffer(nil, 1<<20); seen["message"] == 0 && lines.Scan(); {
		if name, ok := strings.CutPrefix(lines.Text(), "event: "); ok {
			seen[name]++
		}
	}
	if seen["gap"] == 0 || seen["output"] >= count || seen["message"] != 1 {
		t.Errorf("the stalled viewer saw %v", seen)
	}
}

func TestAStreamKeepsNoLinkWarm(t *testing.T) {
	r := start(t)
	m := r.laptop()
	m.agent("fixer")
	m.disconnect()
	r.restart() // which forgets that a person was active
	m.connect()
	events := r.follow(r.Client, "", client.FromNow)
	r.say("fixer", "go")
	m.report(m.take().Turn, started, ended(api.TurnCompleted))
	until(t, events, turnEnds)
	links := func() int { return must(r.Machines(r.ctx))[0].WarmLinks }
	if n := links(); n != 0 {
		t.Errorf("%d links are warm", n)
	}
	must(r.Trajectory(r.ctx, "fixer", client.TrajectoryPage{}))
	eventually(t, "a person's read has warmed a link", func() bool { return links() > 0 })
}
