// Package enrol gives a machine its place on a server, and follows the server to
// a new address. Each step talks to the server first and saves only what held.
package enrol

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"regexp"
	"strings"
	"time"

	"github.com/agentteam/agentteam/api"
	"github.com/agentteam/agentteam/api/client"
	"github.com/agentteam/agentteam/daemon/control"
	"github.com/agentteam/agentteam/daemon/profile"
	"github.com/agentteam/agentteam/quictransport"
)

const timeout = 20 * time.Second

// Invited returns the server that a join string names, and its one-time token.
func Invited(join, caFile string) (server profile.Server, token string, err error) {
	invite, err := api.ParseJoin(join)
	if err != nil {
		return server, "", err
	}
	server = profile.Server{URL: invite.URL, CAFile: caFile}
	server.Pin, err = quictransport.ParsePin(invite.Pin)
	return server, invite.Token, err
}

// Joined is the outcome of [Join].
type Joined struct {
	control.Applied
	Machine, Workspace, Owner string
}

// Join spends a token on a machine named server.Machine, and saves its key.
func Join(ctx context.Context, home string, server profile.Server, token string) (Joined, error) {
	// The token works once, so find what could go wrong here before using it.
	saved, err := profile.Load(home)
	if err != nil {
		return Joined{}, err
	}
	if err := saved.CanJoin(server); err != nil {
		return Joined{}, err
	}
	if err := control.Ready(ctx, home); err != nil {
		return Joined{}, err
	}
	enrolled, err := Spend(ctx, &server, token)
	if err != nil {
		return Joined{}, err
	}
	applied, err := control.Apply(context.WithoutCancel(ctx), home, profile.Change{Join: &server})
	if err != nil {
		return Joined{}, fmt.Errorf("the server took the invite, but its key was not saved, so run \"agentteam machine revoke %s\" where you are signed in, and join with a new invite: %w", server.Machine, err)
	}
	return Joined{applied, enrolled.Machine.Name, enrolled.Workspace.Name, enrolled.Owner.Name}, nil
}

// Spend trades a token for a machine named server.Machine, and puts its key and its IDs
// into server. It saves nothing.
func Spend(ctx context.Context, server *profile.Server, token string) (api.Enrolment, error) {
	dialer, err := server.Dialer(quictransport.Auto)
	if err != nil {
		return api.Enrolment{}, err
	}
	// This teaches the dialer whether the path loses large packets. Any failure but
	// silence may concern only links, so the call itself gets its turn.
	if err := reach(ctx, dialer, tcpCarriers); err != nil && quictransport.Explain(err).Cause == quictransport.CauseTimeout {
		return api.Enrolment{}, err
	}
	transport := dialer.HTTPTransport()
	defer transport.CloseIdleConnections()
	calling, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	enrolled, err := client.New(server.URL, "", quictransport.Explaining{Transport: transport}).Enrol(calling, token, server.Machine)
	if err != nil {
		return api.Enrolment{}, err
	}
	server.Machine, server.Key = enrolled.Machine.Name, enrolled.Key
	server.MachineID, server.WorkspaceID = enrolled.Machine.ID, enrolled.Workspace.ID
	return enrolled, nil
}

// Place asks a server which machine its entry's key stands for.
func Place(ctx context.Context, server profile.Server) (api.Place, error) {
	dialer, err := server.Dialer(quictransport.Auto)
	if err != nil {
		return api.Place{}, err
	}
	transport := dialer.HTTPTransport()
	defer transport.CloseIdleConnections()
	return client.New(server.URL, server.Key, quictransport.Explaining{Transport: transport}).Place(ctx)
}

var notInName = regexp.MustCompile(`[^a-z0-9_]+`)

// DefaultName is this computer's host name, as far as a machine's name can hold it.
func DefaultName() string {
	host, _ := os.Hostname() // Without one, the name is the fallback.
	host, _, _ = strings.Cut(strings.ToLower(host), ".")
	host = notInName.ReplaceAllString(host, "-")
	return cmp.Or(strings.Trim(host[:min(len(host), 60)], "-_"), "computer")
}
