package auth

import (
	"cmp"
	"context"
	"time"

	"github.com/agentteam/agentteam/api"
	"github.com/agentteam/agentteam/server/store"
	"github.com/agentteam/agentteam/session/remote"
)

const (
	invitationLifetime = 7 * 24 * time.Hour
	maxInvitations     = 500
)

func describeInvitation(link store.Link) api.Invitation {
	return api.Invitation{ID: link.ID, Note: link.Note, Role: link.Role, By: link.User.Name, Expires: link.Expires}
}

// InvitePerson makes a link with which one person can join the actor's workspace.
func (a *Authority) InvitePerson(ctx context.Context, actor Actor, in api.NewInvitation) (api.Invitation, error) {
	serverURL, err := a.PublicURL(ctx)
	if err != nil {
		return api.Invitation{}, err
	}
	link := ownLink(store.User{ID: actor.ID, Name: actor.Name}, api.LinkToJoin, cmp.Or(time.Duration(in.ExpiresIn)*time.Second, invitationLifetime))
	link.Workspace.ID, link.Role, link.Note = actor.Workspace, cmp.Or(in.Role, api.RoleMember), in.Note
	invitation := describeInvitation(link)
	err = a.govern(ctx, actor, func(tx *store.Tx) error {
		open, err := tx.Invitations(actor.Workspace)
		if err != nil {
			return err
		}
		if len(open) >= maxInvitations {
			return remote.Errorf(remote.CodeTooLarge, "A workspace may have %d open invitations. Revoke one first.", maxInvitations)
		}
		Detail(ctx, link.ID+" as "+string(link.Role))
		issued, err := a.addLink(tx, serverURL, link)
		invitation.URL = issued.URL
		return err
	})
	return invitation, err
}

// Invitations lists those of the actor's workspace that can still be used.
func (a *Authority) Invitations(ctx context.Context, actor Actor) (api.Invitations, error) {
	v := a.store.View(ctx)
	if err := mustOwn(v, actor); err != nil {
		return api.Invitations{}, err
	}
	links, err := v.Invitations(actor.Workspace)
	list := api.Invitations{Invitations: make([]api.Invitation, len(links))}
	for i, link := range links {
		list.Invitations[i] = describeInvitation(link)
	}
	return list, err
}

// RevokeInvitation ends an invitation to the actor's workspace.
func (a *Authority) RevokeInvitation(ctx context.Context, actor Actor, id string) error {
	return a.govern(ctx, actor, func(tx *store.Tx) error {
		return ifMissing(tx.DropInvitation(id), remote.Errorf(api.CodeNotFound, `There is no open invitation %.80q. "agentteam member invitations" lists them.`, id))
	})
}

// AcceptInvitation adds the caller to the workspace of a link.
func (a *Authority) AcceptInvitation(ctx context.Context, caller Caller, secret string) (api.Workspace, error) {
	if err := caller.mayManageAccount(); err != nil {
		return api.Workspace{}, err
	}
	link, err := a.openLink(ctx, secret)
	if err == nil && link.Purpose != api.LinkToJoin {
		err = remote.Errorf(remote.CodeBadRequest, "That link is not an invitation. Open it to sign in.")
	}
	if err != nil {
		return api.Workspace{}, err
	}
	record := recordOf(ctx)
	record.Scope, record.Workspace, record.Target, record.Detail = OfWorkspace, link.Workspace.ID, "invitations/"+link.ID, string(link.Role)
	return api.Workspace{ID: link.Workspace.ID, Name: link.Workspace.Name, Role: link.Role}, a.store.Update(ctx, link.Workspace.ID, func(tx *store.Tx) error {
		if _, err := lockAccount(tx, caller); err != nil {
			return err
		}
		if _, err := spend(tx, link); err != nil {
			return err
		}
		return join(tx, link, caller.User.ID)
	})
}
