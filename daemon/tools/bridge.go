package tools

import (
	"context"
	"crypto/rand"
	"crypto/subtle"
	"errors"
	"log/slog"
	"net/http"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/agentteam/agentteam/daemon/agent"
)

const (
	// Prefix is the bridge's place on the daemon's loopback port.
	Prefix = "/api/internal/tools/"
	// ServerName is what runtimes put before the names of our tools.
	ServerName = "agentteam"
)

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
	// Exposed reports whether the profile lets `agentteam exec` run a tool.
	Exposed func(tool string) bool
	Version string
	Logger  *slog.Logger
}

// Bridge is the handler for all below [Prefix].
type Bridge struct {
	config Config
	base   atomic.Pointer[string]
	leases sync.Map // by ID
}

// NewBridge starts nothing.
func NewBridge(config Config) *Bridge { return &Bridge{config: config} }

// At says where the bridge is served, as http://127.0.0.1:PORT. It comes before the
// first [Bridge.Lease].
func (b *Bridge) At(url string) { b.base.Store(&url) }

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

// Equip returns the launch with both doors added, if the bridge is served.
func (l *Lease) Equip(launch agent.Launch) agent.Launch {
	base := l.bridge.base.Load()
	if base == nil {
		return launch
	}
	url := *base + Prefix + l.id
	ours := agent.MCPServer{Name: ServerName, URL: url, Headers: map[string]string{"Authorization": "Bearer " + l.mcpSecret}}
	launch.MCP = append(slices.Clip(launch.MCP), ours)
	launch.Env = append(slices.Clip(launch.Env), ExecVariable+"="+url+" "+l.execSecret)
	return launch
}

// ServeHTTP finds the lease by its address, and the door by the secret.
func (b *Bridge) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	found, _ := b.leases.Load(strings.TrimPrefix(r.URL.Path, Prefix))
	l, _ := found.(*Lease)
	has := func(secret string) bool {
		return subtle.ConstantTimeCompare([]byte(r.Header.Get("Authorization")), []byte("Bearer "+secret)) == 1
	}
	// A 401 would send runtimes looking for an OAuth server.
	switch {
	case r.Header.Get("Origin") != "":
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
