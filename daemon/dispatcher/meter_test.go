package dispatcher

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/agentteam/agentteam/api"
	"github.com/agentteam/agentteam/api/endpoint"
	"github.com/agentteam/agentteam/daemon/journal"
	"github.com/agentteam/agentteam/daemon/tools"
)

func TestEachMessageIsCountedOnce(t *testing.T) {
	r := newRig(t)
	r.hire("a", "scripted", api.ModeAsk)
	repeated := r.delivery("a", "direct", "hi")
	r.want(r.deliver(repeated), api.TurnCompleted, "echo: hi")
	r.deliver(repeated)
	r.busy("a", "direct", "")
	m := r.member(r.known["a"].ID)
	r.mu.Lock()
	process := caller{m.conversations["direct"]}
	r.mu.Unlock()
	call, _, err := process.Current()
	must(t, err)
	call.Sent()

	var in, out int64
	must(t, r.book.Scan([]journal.Key{m.key}, time.Unix(0, 0), time.Now().Add(time.Hour), func(_ journal.Key, _ time.Time, c journal.Count) {
		in, out = in+c.Inbound, out+c.Outbound
	}))
	if in != 2 || out != 2 {
		t.Errorf("%d in and %d out", in, out)
	}
}

func TestLaunchesKeepTheirOwnTokens(t *testing.T) {
	r := newRig(t)
	r.hire("a", "scripted", api.ModeAsk)
	for _, text := range []string{"one", "two", "/stop", "three"} {
		r.want(r.send("a", text), api.TurnCompleted, anyText)
	}
	page, err := r.launches(t.Context(), endpoint.LaunchesInput{Limit: 1})
	must(t, err)
	older, err := r.launches(t.Context(), endpoint.LaunchesInput{Before: page.Launches[0].ID})
	must(t, err)
	if !page.More || older.More || len(older.Launches) != 1 {
		t.Fatalf("got %+v, then %+v", page, older)
	}
	for turns, l := range map[int64]api.Launch{1: page.Launches[0], 2: older.Launches[0]} {
		ours := l.Context[0]
		if l.Turns != turns || l.Usage[0].Input != 10*turns || l.Resumed != (turns == 1) || ours.Tokens != ours.Bytes*turns/4 || int(ours.Bytes) != len(r.prompts()[0].Text)-len("\none") {
			t.Errorf("after %d turns: %+v", turns, l)
		}
	}
}

func TestMeterCountsARoundOfCallsAsOneRequest(t *testing.T) {
	m := &meter{size: map[api.ContextPart]int64{api.ContextTools: 400}, sent: map[api.ContextPart]int64{}, ours: map[string]bool{}}
	m.sentTurn("From ann: hi", api.Message{Text: "hi"})
	for _, event := range []api.AgentEvent{
		{Kind: api.AgentThinking},
		{Kind: api.AgentToolCall, Tool: &api.ToolCall{ID: "1", Name: "mcp__" + tools.ServerName + "__read_history"}},
		{Kind: api.AgentToolCall, Tool: &api.ToolCall{ID: "2", Name: "Bash"}},
		{Kind: api.AgentToolResult, Tool: &api.ToolCall{ID: "2", Output: "not ours"}},
		{Kind: api.AgentToolResult, Tool: &api.ToolCall{ID: "1", Output: strings.Repeat("x", 80)}},
		{Kind: api.AgentText},
		{Kind: api.AgentText},
	} {
		m.observe(event)
	}
	got := m.reading()
	if want := "2 2 [{instructions 0 0} {tools 400 200} {skills 0 0} {framing 10 5} {results 80 20}]"; fmt.Sprint(got.Requests, got.ToolCalls, got.Context) != want {
		t.Errorf("got %+v, want %s", got, want)
	}
}
