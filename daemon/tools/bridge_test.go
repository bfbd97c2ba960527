package tools

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"regexp"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"unicode/utf8"

	"go.uber.org/goleak"
	"pgregory.net/rapid"

	"github.com/agentteam/agentteam/api/command"
	"github.com/agentteam/agentteam/daemon/agent"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

type object = map[string]any

// process stands in for the dispatcher. It is in a turn until that is ended.
type process struct {
	name    string
	turn    context.Context
	endTurn context.CancelFunc
	lease   *Lease
	// mcp and exec are its credentials, both in the form that Dial takes.
	mcp, exec string

	mu     sync.Mutex
	tools  []Tool
	person string
}

func (p *process) Tools() []Tool {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.tools
}

func (p *process) Current() (*Call, context.Context, error) {
	if p.turn.Err() != nil {
		return nil, nil, ErrNoTurn
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	return &Call{Agent: command.Agent{Name: p.name}, Delivery: command.Delivery{Person: p.person}}, p.turn, nil
}

// serve exposes every tool but those whose names begin with "inner".
func serve(t *testing.T) *Bridge {
	web := httptest.NewUnstartedServer(nil)
	bridge := NewBridge(Config{
		URL: "http://" + web.Listener.Addr().String() + "/tools/", Version: "1", Logger: slog.New(slog.DiscardHandler),
		Exposed: func(tool string) bool { return !strings.HasPrefix(tool, "inner") },
	})
	web.Config.Handler = bridge
	web.Start()
	t.Cleanup(web.Close)
	return bridge
}

func start(t *testing.T, bridge *Bridge, name string, given ...Tool) *process {
	p := &process{name: name, tools: given}
	p.turn, p.endTurn = context.WithCancel(t.Context())
	p.lease = bridge.Lease(p)
	launch := p.lease.Equip(agent.Launch{})
	p.mcp = launch.MCP[0].URL + strings.TrimPrefix(launch.MCP[0].Headers["Authorization"], "Bearer")
	p.exec = agent.Env(launch.Env).Get(ExecVariable)
	return p
}

func call(t *testing.T, credential, tool string, arguments object) (string, error) {
	e, err := Dial(t.Context(), credential)
	if err != nil {
		return "", err
	}
	defer e.Close()
	return e.Call(t.Context(), tool, arguments, "")
}

func refused(t *testing.T, credential, tool string, arguments object, want string) {
	t.Helper()
	if result, err := call(t, credential, tool, arguments); err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("%s %v gave %q and %v, want an error with %q", tool, arguments, result, err, want)
	}
}

func simple(name string, run func(context.Context, *Call) (string, error)) Tool {
	return Define(name, "For a test.", Changes, func(ctx context.Context, call *Call, _ struct{}) (string, error) { return run(ctx, call) })
}

func whoami(name string) Tool {
	return simple(name, func(_ context.Context, call *Call) (string, error) { return call.Agent.Name, nil })
}

func TestCredentialIsOneProcessesAlone(t *testing.T) {
	bridge := serve(t)
	ada, bob := start(t, bridge, "ada", whoami("whoami")), start(t, bridge, "bob", whoami("whoami"))
	for credential, want := range map[string]string{ada.mcp: "ada", ada.exec: "ada", bob.mcp: "bob", bob.exec: "bob"} {
		if got, err := call(t, credential, "whoami", nil); got != want {
			t.Errorf("got %q and %v, want %s", got, err, want)
		}
	}
	for _, credential := range []string{bob.mcp, bob.exec} {
		refused(t, strings.Fields(ada.exec)[0]+" "+strings.Fields(credential)[1], "whoami", nil, "not the credential of the agent process")
	}
	ada.lease.Close()
	bob.endTurn()
	for _, credential := range []string{ada.mcp, ada.exec} {
		refused(t, credential, "whoami", nil, "has ended")
	}
	for _, credential := range []string{bob.mcp, bob.exec} {
		refused(t, credential, "whoami", nil, "not in a turn")
	}
	refused(t, "", "whoami", nil, "an agent's own processes")
}

func TestWebPagesAreRefused(t *testing.T) {
	bridge := serve(t)
	url, secret, _ := strings.Cut(start(t, bridge, "ada").mcp, " ")
	request, answer := httptest.NewRequest(http.MethodPost, url, nil), httptest.NewRecorder()
	request.Header = http.Header{"Authorization": {"Bearer " + secret}, "Origin": {"http://127.0.0.1:1"}}
	if bridge.ServeHTTP(answer, request); answer.Code != http.StatusForbidden {
		t.Errorf("got %d", answer.Code)
	}
}

func TestOnlyWhatWasGivenExists(t *testing.T) {
	ada := start(t, serve(t), "ada", whoami("outer"), whoami("inner"))
	lists := func(credential string, want ...string) {
		t.Helper()
		e, err := Dial(t.Context(), credential)
		if err != nil {
			t.Fatal(err)
		}
		defer e.Close()
		usages, err := e.Tools(t.Context())
		if !slices.EqualFunc(usages, want, func(u Usage, name string) bool { return u.Name == name }) || err != nil {
			t.Errorf("got %v and %v, want %v", usages, err, want)
		}
	}
	lists(ada.mcp, "inner", "more", "outer")
	lists(ada.exec, "more", "outer")
	refused(t, ada.exec, "inner", nil, "unknown tool")

	ada.mu.Lock()
	ada.tools = ada.tools[1:]
	ada.mu.Unlock()
	lists(ada.exec)
	refused(t, ada.mcp, "outer", nil, "unknown tool")
}

func TestBadArgumentsRunNothing(t *testing.T) {
	ada := start(t, serve(t), "ada", append(Standard(), simple("buggy", func(context.Context, *Call) (string, error) { panic("oops") }))...)
	refused(t, ada.mcp, "claim_task", nil, "task")
	refused(t, ada.mcp, "claim_task", object{"task": "seven"}, "task: expected integer")
	refused(t, ada.mcp, "update_task", object{"task": 1, "status": "finished"}, "in_progress")
	refused(t, ada.mcp, "send_message", object{"text": "hi", "channel": "general"}, "channel: unexpected property")
	refused(t, ada.mcp, "send_message", object{"text": strings.Repeat("x", MaxRequest)}, fmt.Sprint(MaxRequest))
	refused(t, ada.mcp, "buggy", nil, "daemon's log")

	var in updateTaskInput
	if err := decode(updateTask.schema(), []byte(`{"task": 7.0, "status": "", "note": null}`), &in); err != nil || in != (updateTaskInput{Task: 7}) {
		t.Errorf("got %+v and %v", in, err)
	}
}

func TestCallEndsWithItsTurn(t *testing.T) {
	var ada *process
	ada = start(t, serve(t), "ada", simple("slow", func(ctx context.Context, _ *Call) (string, error) {
		ada.endTurn()
		<-ctx.Done()
		return "", errors.New("given up")
	}))
	refused(t, ada.mcp, "slow", nil, "given up")
}

var footer = regexp.MustCompile(`\n\[for \d+ bytes more, call more with cursor (\S+)\]$`)

func TestGoingOnRepeatsNoChange(t *testing.T) {
	var runs atomic.Int32
	long := strings.Repeat("一行の文。\n", 4000)
	bridge, change := serve(t), simple("change", func(context.Context, *Call) (string, error) {
		runs.Add(1)
		return long, nil
	})
	ada, bob := start(t, bridge, "ada", change), start(t, bridge, "bob", change)
	part, _ := call(t, ada.mcp, "change", nil)
	whole := ""
	for cut := footer.FindStringSubmatch(part); cut != nil; cut = footer.FindStringSubmatch(part) {
		whole += strings.TrimSuffix(part, cut[0])
		refused(t, bob.mcp, "more", object{"cursor": cut[1]}, "wrong or too old")
		part, _ = call(t, ada.exec, "more", object{"cursor": cut[1]})
		if again, _ := call(t, ada.mcp, "more", object{"cursor": cut[1]}); again != part {
			t.Error("a cursor gave two results")
		}
	}
	if whole == "" || whole+part != long || runs.Load() != 1 {
		t.Errorf("%d runs gave %d of %d bytes", runs.Load(), len(whole+part), len(long))
	}

	part, _ = call(t, ada.mcp, "change", nil)
	ada.mu.Lock()
	ada.person = "a guest"
	ada.mu.Unlock()
	refused(t, ada.mcp, "more", object{"cursor": footer.FindStringSubmatch(part)[1]}, "wrong or too old")
}

func TestPartsFitTheBudgetAndAddUp(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		piece := string(rapid.SliceOfN(rapid.Byte(), 0, 5).Draw(t, "bytes")) + rapid.StringN(1, 20, -1).Draw(t, "text")
		text := strings.Repeat(piece, rapid.IntRange(0, 3*Budget/len(piece)).Draw(t, "times"))
		c := &Call{rests: &rests{}}
		whole, part := "", c.rests.fit(text)
		for {
			if len(part) > Budget || !utf8.ValidString(part) {
				t.Fatalf("a part has %d bytes, or a broken character", len(part))
			}
			cut := footer.FindStringSubmatch(part[max(0, len(part)-footerRoom):])
			if cut == nil {
				break
			}
			whole += strings.TrimSuffix(part, cut[0])
			part, _ = more.Run(t.Context(), c, []byte(`{"cursor":"`+cut[1]+`"}`))
		}
		if whole+part != strings.ToValidUTF8(text, "\uFFFD") {
			t.Fatal("the parts are not the text")
		}
	})
}

func TestHeldResultsAreBounded(t *testing.T) {
	var r rests
	for range 2 * maxRests {
		r.later(nil)
	}
	if len(r.held) != maxRests {
		t.Errorf("%d are held", len(r.held))
	}
	for range 9 {
		r.fit(strings.Repeat("x", maxHeld/4))
	}
	if len(r.held) != 4 || r.size != maxHeld {
		t.Errorf("%d bytes are held in %d", r.size, len(r.held))
	}
}

// Every turn of every agent pays for these bytes.
func TestDefinitionsStaySmall(t *testing.T) {
	size := Size(Standard())
	if t.Log(size); size > 4500 {
		t.Errorf("the standard tools take %d bytes", size)
	}
}
