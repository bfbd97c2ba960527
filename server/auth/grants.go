package auth

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/agentteam/agentteam/api"
	"github.com/agentteam/agentteam/api/endpoint"
	"github.com/agentteam/agentteam/server/store"
	"github.com/agentteam/agentteam/session/remote"
)

// CheckOpener refuses who may not widen others' rights, even to what is their own.
func CheckOpener(actor Actor) error {
	switch {
	case actor.Kind != api.MemberPerson:
		return ErrAgent
	case actor.Service:
		return remote.Errorf(api.CodeForbidden, "A service token cannot open anything to others. Sign in as its owner.")
	}
	return nil
}

// Grantee finds whom a grant is for. It is nil for [api.Everyone].
func Grantee(v store.View, owner Actor, ref string) (*api.Ref, error) {
	if ref == api.Everyone {
		return nil, nil
	}
	person, err := v.Person(owner.Workspace, strings.TrimPrefix(ref, "@"))
	switch {
	case errors.Is(err, store.ErrNotFound):
		return nil, remote.Errorf(api.CodeNotFound, `The workspace has no member %.80q. "agentteam member list" shows who is in it.`, ref)
	case err == nil && person.ID == owner.ID:
		return nil, remote.Errorf(remote.CodeBadRequest, "It is yours already. Name another member.")
	}
	return &api.Ref{ID: person.ID, Name: person.Name}, err
}

// Revoke ends the grant that a member has on what g is about, or with "" all of them. It
// returns those that are left.
func Revoke(tx *store.Tx, owner Actor, g store.Grant, member string) (left api.Grants, err error) {
	if member != "" {
		if g.Member, err = Grantee(tx.View, owner, member); err != nil {
			return left, err
		}
	}
	if err := tx.DropGrant(g, member == ""); err != nil {
		return left, err
	}
	return listOf(tx.GrantsOn(g))
}

func listOf(grants []store.Grant, err error) (api.Grants, error) {
	list := api.Grants{Grants: make([]api.Grant, len(grants))}
	for i, g := range grants {
		list.Grants[i] = g.Grant
	}
	return list, err
}

// Grants lists what the actor has opened.
func (a *Authority) Grants(ctx context.Context, actor Actor) (api.Grants, error) {
	if actor.Kind != api.MemberPerson {
		return api.Grants{}, ErrAgent
	}
	return listOf(a.store.View(ctx).GrantsBy(actor.ID, actor.Workspace))
}

// OpenFolder gives a member a grant on a folder of one of the actor's machines.
func (a *Authority) OpenFolder(ctx context.Context, owner Actor, g store.Grant, member string) (api.Grant, error) {
	g.Folder = strings.ToLower(g.Folder)
	err := a.store.Update(ctx, owner.Workspace, func(tx *store.Tx) (err error) {
		if g.Member, err = Grantee(tx.View, owner, member); err != nil {
			return err
		}
		return tx.SaveGrant(g)
	})
	return g.Grant, err
}

// CloseFolder is [Revoke] for a folder. It ends the requests that ran under those grants.
func (a *Authority) CloseFolder(ctx context.Context, owner Actor, machine store.Machine, folder, member string) (left api.Grants, err error) {
	err = a.store.Update(ctx, owner.Workspace, func(tx *store.Tx) (err error) {
		left, err = Revoke(tx, owner, store.Grant{Grant: api.Grant{Machine: api.Ref{ID: machine.ID}, Folder: folder}}, member)
		return err
	})
	return left, err
}

// Visit returns the grant that lets a guest into a folder, for what needs that access.
func (a *Authority) Visit(ctx context.Context, user store.User, machine store.Machine, folder string, need api.Access) (store.Grant, error) {
	grants, err := a.OpenFolders(ctx, user, machine)
	i := slices.IndexFunc(grants, func(g store.Grant) bool { return g.Folder == strings.ToLower(folder) })
	switch {
	case err != nil:
		return store.Grant{}, err
	case i < 0:
		return store.Grant{}, remote.Errorf(api.CodeNotFound, `No folder %.80q is open to you there. "agentteam folders %s" lists those that are.`, folder, machine.Name)
	case need == api.AccessWrite && grants[i].Access != need:
		return store.Grant{}, remote.Errorf(endpoint.CodeReadOnly, "The folder %q is open to you only for reading. Ask its owner.", grants[i].Folder)
	}
	return grants[i], nil
}
