package client

import (
	"context"
	"net/http"

	"github.com/agentteam/agentteam/api"
)

// CreateWorkspace makes a workspace that the caller, an administrator, owns.
func (c *Client) CreateWorkspace(ctx context.Context, name string) (api.Workspace, error) {
	return post[api.Workspace](ctx, c, "/workspaces", api.Naming{Name: name})
}

// AcceptInvitation adds the caller to the workspace of a link.
func (c *Client) AcceptInvitation(ctx context.Context, secret string) (api.Workspace, error) {
	return post[api.Workspace](ctx, c, "/me/workspaces", api.LinkSecret{Secret: secret})
}

// People lists the workspace's members.
func (c *Client) People(ctx context.Context) ([]api.Person, error) {
	list, err := get[api.People](ctx, c, c.inWorkspace("members"))
	return list.Members, err
}

// SetRole makes a member an owner, or an owner a member.
func (c *Client) SetRole(ctx context.Context, member string, role api.Role) (api.Person, error) {
	return submit[api.Person](ctx, c, http.MethodPatch, c.inWorkspace("members", member), api.RoleChange{Role: role})
}

// HandOver makes a member an owner, and the caller a member.
func (c *Client) HandOver(ctx context.Context, to string) (api.Person, error) {
	return post[api.Person](ctx, c, c.inWorkspace("handover"), api.Handover{To: to})
}

// RemovePerson takes a member, who may be the caller, out of the workspace with all their rights in it.
func (c *Client) RemovePerson(ctx context.Context, member string) error {
	return c.remove(ctx, c.inWorkspace("members", member))
}

// InvitePerson makes a link with which one person can join the workspace.
func (c *Client) InvitePerson(ctx context.Context, invitation api.NewInvitation) (api.Invitation, error) {
	return post[api.Invitation](ctx, c, c.inWorkspace("invitations"), invitation)
}

// Invitations lists those that can still be used.
func (c *Client) Invitations(ctx context.Context) ([]api.Invitation, error) {
	list, err := get[api.Invitations](ctx, c, c.inWorkspace("invitations"))
	return list.Invitations, err
}

// RevokeInvitation ends an invitation.
func (c *Client) RevokeInvitation(ctx context.Context, id string) error {
	return c.remove(ctx, c.inWorkspace("invitations", id))
}

// InviteMachine makes a join string for one of the caller's own machines.
func (c *Client) InviteMachine(ctx context.Context, invite api.NewMachineInvite) (api.MachineInvite, error) {
	return post[api.MachineInvite](ctx, c, c.inWorkspace("machine-invites"), invite)
}

// RevokeMachineInvites ends the caller's join strings that have not been used.
func (c *Client) RevokeMachineInvites(ctx context.Context) error {
	return c.remove(ctx, c.inWorkspace("machine-invites"))
}

// RenameMachine gives one of the caller's machines another name.
func (c *Client) RenameMachine(ctx context.Context, machine, name string) (api.Machine, error) {
	return submit[api.Machine](ctx, c, http.MethodPatch, c.inWorkspace("machines", machine), api.Naming{Name: name})
}

// RevokeMachine ends the key of one of the caller's machines, and its links.
func (c *Client) RevokeMachine(ctx context.Context, machine string) error {
	return c.remove(ctx, c.inWorkspace("machines", machine, "key"))
}

// Audit gives a page of the audit trail, newest first. Cursor and limit may be zero.
func (c *Client) Audit(ctx context.Context, cursor string, limit int) (api.Audit, error) {
	return get[api.Audit](ctx, c, c.inWorkspace("audit")+queryOf("cursor", cursor, "limit", number(limit)))
}
