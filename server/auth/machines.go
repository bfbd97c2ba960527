package auth

import (
	"cmp"
	"context"
	"time"

	"github.com/agentteam/agentteam/api"
	"github.com/agentteam/agentteam/server/store"
)

// MachineInviteLifetime is the default for a join string.
const MachineInviteLifetime = 24 * time.Hour

// InviteMachine makes a join string for one of the actor's own machines.
func (a *Authority) InviteMachine(ctx context.Context, actor Actor, in api.NewMachineInvite) (api.MachineInvite, error) {
	serverURL, err := a.PublicURL(ctx)
	if err = cmp.Or(actor.inPerson(), err); err != nil {
		return api.MachineInvite{}, err
	}
	lifetime := cmp.Or(time.Duration(in.ExpiresIn)*time.Second, MachineInviteLifetime)
	token, err := a.Invite(ctx, store.User{ID: actor.ID}, actor.Workspace, lifetime)
	return api.MachineInvite{Join: api.Join{URL: serverURL, Pin: a.Pin, Token: token}.String(), Expires: store.Now().Add(lifetime)}, err
}

// RevokeMachineInvites ends the actor's join strings that have not been used.
func (a *Authority) RevokeMachineInvites(ctx context.Context, actor Actor) error {
	if err := actor.inPerson(); err != nil {
		return err
	}
	return a.store.Update(ctx, actor.Workspace, func(tx *store.Tx) error { return tx.DropInvites(actor.ID) })
}

// ownMachine finds a machine of the actor's own. Nothing that they opened to others counts.
func (a *Authority) ownMachine(ctx context.Context, actor Actor, ref string) (store.Machine, error) {
	if err := actor.inPerson(); err != nil {
		return store.Machine{}, err
	}
	machine, err := a.store.Machine(ctx, actor.Workspace, searchable(ref))
	if err == nil && machine.OwnerID != actor.ID {
		err = store.ErrNotFound
	}
	return machine, ifMissing(err, noMachine(ref))
}

// RenameMachine gives one of the actor's machines another name.
func (a *Authority) RenameMachine(ctx context.Context, actor Actor, ref, name string) (store.Machine, error) {
	machine, err := a.ownMachine(ctx, actor, ref)
	if err = cmp.Or(err, CheckName("a machine", name)); err != nil {
		return machine, err
	}
	machine.Name = name
	Detail(ctx, name)
	err = a.store.Update(ctx, actor.Workspace, func(tx *store.Tx) error { return tx.RenameMachine(machine.ID, name) })
	return machine, ifTaken(err, "a machine", name)
}

// RevokeMachine ends the key of one of the actor's machines, and returns its ID.
func (a *Authority) RevokeMachine(ctx context.Context, actor Actor, ref string) (string, error) {
	machine, err := a.ownMachine(ctx, actor, ref)
	if err != nil {
		return "", err
	}
	return machine.ID, a.store.Revoke(ctx, machine.ID)
}
