package control

import (
	"context"
	"net/http"

	"github.com/agentteam/agentteam/daemon/uisession"
)

// Reconcile returns a good lease of a UI session, as the desktop app's host asks for it.
// An empty session, or one that has ended, gets a new one.
func (c *Client) Reconcile(ctx context.Context, session string) (lease uisession.Lease, err error) {
	err = c.call(ctx, http.MethodPost, sessionsRoute+"/reconcile", request{Session: session}, &lease)
	return lease, err
}

// Renew replaces a UI session's lease.
func (c *Client) Renew(ctx context.Context, session string) (lease uisession.Lease, err error) {
	err = c.call(ctx, http.MethodPost, sessionsRoute+"/renew", request{Session: session}, &lease)
	return lease, err
}

// URL is where the daemon listens.
func (c *Client) URL() string { return c.url }
