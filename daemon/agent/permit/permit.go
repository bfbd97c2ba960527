// Package permit gives an agent's mode its meaning on runtimes that have no such modes,
// or other ones. Their drivers make the runtime ask about all that is not reading, and
// a [Gate] decides which of those questions reach a person.
package permit

import (
	"context"
	"slices"
	"strings"
	"sync"

	"github.com/agentteam/agentteam/api"
	"github.com/agentteam/agentteam/daemon/agent"
)

// Gate decides for one process. Its methods may wait for a person.
type Gate struct {
	host *agent.Host

	mu       sync.Mutex
	approved bool // a plan, in this turn
	granted  map[scope]bool
}

// A scope is what one "allow for the session" covers.
type scope struct{ kind, value string }

var folderEdits = scope{kind: "edits in the folder"}

// New returns a gate in the host's mode.
func New(host *agent.Host) *Gate {
	return &Gate{host: host, granted: map[scope]bool{folderEdits: host.Mode == api.ModeAcceptEdits}}
}

// BeginTurn ends the approval of the last turn's plan.
func (g *Gate) BeginTurn() {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.approved = false
}

// Planning reports whether the agent is in the mode plan, with none approved in this turn.
func (g *Gate) Planning() bool {
	g.mu.Lock()
	defer g.mu.Unlock()
	return g.host.Mode == api.ModePlan && !g.approved
}

// Edit decides on a change to the files at paths. A grant for the session covers the
// whole folder, and outside it only the same paths.
func (g *Gate) Edit(ctx context.Context, request api.AgentRequest, paths ...string) api.Decision {
	covers := folderEdits
	if len(paths) == 0 || slices.ContainsFunc(paths, g.outside) {
		covers = scope{"edit", strings.Join(paths, "\x00") + request.Input}
	}
	if g.Planning() {
		return agent.Planning
	}
	return g.ask(ctx, request, covers)
}

// Run decides on a command. The host remembers those that are granted for the session.
func (g *Gate) Run(ctx context.Context, request api.AgentRequest) api.Decision {
	request.Kind = api.RequestPermission
	return g.host.Ask(ctx, request)
}

// Use decides on any other tool. A grant for the session covers all calls of it.
func (g *Gate) Use(ctx context.Context, request api.AgentRequest) api.Decision {
	if g.host.Unasked(request.Tool, "mcp__%s__%s") {
		return api.Decision{Verdict: api.AllowOnce}
	}
	return g.ask(ctx, request, scope{"use", request.Tool})
}

// Plan has a person review a plan. Once one is approved, the turn goes on as in the mode ask.
func (g *Gate) Plan(ctx context.Context, plan string) api.Decision {
	decision := g.host.Ask(ctx, api.AgentRequest{Kind: api.RequestPlan, Plan: plan})
	g.mu.Lock()
	defer g.mu.Unlock()
	g.approved = g.approved || decision.Allowed()
	return decision
}

func (g *Gate) ask(ctx context.Context, request api.AgentRequest, covers scope) api.Decision {
	g.mu.Lock()
	granted := g.granted[covers]
	g.mu.Unlock()
	if granted {
		return api.Decision{Verdict: api.AllowOnce}
	}
	request.Kind = api.RequestPermission
	decision := g.host.Ask(ctx, request)
	if decision.Verdict == api.AllowSession {
		g.mu.Lock()
		defer g.mu.Unlock()
		g.granted[covers] = true
	}
	return decision
}

func (g *Gate) outside(path string) bool { return !g.host.Ordinary(path) }
