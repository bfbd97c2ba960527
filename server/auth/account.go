package auth

import (
	"context"
	"net/netip"
	"slices"

	"github.com/agentteam/agentteam/api"
	"github.com/agentteam/agentteam/server/store"
	"github.com/agentteam/agentteam/session/remote"
)

func describe(v store.View, userID string) (me api.Me, err error) {
	account, err := v.Account(userID)
	if err != nil {
		return me, err
	}
	me.User = api.User{ID: account.ID, Name: account.Name, Admin: account.Admin, HasPassword: account.PasswordHash != "", HasIdentity: account.HasIdentity}
	me.Workspaces, err = v.WorkspacesOf(userID)
	return me, err
}

// Me returns the caller, with the workspaces that their credential reaches.
func (a *Authority) Me(ctx context.Context, caller Caller) (api.Me, error) {
	if caller.Agent != nil {
		return api.Me{}, ErrAgent
	}
	me, err := describe(a.store.View(ctx), caller.User.ID)
	me.Workspaces = slices.DeleteFunc(me.Workspaces, func(w api.Workspace) bool { return caller.Reaches(w.ID) != nil })
	return me, err
}

// ChangePassword sets the caller's password, and ends their other logins.
func (a *Authority) ChangePassword(ctx context.Context, caller Caller, change api.PasswordChange, from netip.Addr) error {
	if err := caller.mayManageAccount(); err != nil {
		return err
	}
	before, err := a.store.View(ctx).Account(caller.User.ID)
	if err == nil && before.PasswordHash != "" {
		before, err = a.verify(ctx, before.Name, change.Current, from)
	}
	if err != nil {
		return err
	}
	hash, err := hashNewPassword(ctx, change.New)
	if err != nil {
		return err
	}
	return a.changeAccount(ctx, caller, func(tx *store.Tx, account store.Account) error {
		if account.PasswordHash != before.PasswordHash {
			return errWrongPassword
		}
		if err := tx.SetPassword(account.ID, hash); err != nil {
			return err
		}
		return tx.EndLogins(account.ID, caller.Credential)
	})
}

// Unbind takes the OIDC identity from the caller's account, and ends their other logins.
func (a *Authority) Unbind(ctx context.Context, caller Caller) error {
	return a.changeAccount(ctx, caller, func(tx *store.Tx, account store.Account) error {
		switch {
		case !account.HasIdentity:
			return remote.Errorf(api.CodeNotFound, "No OIDC identity is bound to your account.")
		case account.PasswordHash == "":
			return remote.Errorf(api.CodeForbidden, `You could not sign in without it. First set a password with "agentteam account password".`)
		}
		if err := tx.SetIdentity(account.ID, nil); err != nil {
			return err
		}
		return tx.EndLogins(account.ID, caller.Credential)
	})
}

// Reset takes away a user's password, identity, logins and open invitations, since any may be in
// the wrong hands, and makes a link that sets new ones. It is for a caller who holds the server's data.
func (a *Authority) Reset(ctx context.Context, user store.User, serverURL string) (link api.IssuedLink, err error) {
	err = a.store.Change(ctx, func(tx *store.Tx) error {
		_, err := tx.LockAccount(user.ID)
		if err == nil {
			err = tx.SetPassword(user.ID, "")
		}
		if err == nil {
			err = tx.SetIdentity(user.ID, nil)
		}
		if err == nil {
			err = tx.EndLogins(user.ID, "")
		}
		if err == nil {
			err = tx.DropAllInvitesBy(user.ID)
		}
		if err == nil {
			link, err = a.addLink(tx, serverURL, ownLink(user, api.LinkToReset, operatorLinkLifetime))
		}
		return err
	})
	return link, err
}
