package client

import (
	"context"
	"net/http"

	"github.com/agentteam/agentteam/api"
)

// Inbox lists all that waits for the caller.
func (c *Client) Inbox(ctx context.Context) (api.Inbox, error) {
	return get[api.Inbox](ctx, c, c.inWorkspace("inbox"))
}

// MarkRead records that the caller has read a conversation up to a Seq.
func (c *Client) MarkRead(ctx context.Context, conversation string, seq int64) (api.ReadMark, error) {
	return submit[api.ReadMark](ctx, c, http.MethodPut, c.inWorkspace("conversations", conversation, "read"), api.NewReadMark{Read: seq})
}

// Push gives the key for a browser to subscribe with, and whether the caller's login has.
func (c *Client) Push(ctx context.Context) (api.PushState, error) {
	return get[api.PushState](ctx, c, "/push")
}

// SubscribePush has notifications sent to a browser until the caller's login ends.
func (c *Client) SubscribePush(ctx context.Context, subscription api.PushSubscription) (api.PushState, error) {
	return submit[api.PushState](ctx, c, http.MethodPut, "/push/subscription", subscription)
}

// UnsubscribePush ends the subscription of the caller's login.
func (c *Client) UnsubscribePush(ctx context.Context) (api.PushState, error) {
	return act[api.PushState](ctx, c, http.MethodDelete, "/push/subscription")
}

// MachineActivity gives a machine's links and its recent requests. It asks nothing of the machine.
func (c *Client) MachineActivity(ctx context.Context, machine string) (api.MachineActivity, error) {
	return get[api.MachineActivity](ctx, c, c.inWorkspace("machines", machine, "activity"))
}
