package acp_test

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/agentteam/agentteam/api"
	"github.com/agentteam/agentteam/daemon/agent"
	"github.com/agentteam/agentteam/daemon/agent/acp"
	"github.com/agentteam/agentteam/daemon/agent/acp/acptest"
)

func TestMain(m *testing.M) {
	acptest.Main()
	os.Exit(m.Run())
}

// machine has the scripted agent in its profile.
type machine struct {
	t          *testing.T
	runtimes   *agent.Runtimes
	state, dir string
}

func newMachine(t *testing.T, quirks ...acptest.Quirk) *machine {
	m := &machine{t: t, state: t.TempDir(), dir: t.TempDir()}
	settings := agent.Settings{Runtimes: []agent.RuntimeSettings{{Name: "scripted", Command: acptest.Command(m.state, quirks...)}}}
	m.runtimes = agent.NewRuntimes(agent.Config{Home: t.TempDir(), ACP: acp.New, Env: agent.Env{}, Settings: func() agent.Settings { return settings }})
	return m
}

func (m *machine) try(launch agent.Launch) (*agent.Process, error) {
	launch.Runtime, launch.Dir = "scripted", m.dir
	p, err := m.runtimes.Start(m.t.Context(), launch)
	if err == nil {
		m.t.Cleanup(p.Stop)
	}
	return p, err
}

func (m *machine) start(launch agent.Launch) *agent.Process {
	m.t.Helper()
	p, err := m.try(launch)
	if err != nil {
		m.t.Fatal(err)
	}
	return p
}

type outcome struct {
	text, thinking string
	tools          []api.ToolCall
	requests       []api.AgentRequest
	usage          []api.TokenUsage
	end            api.TurnEnd
}

// turn answers requests with the decisions in order, and interrupts when they run out.
func (m *machine) turn(p *agent.Process, prompt string, decisions ...api.Decision) (o outcome) {
	m.t.Helper()
	if err := p.Send(prompt); err != nil {
		m.t.Fatal(err)
	}
	var text strings.Builder
	for event := range p.Events() {
		switch event.Kind {
		case api.AgentText:
			text.WriteString(event.Text)
		case api.AgentThinking:
			o.thinking += event.Text
		case api.AgentToolCall, api.AgentToolResult:
			o.tools = append(o.tools, *event.Tool)
		case api.AgentUsage:
			o.usage = append(o.usage, *event.Usage)
		case api.AgentAsks:
			if o.requests = append(o.requests, *event.Request); len(o.requests) > len(decisions) {
				p.Interrupt()
			} else if err := p.Answer(event.Request.ID, decisions[len(o.requests)-1]); err != nil {
				m.t.Fatal(err)
			}
		case api.AgentTurnEnd:
			o.text, o.end = text.String(), *event.End
			return o
		}
	}
	m.t.Fatal("the turn had no end")
	return o
}

func same(t *testing.T, got, want any) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got %.400v, want %.400v", fmt.Sprintf("%+v", got), fmt.Sprintf("%+v", want))
	}
}

func code(err error) string {
	if failure, ok := errors.AsType[*agent.Failure](err); ok {
		return failure.Code
	}
	return fmt.Sprint(err)
}

var (
	once      = api.Decision{Verdict: api.AllowOnce}
	always    = api.Decision{Verdict: api.AllowSession}
	deny      = api.Decision{Verdict: api.Deny}
	completed = api.TurnEnd{Outcome: api.OutcomeCompleted}
)

func TestTurn(t *testing.T) {
	m := newMachine(t)
	p := m.start(agent.Launch{Instructions: "Be brief.", Model: "large", MCP: []agent.MCPServer{{Name: "team", URL: "http://127.0.0.1:1"}}})
	same(t, m.turn(p, "[[think hm]] [[say a]] [[say b]]"), outcome{
		text: "ab", thinking: "hm", end: completed,
		usage: []api.TokenUsage{{Model: "large", Input: 10, Cached: 4, Output: 3}},
	})
	m.turn(p, "again")
	prompts := acptest.Prompts(t, m.state)
	same(t, prompts[0].Text, "Be brief.\n[[think hm]] [[say a]] [[say b]]")
	same(t, prompts[1].Text, "again")
	same(t, prompts[0].MCPServers, []string{"team"})
	same(t, prompts[0].Model, "large")
}

func TestNoOutputIsLost(t *testing.T) {
	m := newMachine(t)
	o := m.turn(m.start(agent.Launch{}), "[[junk]] [[stream 3000]]")
	same(t, o.end, completed)
	same(t, len(strings.Fields(o.text)), 3000)
	same(t, o.tools[1].Output, "\uFFFD\uFFFD"+strings.Repeat("x", 20<<20))
}

func TestEdit(t *testing.T) {
	m := newMachine(t)
	p := m.start(agent.Launch{})
	m.turn(p, "[[write a.txt old]]", once)
	o := m.turn(p, "[[write a.txt new]]", api.Decision{Verdict: api.Deny, Reason: "keep it"})
	if diff := o.requests[0].Diff; !strings.HasSuffix(diff, "-old\n+new\n") {
		t.Errorf("the diff is %q", diff)
	}
	same(t, o.tools[1], api.ToolCall{ID: o.tools[0].ID, Output: "denied", Failed: true})
	content, _ := os.ReadFile(filepath.Join(m.dir, "a.txt"))
	same(t, string(content), "old\n")
	m.turn(p, "why?")
	if told := acptest.Prompts(t, m.state)[2].Text; !strings.Contains(told, "keep it") {
		t.Errorf("the reason is not in %q", told)
	}
}

func TestModes(t *testing.T) {
	for _, c := range []struct {
		mode      api.Mode
		script    string
		decisions []api.Decision
		want      string
	}{
		{"", "[[write a x]] [[write a y]] [[run ls]]", []api.Decision{once, deny, once}, "wrote adeniedran ls"},
		{api.ModeAsk, "[[write a x]] [[write b y]] [[write ../c z]]", []api.Decision{always, deny}, "wrote awrote bdenied"},
		{api.ModeAsk, "[[run ls]] [[run ls]] [[run ls; rm a]]", []api.Decision{always, deny}, "ran lsran lsdenied"},
		{api.ModeAcceptEdits, "[[write a x]] [[write .git/config y]] [[run ls]]", []api.Decision{deny, deny}, "wrote adenieddenied"},
		{api.ModeAllowAll, "[[write a x]] [[run ls]]", nil, "wrote aran ls"},
		{api.ModePlan, "[[write a x]] [[plan p]] [[write a x]]", []api.Decision{deny}, "denieddenieddenied"},
		{api.ModePlan, "[[plan p]] [[write a x]]", []api.Decision{once, once}, "approvedwrote a"},
	} {
		t.Run(string(c.mode)+c.script, func(t *testing.T) {
			m := newMachine(t)
			o := m.turn(m.start(agent.Launch{Mode: c.mode}), c.script, c.decisions...)
			same(t, o.text, c.want)
			same(t, len(o.requests), len(c.decisions))
		})
	}
}

func TestQuestion(t *testing.T) {
	m := newMachine(t)
	p := m.start(agent.Launch{Mode: api.ModeAllowAll})
	o := m.turn(p, "[[ask Go on?]]", api.Decision{Verdict: api.AllowOnce, Answers: [][]string{{"No "}}})
	same(t, o.requests[0].Questions, []api.Question{{Text: "Go on?", Options: []api.QuestionOption{{Label: "yes"}, {Label: "no"}}}})
	same(t, o.text, "answer: no")

	m.turn(p, "[[ask Go on?]]", api.Decision{Verdict: api.AllowOnce, Answers: [][]string{{"after lunch"}}})
	m.turn(p, "so?")
	same(t, acptest.Prompts(t, m.state)[2].Text, "My answer to \"Go on?\" is: after lunch\nso?")
}

func TestInterrupt(t *testing.T) {
	m := newMachine(t)
	p := m.start(agent.Launch{})
	o := m.turn(p, "[[run make]] [[hang]]")
	same(t, o.requests[0].Command, "make")
	same(t, o.end.Outcome, api.OutcomeInterrupted)

	same(t, p.Send("[[hang]]"), nil)
	p.Interrupt()
	same(t, (<-p.Events()).End.Outcome, api.OutcomeInterrupted)
	same(t, m.turn(p, "hello").text, "echo: hello")
	prompts := acptest.Prompts(t, m.state)
	same(t, prompts[len(prompts)-1].Text, "hello")
}

func TestResume(t *testing.T) {
	for _, quirk := range []acptest.Quirk{"", acptest.LoadOnly, acptest.NoResume} {
		t.Run(string(quirk), func(t *testing.T) {
			m := newMachine(t, quirk)
			first := m.start(agent.Launch{})
			m.turn(first, "hello")
			first.Stop()
			if second, err := m.try(agent.Launch{Resume: first.SessionID()}); err != nil || quirk == acptest.NoResume {
				same(t, []any{quirk, code(err)}, []any{acptest.NoResume, api.CodeResumeFailed})
			} else {
				same(t, m.turn(second, "[[history]]").text, "turn 2")
			}
			_, err := m.try(agent.Launch{Resume: "unknown"})
			same(t, code(err), api.CodeResumeFailed)
		})
	}
}

func TestFailures(t *testing.T) {
	for script, want := range map[string]string{
		"[[crash]]":      api.CodeRuntimeCrashed,
		"[[logout]]":     api.CodeLoginRequired,
		"[[fail quota]]": api.CodeTurnFailed,
	} {
		m := newMachine(t)
		same(t, m.turn(m.start(agent.Launch{}), script).end.Code, want)
	}
	for quirk, want := range map[acptest.Quirk]string{acptest.LoggedOut: api.CodeLoginRequired, acptest.CrashAtStart: api.CodeRuntimeCrashed} {
		_, err := newMachine(t, quirk).try(agent.Launch{Resume: "any"})
		same(t, code(err), want)
	}
}
