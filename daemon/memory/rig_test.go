package memory

import (
	"context"
	"encoding/json"
	"io"
	"log/slog"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/agentteam/agentteam/api"
	"github.com/agentteam/agentteam/api/client"
	"github.com/agentteam/agentteam/api/command"
	"github.com/agentteam/agentteam/daemon/tools"
	"github.com/agentteam/agentteam/internal/notes"
	"github.com/agentteam/agentteam/internal/notes/notestest"
)

// rig is one machine with one agent, and a server that has one Memory.
type rig struct {
	*testing.T
	server *notes.Repository
	url    string
	keeper *Keeper
	set    *Set
	// person begins the agent's turns.
	person, conversation string
	disconnect           context.CancelFunc
}

var binding = command.Binding{Agent: "a", AgentName: "keeper", Memory: "m", Name: "team", People: map[string]api.MemoryAccess{"owner": api.MemoryWrite, "reader": api.MemoryRead}}

func newRig(t *testing.T, pairs ...string) *rig {
	t.Parallel()
	r := &rig{T: t, server: notestest.New(t), keeper: NewKeeper(t.TempDir()), person: "owner"}
	r.keeper.deletionPause = time.Hour
	notestest.Put(t, r.server, pairs...)
	web := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		switch path.Base(request.URL.Path) {
		case notes.UploadPack:
			wanted, _ := io.ReadAll(request.Body)
			if pack, err := r.server.Upload(request.Context(), strings.NewReader(string(wanted)), false); err == nil {
				defer pack.Close()
				_, _ = io.Copy(w, pack)
			}
		case notes.ReceivePack:
			report, _, _ := r.server.Receive(request.Context(), request.Body, func() error { return nil })
			_, _ = io.WriteString(w, report)
		default:
			head, _ := r.server.Ref(notes.Branch)
			w.Header().Set("Content-Type", "application/json")
			_ = json.NewEncoder(w).Encode(api.Memory{Head: head})
		}
	}))
	t.Cleanup(web.Close)
	r.url = web.URL
	r.start()
	t.Cleanup(func() { r.set.Close() })
	return r
}

func (r *rig) start() {
	r.set = r.keeper.Of("server", func(string) *client.Client { return client.New(r.url, "", nil) }, slog.New(slog.NewTextHandler(r.Output(), nil)))
	r.set.Allow(true)
}

// connect opens a link that brings the binding, or with "" none, and waits for what follows.
func (r *rig) connect(access api.MemoryAccess) {
	r.Helper()
	var link context.Context
	link, r.disconnect = context.WithCancel(r.Context())
	if access == "" {
		r.set.Bind(link, nil)
		<-r.set.busy[r.set.dirOf(binding)]
		return
	}
	b := binding
	b.Access = access
	r.set.Bind(link, []command.Binding{b})
	r.set.Sync()
	r.sync()
}

func (r *rig) sync() {
	r.Helper()
	c := r.set.of("a")[0]
	<-c.started
	c.tree.watcher.dirty.Store(true)
	round := c.ask()
	<-round.done
	r.must(round.err)
}

func (r *rig) must(err error) {
	r.Helper()
	if err != nil {
		r.Fatal(err)
	}
}

func (r *rig) path(name string) string { return filepath.Join(r.set.dirOf(binding), notesName, name) }

func (r *rig) write(pairs ...string) {
	r.Helper()
	for i := 0; i < len(pairs); i += 2 {
		r.must(os.MkdirAll(filepath.Dir(r.path(pairs[i])), 0o700))
		r.must(os.WriteFile(r.path(pairs[i]), []byte(pairs[i+1]), 0o600))
	}
}

// call fails unless a tool's result, or its error, has want in it.
func (r *rig) call(name, arguments, want string) {
	r.Helper()
	got := "no such tool"
	for _, tool := range r.keeper.Tools("server", "a") {
		if tool.Name == "memory_"+name {
			var err error
			if got, err = tool.Run(r.Context(), &tools.Call{Agent: command.Agent{ID: "a"}, Delivery: command.Delivery{Person: r.person, Conversation: api.Ref{ID: r.conversation}}}, json.RawMessage(arguments)); err != nil {
				got = "error: " + err.Error()
			}
		}
	}
	if !strings.Contains(got, want) {
		r.Errorf("%s %s gives %q, want %q in it", name, arguments, got, want)
	}
}

var conflictTag = regexp.MustCompile(`conflict-\w{7}`)

// agree fails unless the server has just these notes, and the disk has them too.
func (r *rig) agree(want map[string]string) {
	r.Helper()
	got := map[string]string{}
	for path, text := range notestest.Texts(r, r.server) {
		if onDisk, err := os.ReadFile(r.path(path)); err != nil || string(onDisk) != text {
			r.Errorf("%s is %q on the server and %q on disk (%v)", path, text, onDisk, err)
		}
		got[conflictTag.ReplaceAllString(path, "conflict")] = text
	}
	if !maps.Equal(got, want) {
		r.Errorf("the server has\n%q, want\n%q", got, want)
	}
}
