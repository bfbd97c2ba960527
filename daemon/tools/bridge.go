package tools

import (
	"context"
	"crypto/rand"
	"crypto/subtle"
	"errors"
	"log/slog"
	"net/http"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/agentteam/agentteam/daemon/agent"
)

// ServerName is what runtimes put before the names of our tools.
const ServerName = "agentteam"

// Session is a runtime's process, as the dispatcher knows it. Its methods are called
// for each request, so what an agent loses is gone at once.
type Session interface {
	// Tools are those that the agent has been given.
	Tools() []Tool
	// Current describes the turn that the process is running, and gives a context that
	// ends with it. Between turns the error is [ErrNoTurn].
	Current() (*Call, context.Context, error)
}

// ErrNoTurn stops what a turn has left running from acting for whoever speaks next.
var ErrNoTurn = errors.New("the agent is not in a turn, and its tools work only during one")

// Config is what [NewBridge] needs.
type Config struct {
	// URL is where the bridge is served, on loopback. It ends in a slash.
	URL string
	// Exposed reports whether the profile lets `agentteam exec` run a tool.
	Exposed func(tool string) bool
	Version string
	Logger  *slog.Logger
}

// Bridge is the handler for all below [Config.URL].
type Bridge struct {
	config Config
	leases sync.Map // by ID
}

// NewBridge starts nothing.
func NewBridge(config Config) *Bridge { return &Bridge{config: config} }

// Lease is one process's right to call tools. It exists only in memory.
type Lease struct {
	bridge  *Bridge
	id      string
	session Session
	// Each door has its own secret, because every command that an agent runs inherits
	// that of exec, which must open no more than the profile exposes.
	mcpSecret, execSecret string
	rests                 rests
}

// Lease is for a process that is about to start. Close it when that ends.
func (b *Bridge) Lease(session Session) *Lease {
	l := &Lease{bridge: b, id: strings.ToLower(rand.Text()[:10]), session: session, mcpSecret: rand.Text(), execSecret: rand.Text()}
	b.leases.Store(l.id, l)
	return l
}

// Close ends both credentials.
func (l *Lease) Close() { l.bridge.leases.Delete(l.id) }

// Equip returns the launch with both doors added. The runtime asks nobody about our
// tools: the server decides what an agent may do with them.
func (l *Lease) Equip(launch agent.Launch) agent.Launch {
	url := l.bridge.config.URL + l.id
	ours := agent.MCPServer{Name: ServerName, URL: url, Headers: map[string]string{"Authorization": "Bearer " + l.mcpSecret}}
	for _, tool := range withMore(l.session.Tools()) {
		ours.Unasked = append(ours.Unasked, tool.Name)
	}
	launch.MCP = append(slices.Clip(launch.MCP), ours)
	launch.Env = append(slices.Clip(launch.Env), ExecVariable+"="+url+" "+l.execSecret)
	if self, err := os.Executable(); err == nil {
		launch.Bin = filepath.Dir(self)
	}
	return launch
}

// ServeHTTP finds the lease by its address, and the door by the secret.
func (b *Bridge) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	found, _ := b.leases.Load(path.Base(r.URL.Path))
	l, _ := found.(*Lease)
	has := func(secret string) bool {
		return subtle.ConstantTimeCompare([]byte(r.Header.Get("Authorization")), []byte("Bearer "+secret)) == 1
	}
	// A 401 would send runtimes looking for an OAuth server.
	switch {
	case r.Header.Get("Origin") != "" && r.Header.Get("Origin") != "http://"+r.Host:
		http.Error(w, "web pages cannot call an agent's tools", http.StatusForbidden)
	case l == nil:
		http.Error(w, "the agent process that this credential was made for has ended", http.StatusForbidden)
	case has(l.mcpSecret):
		l.serve(w, r, l.session.Tools())
	case has(l.execSecret):
		l.serve(w, r, slices.DeleteFunc(slices.Clone(l.session.Tools()), func(t Tool) bool { return !b.config.Exposed(t.Name) }))
	default:
		http.Error(w, "this is not the credential of the agent process at this address", http.StatusForbidden)
	}
}
