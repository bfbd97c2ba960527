package dispatcher

import (
	"context"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"go.uber.org/goleak"

	"github.com/agentteam/agentteam/api"
	"github.com/agentteam/agentteam/api/client"
	"github.com/agentteam/agentteam/api/command"
	"github.com/agentteam/agentteam/api/endpoint"
	"github.com/agentteam/agentteam/daemon/agent"
	"github.com/agentteam/agentteam/daemon/agent/acp"
	"github.com/agentteam/agentteam/daemon/agent/acp/acptest"
	"github.com/agentteam/agentteam/daemon/folder"
	"github.com/agentteam/agentteam/daemon/internal/testserver"
	"github.com/agentteam/agentteam/daemon/journal"
	"github.com/agentteam/agentteam/daemon/recovery"
	"github.com/agentteam/agentteam/daemon/tools"
	"github.com/agentteam/agentteam/session/remote"
)

func TestMain(m *testing.M) {
	acptest.Main()
	goleak.VerifyTestMain(m)
}

var must = testserver.Must

// rig is a machine with real runtimes' processes, journal and recovery points, and a
// shared folder "app". The test plays its one channel.
type rig struct {
	*Team
	t                 *testing.T
	home, app, script string
	config            Config
	keeper            *recovery.Keeper
	known             map[string]command.Agent
	seq               int64
	skills            sync.Map // what the server has, by name

	liveMu sync.Mutex
	live   []api.Output
}

func newRig(t *testing.T, adjust ...func(*rig)) *rig {
	r := &rig{t: t, home: t.TempDir(), app: t.TempDir(), script: t.TempDir(), known: map[string]command.Agent{}}
	must(t, folder.Hide(r.home))
	settings := agent.Settings{Runtimes: []agent.RuntimeSettings{
		{Name: "scripted", Command: acptest.Command(r.script)},
		{Name: "forgetful", Command: acptest.Command(r.script, acptest.NoResume)},
		{Name: "broken", Command: acptest.Command(r.script, acptest.CrashAtStart)},
		{Name: "absent", Command: []string{filepath.Join(r.script, "absent")}},
	}}
	r.keeper = recovery.NewKeeper(r.home)
	r.config = Config{Home: r.home, Settings: func() agent.Settings { return settings }, Points: PointsIn(r.keeper), Logger: slog.New(slog.DiscardHandler)}
	r.config.Runtimes = agent.NewRuntimes(agent.Config{Home: r.home, ACP: acp.New, Settings: r.config.Settings, Env: agent.Env{"GORACE=atexit_sleep_ms=0"}})
	r.config.Bridge = tools.NewBridge(tools.Config{URL: "http://127.0.0.1:1/"})
	r.config.MCP = func() []agent.MCPServer { return nil }
	r.config.Tools = func(string, command.Agent) []tools.Tool { return nil }
	for _, change := range adjust {
		change(r)
	}
	r.boot()
	t.Cleanup(r.shut)
	return r
}

func (r *rig) boot() {
	d, err := Open(r.config)
	must(r.t, err)
	r.Team = d.Team("server", r, &folder.Set{}, r.config.Logger)
	r.share(true)
}

func (r *rig) share(writable bool) {
	r.Serve([]folder.Share{{Name: "app", Dir: r.app, Writable: writable}}, true)
}

func (r *rig) shut() {
	r.Close()
	must(r.t, r.machine.Close())
}

// connect is what a server does on each new link.
func (r *rig) connect() {
	for _, settings := range r.known {
		must(r.t, r.Configure(r.t.Context(), settings))
	}
}

// kill leaves the journal as it is at this moment for the next daemon.
func (r *rig) kill() {
	state, copied := filepath.Join(r.home, "agents"), r.t.TempDir()
	must(r.t, r.book.Update(func(*journal.Tx) { must(r.t, os.CopyFS(copied, os.DirFS(state))) }))
	r.shut()
	must(r.t, os.RemoveAll(state))
	must(r.t, os.CopyFS(state, os.DirFS(copied)))
	r.boot()
}

func (r *rig) Show(output api.Output) {
	r.liveMu.Lock()
	defer r.liveMu.Unlock()
	r.live = append(r.live, output)
}

func (r *rig) Server(string, string) *client.Client { return nil }

func (r *rig) Download(_ context.Context, _ string, attachment api.Attachment, path string) error {
	if attachment.ID == "gone" {
		return remote.Errorf(endpoint.CodeNotFound, "It was withdrawn.")
	}
	return os.WriteFile(path, []byte(attachment.ID), 0o600)
}

func (r *rig) tryCreate(settings command.Agent, worktree bool, resume string) (endpoint.AgentCreateOutput, error) {
	settings.ID, settings.Owner = "id/../"+settings.Name, "owner"
	out, err := r.create(r.t.Context(), endpoint.AgentCreateInput{Agent: settings, Worktree: worktree, Resume: resume, Conversation: "direct"})
	if settings.Folder = out.Folder; err == nil {
		r.known[settings.Name] = settings
	}
	return out, public(err)
}

// hire creates an agent in "app".
func (r *rig) hire(name, runtime string, mode api.Mode) {
	_, err := r.tryCreate(command.Agent{Name: name, Runtime: runtime, Folder: "app", Mode: mode}, false, "")
	must(r.t, err)
}

func (r *rig) dismiss(name string) string {
	out, err := r.remove(r.t.Context(), endpoint.AgentRemoveInput{Agent: r.known[name].ID})
	must(r.t, err)
	delete(r.known, name)
	return out.Kept
}

func (r *rig) next(name string) command.Work {
	r.seq++
	return command.Work{Agent: r.known[name].ID, Seq: r.seq}
}

func (r *rig) delivery(name, conversation, text string) command.Delivery {
	work := r.next(name)
	return command.Delivery{
		Work: work, Turn: fmt.Sprint("turn", work.Seq), Conversation: api.Ref{ID: conversation, Name: conversation}, Kind: api.Direct,
		Message: api.Message{Author: api.Member{Kind: api.MemberPerson, Name: "owner"}, Text: text},
	}
}

func (r *rig) deliver(d command.Delivery) (turn string) {
	must(r.t, r.Deliver(r.t.Context(), d))
	return d.Turn
}

func (r *rig) send(name, text string) (turn string) {
	return r.deliver(r.delivery(name, "direct", text))
}

func (r *rig) halt(name string, action command.Action, turn string) {
	must(r.t, r.Halt(r.t.Context(), command.Halt{Work: r.next(name), Action: action, Turn: turn}))
}

func (r *rig) decide(name, turn, request string, verdict api.Verdict) {
	must(r.t, r.Decide(r.t.Context(), command.Answer{Work: r.next(name), Turn: turn, Request: request, Decision: api.Decision{Verdict: verdict}}))
}

// story is all that the outbox says of a turn.
type story struct {
	started, ends int
	replies       []string
	asked         []api.AgentRequest
	command.Ended
}

func (r *rig) story(turn string) (s story) {
	records, _, err := r.book.Unsent(0, 1<<20)
	must(r.t, err)
	for _, record := range records {
		switch {
		case record.Turn != turn:
		case record.Started != nil:
			s.started++
		case record.Reply != nil:
			s.replies = append(s.replies, record.Reply.Text)
		case record.Asked != nil:
			s.asked = append(s.asked, record.Asked.Request)
		case record.Ended != nil:
			if s.ends++; s.ends == 1 {
				s.Ended = *record.Ended
			}
		}
	}
	return s
}

func (r *rig) until(what string, done func() bool) {
	r.t.Helper()
	for deadline := time.Now().Add(time.Minute); !done(); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			r.t.Fatalf("gave up waiting for %s", what)
		}
	}
}

// want waits for a turn's end. text is its last reply or, of a failure, its code.
func (r *rig) want(turn string, status api.TurnStatus, text string) (s story) {
	r.t.Helper()
	r.until("the end of "+turn, func() bool { s = r.story(turn); return s.ends > 0 })
	got := s.Code
	if got == "" && len(s.replies) > 0 {
		got = s.replies[len(s.replies)-1]
	}
	if s.Status != status || got != text && text != anyText || s.started > 1 {
		r.t.Fatalf("%s: %.300s, want %s with %q", turn, fmt.Sprintf("%+v", s), status, text)
	}
	return s
}

const anyText = "*"

func (r *rig) request(turn string) string {
	r.t.Helper()
	r.until("a request", func() bool { return len(r.story(turn).asked) > 0 })
	return r.story(turn).asked[0].ID
}

func (r *rig) shown(turn string, kind api.AgentEventKind, text string) bool {
	r.liveMu.Lock()
	defer r.liveMu.Unlock()
	return slices.ContainsFunc(r.live, func(o api.Output) bool {
		return o.Turn == turn && o.Event.Kind == kind && strings.Contains(o.Event.Text, text)
	})
}

// busy returns a turn that runs until it is ended.
func (r *rig) busy(name, conversation, first string) string {
	turn := r.deliver(r.delivery(name, conversation, first+"[[think busy]][[hang]]"))
	r.until("the turn to run", func() bool { return r.shown(turn, api.AgentThinking, "busy") })
	return turn
}

func (r *rig) prompts() []acptest.Prompt { return acptest.Prompts(r.t, r.script) }

func (r *rig) lastPrompt() acptest.Prompt { return r.prompts()[len(r.prompts())-1] }

func (r *rig) rewind(name string, s story) error {
	f, err := r.folders.Get(name)
	must(r.t, err)
	store, err := r.keeper.Open(r.t.Context(), f)
	must(r.t, err)
	_, err = store.Restore(r.t.Context(), endpoint.RestoreInput{Point: s.Before, Until: s.After}, false)
	return err
}

func contents(path string) string {
	text, _ := os.ReadFile(path)
	return string(text)
}

func wantCode(t *testing.T, err error, code remote.Code) {
	t.Helper()
	if remote.CodeOf(err) != code {
		t.Errorf("got %s (%v), want %s", remote.CodeOf(err), err, code)
	}
}
