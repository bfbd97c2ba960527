package auth

import (
	"cmp"
	"context"
	"errors"
	"strings"

	"github.com/agentteam/agentteam/api"
	"github.com/agentteam/agentteam/server/store"
	"github.com/agentteam/agentteam/session/remote"
)

// workspaceIDPrefix starts no workspace's name, so a name and an ID never mean different ones.
const workspaceIDPrefix = "w_"

var (
	errNotOwner  = remote.Errorf(api.CodeForbidden, `Only an owner of the workspace may do that. "agentteam member list" shows who they are.`)
	errLastOwner = remote.Errorf(api.CodeLastOwner, `A workspace needs an owner. First give it to someone with "agentteam workspace handover".`)
)

// CreateWorkspace makes a workspace that the caller owns. Only an administrator may,
// because an owner can invite anyone to the server.
func (a *Authority) CreateWorkspace(ctx context.Context, caller Caller, name string) (api.Workspace, error) {
	workspace := api.Workspace{Name: name, Role: api.RoleOwner}
	Detail(ctx, name)
	err := a.changeAccount(ctx, caller, func(tx *store.Tx, account store.Account) (err error) {
		switch {
		case !account.Admin:
			return remote.Errorf(api.CodeForbidden, "Only the server's administrator makes workspaces. Ask them to make one and hand it over.")
		case strings.HasPrefix(strings.ToLower(name), workspaceIDPrefix):
			return remote.Errorf(api.CodeBadName, "Only a workspace's ID starts with %q. Choose another name.", workspaceIDPrefix)
		}
		if err = CheckName("a workspace", name); err == nil {
			workspace.ID, err = tx.AddWorkspace(name, account.ID)
		}
		return ifTaken(err, "a workspace", name)
	})
	return workspace, err
}

// People lists the members of the actor's workspace.
func (a *Authority) People(ctx context.Context, actor Actor) (api.People, error) {
	if actor.Kind != api.MemberPerson {
		return api.People{}, ErrAgent
	}
	people, err := a.store.View(ctx).People(actor.Workspace)
	return api.People{Members: people}, err
}

// inPerson refuses programs and agents.
func (actor Actor) inPerson() error {
	switch {
	case actor.Kind != api.MemberPerson:
		return ErrAgent
	case actor.Service:
		return errService
	}
	return nil
}

func mustOwn(v store.View, actor Actor) error {
	if err := actor.inPerson(); err != nil {
		return err
	}
	self, err := v.Membership(actor.Workspace, actor.ID)
	if err == nil && self.Role != api.RoleOwner {
		err = errNotOwner
	}
	return ifMissing(err, errNotOwner)
}

// govern runs an owner's change to their workspace, unless it would leave no owner.
func (a *Authority) govern(ctx context.Context, actor Actor, work func(*store.Tx) error) error {
	return a.store.Update(ctx, actor.Workspace, func(tx *store.Tx) error {
		if err := mustOwn(tx.View, actor); err != nil {
			return err
		}
		if err := work(tx); err != nil {
			return err
		}
		return mustHaveOwner(tx)
	})
}

func mustHaveOwner(tx *store.Tx) error {
	owned, err := tx.HasOwner()
	if err == nil && !owned {
		err = errLastOwner
	}
	return err
}

func memberOf(v store.View, actor Actor, ref string) (api.Person, error) {
	person, err := v.Membership(actor.Workspace, strings.TrimPrefix(ref, "@"))
	return person, ifMissing(err, remote.Errorf(api.CodeNotFound, `The workspace has no member %.80q. "agentteam member list" shows them.`, ref))
}

func setRole(ctx context.Context, tx *store.Tx, actor Actor, ref string, role api.Role) (api.Person, error) {
	person, err := memberOf(tx.View, actor, ref)
	if err != nil {
		return person, err
	}
	person.Role, recordOf(ctx).Subject = role, person.ID
	Detail(ctx, person.Name+" as "+string(role))
	return person, tx.SetRole(person.ID, role)
}

// SetRole makes a member an owner, or an owner a member.
func (a *Authority) SetRole(ctx context.Context, actor Actor, ref string, role api.Role) (person api.Person, err error) {
	err = a.govern(ctx, actor, func(tx *store.Tx) error {
		person, err = setRole(ctx, tx, actor, ref, role)
		return err
	})
	return person, err
}

// HandOver makes a member an owner, and the actor a member.
func (a *Authority) HandOver(ctx context.Context, actor Actor, ref string) (person api.Person, err error) {
	err = a.govern(ctx, actor, func(tx *store.Tx) error {
		if person, err = setRole(ctx, tx, actor, ref, api.RoleOwner); err != nil {
			return err
		}
		if person.ID == actor.ID {
			return remote.Errorf(remote.CodeBadRequest, "The workspace is yours already. Name another member.")
		}
		return tx.SetRole(actor.ID, api.RoleMember)
	})
	return person, err
}

// RemoveMember takes someone out of the workspace of tx, if the actor owns it or is that
// person. They are signed out everywhere, unless they left by themselves and have
// another workspace to go on in.
func RemoveMember(ctx context.Context, tx *store.Tx, actor Actor, ref string) (api.Person, error) {
	person, err := memberOf(tx.View, actor, ref)
	leaving := err == nil && person.ID == actor.ID
	if leaving {
		err = actor.inPerson()
	} else {
		err = cmp.Or(mustOwn(tx.View, actor), err)
	}
	if err != nil {
		return person, err
	}
	Detail(ctx, person.Name)
	if _, err := tx.LockAccount(person.ID); err != nil {
		return person, err
	}
	if err := tx.RemoveMember(person.ID); err != nil {
		return person, err
	}
	others, err := tx.WorkspacesOf(person.ID)
	if err == nil && (!leaving || len(others) == 0) {
		err = tx.EndLogins(person.ID, "")
	}
	if err != nil {
		return person, err
	}
	return person, mustHaveOwner(tx)
}

// join adds a person by an invitation, which is not for changing a member's role.
func join(tx *store.Tx, link store.Link, userID string) error {
	_, err := tx.Membership(link.Workspace.ID, userID)
	if errors.Is(err, store.ErrNotFound) {
		return tx.SetRole(userID, link.Role)
	}
	return cmp.Or(err, remote.Errorf(api.CodeTooLate, "You are in the workspace %q already. The link is still good for someone else.", link.Workspace.Name))
}
