package client

import (
	"context"
	"net/http"
	"net/url"

	"github.com/agentteam/agentteam/api"
)

// Grants lists what the caller has opened to others.
func (c *Client) Grants(ctx context.Context) ([]api.Grant, error) {
	list, err := get[api.Grants](ctx, c, c.inWorkspace("grants"))
	return list.Grants, err
}

// OpenFolder lets a member, or [api.Everyone], read or write a folder.
func (c *Client) OpenFolder(ctx context.Context, machine, folder, member string, access api.Access) (api.Grant, error) {
	return submit[api.Grant](ctx, c, http.MethodPut, c.grant(member, "machines", machine, "folders", folder), api.FolderOpening{Access: access})
}

// CloseFolder ends a member's grant, that of [api.Everyone], or with "" all. It returns
// the folder's grants that are left.
func (c *Client) CloseFolder(ctx context.Context, machine, folder, member string) ([]api.Grant, error) {
	left, err := act[api.Grants](ctx, c, http.MethodDelete, c.grant(member, "machines", machine, "folders", folder))
	return left.Grants, err
}

// OpenAgent lets a member, or [api.Everyone], talk to an agent, or a member answer its requests too.
func (c *Client) OpenAgent(ctx context.Context, agent, member string, access api.Access) (api.Grant, error) {
	return submit[api.Grant](ctx, c, http.MethodPut, c.grant(member, "agents", agent), api.AgentOpening{Access: access})
}

// CloseAgent is [Client.CloseFolder] for an agent.
func (c *Client) CloseAgent(ctx context.Context, agent, member string) ([]api.Grant, error) {
	left, err := act[api.Grants](ctx, c, http.MethodDelete, c.grant(member, "agents", agent))
	return left.Grants, err
}

func (c *Client) grant(member string, resource ...string) string {
	route := c.inWorkspace(resource...) + "/grants"
	if member != "" {
		route += "/" + url.PathEscape(member)
	}
	return route
}
