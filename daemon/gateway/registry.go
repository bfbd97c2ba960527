package gateway

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"net/http"
	"slices"
	"sync"
	"time"

	"github.com/agentteam/agentteam/api"
	"github.com/agentteam/agentteam/daemon/profile"
	"github.com/agentteam/agentteam/daemon/userauth"
)

// The values of a [Target]'s Kind, Computer and State.
const (
	kindUser    = "user"
	kindMachine = "machine"

	computerBound      = "bound"
	computerNone       = "none"
	computerElsewhere  = "elsewhere"
	computerUnverified = "unverified"

	stateReady       = "ready"
	stateSignIn      = "sign_in_required"
	stateUnreachable = "unreachable"
	stateQuarantined = "quarantined"
)

var states = map[userauth.Standing]string{userauth.Ready: stateReady, userauth.Unreachable: stateUnreachable, userauth.Rejected: stateSignIn}

// askLimit keeps a server that is down from holding up a window that could do without it.
const askLimit = 4 * time.Second

// target is an entry of the registry, the one place from which a server's address comes.
type target struct {
	Target
	// account is nil for a machine. Its key is never used for a renderer's request:
	// it stands for a computer, and must not become its owner's rights.
	account *userauth.Account
	// entries are the profile's that are, or may turn out to be, in this workspace.
	entries    []profile.Server
	quarantine error
	// covered is a machine that a user's target stands for as well.
	covered bool
}

func idOf(parts ...string) string {
	digest := sha256.Sum256(fmt.Appendf(nil, "%q", parts))
	return fmt.Sprintf("%x", digest[:12])
}

// reconcile rebuilds the registry from the logins and the profile, and takes from
// each window a target that has gone or is closed.
func (g *Gateway) reconcile() {
	g.mu.Lock()
	defer g.mu.Unlock()
	entries := g.config.Profile.Current().Servers
	var targets []target
	for _, account := range g.logins.Accounts() {
		for _, workspace := range account.Workspaces() {
			targets = append(targets, g.userTarget(account, workspace, entries))
		}
	}
	for _, entry := range entries {
		machine := g.machineTarget(entry)
		machine.covered = slices.ContainsFunc(targets, func(t target) bool { return t.Server == entry.Name })
		targets = append(targets, machine)
	}
	for i := range targets {
		if targets[i].quarantine != nil {
			targets[i].State = stateQuarantined
		}
	}
	g.targets = targets
	for _, w := range g.windows {
		if t, ok := g.find(w.targetID); !ok || t.quarantine != nil {
			w.switchTo("")
		}
	}
	g.announce()
}

// userTarget needs mu.
func (g *Gateway) userTarget(account *userauth.Account, workspace api.Ref, entries []profile.Server) target {
	t := target{account: account, quarantine: g.quarantineOf(account.Server)}
	t.Target = Target{
		ID: idOf(kindUser, account.URL, account.Pin.String(), account.User.ID, workspace.ID), Kind: kindUser, ServerURL: account.URL, User: account.User.Name, UserID: account.User.ID,
		WorkspaceID: workspace.ID, WorkspaceName: workspace.Name, Computer: computerNone, State: states[account.Standing()],
	}
	for _, entry := range entries {
		if entry.Pin != account.Pin || entry.WorkspaceID != workspace.ID && entry.WorkspaceID != "" {
			continue
		}
		t.entries = append(t.entries, entry)
		machine := g.machineTarget(entry)
		switch place, confirmed := g.places[entry.Key]; {
		case confirmed && (place.Workspace.ID != workspace.ID || place.Owner.ID != account.User.ID):
			t.Computer = computerElsewhere
		case machine.WorkspaceID == workspace.ID:
			t.Server, t.Agents = machine.Server, machine.Agents
			t.MachineID, t.MachineName, t.Computer = machine.MachineID, machine.MachineName, machine.Computer
			return t
		default:
			t.Computer = computerUnverified
		}
	}
	return t
}

// quarantineOf closes a server if any of its entries is in quarantine, since a
// request may name any workspace.
func (g *Gateway) quarantineOf(server userauth.Server) error {
	for _, entry := range g.config.Profile.Current().Servers {
		if entry.Pin != server.Pin && entry.URL != server.URL {
			continue
		}
		if err := g.quarantined(entry); err != nil {
			return err
		}
	}
	return nil
}

func (g *Gateway) quarantined(entry profile.Server) error {
	if err := g.config.Profile.Quarantined(entry.Name); err != nil {
		return api.NewProblem(http.StatusConflict, CodeServerQuarantined, err.Error())
	}
	return nil
}

// machineTarget needs mu.
func (g *Gateway) machineTarget(entry profile.Server) target {
	t := target{entries: []profile.Server{entry}, quarantine: g.quarantined(entry)}
	t.Target = Target{
		ID: idOf(kindMachine, entry.Name, entry.URL, entry.Pin.String(), entry.MachineID), Kind: kindMachine, ServerURL: entry.URL,
		WorkspaceID: entry.WorkspaceID, MachineID: entry.MachineID, MachineName: entry.Machine, Computer: computerUnverified, State: stateSignIn,
		Server: entry.Name, Agents: entry.Agents,
	}
	if place, confirmed := g.places[entry.Key]; confirmed {
		t.WorkspaceID, t.WorkspaceName = place.Workspace.ID, place.Workspace.Name
		t.MachineID, t.MachineName, t.Computer = place.Machine.ID, place.Machine.Name, computerBound
	}
	return t
}

// find needs mu.
func (g *Gateway) find(id string) (target, bool) {
	if i := slices.IndexFunc(g.targets, func(t target) bool { return t.ID == id }); i >= 0 {
		return g.targets[i], true
	}
	return target{}, false
}

func (g *Gateway) lookUp(id string) (target, bool) {
	g.mu.Lock()
	defer g.mu.Unlock()
	return g.find(id)
}

func (g *Gateway) list(wanted func(target) bool) []Target {
	g.mu.Lock()
	defer g.mu.Unlock()
	listed := []Target{}
	for _, t := range g.targets {
		if wanted(t) {
			listed = append(listed, t.Target)
		}
	}
	return listed
}

// available asks no server, so it answers at once.
func (g *Gateway) available(context.Context, *struct{}) (AvailableServers, error) {
	var list AvailableServers
	if err := cmp.Or(g.logins.Load(), g.logins.Damage()); err != nil {
		list.Problem = err.Error()
	}
	list.Targets = g.list(func(t target) bool { return !t.covered })
	return list, nil
}

// workspaces asks each server first. What a failure means is in the targets' states.
func (g *Gateway) workspaces(ctx context.Context, _ *struct{}) (AvailableServers, error) {
	ctx, cancel := context.WithTimeout(ctx, askLimit)
	defer cancel()
	_ = g.logins.Load() // available reports it
	var asking sync.WaitGroup
	for _, account := range g.logins.Accounts() {
		if g.quarantineOf(account.Server) == nil {
			asking.Go(func() { _ = account.Update(ctx) })
		}
	}
	asking.Wait()
	list, err := g.available(ctx, nil)
	list.Targets = slices.DeleteFunc(list.Targets, func(t Target) bool { return t.Kind != kindUser })
	return list, err
}
