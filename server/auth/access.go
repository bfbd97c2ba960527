package auth

import (
	"context"
	"errors"

	"github.com/agentteam/agentteam/api"
	"github.com/agentteam/agentteam/server/store"
	"github.com/agentteam/agentteam/session/remote"
)

type machineQuery struct{ userID, workspace, machine string }

// Workspace finds a workspace that the user is a member of.
func (a *Authority) Workspace(ctx context.Context, user store.User, ref string) (store.Workspace, error) {
	if user.ID == "" {
		return store.Workspace{}, ErrAgent
	}
	return a.workspaces.get([2]string{user.ID, ref}, func() (store.Workspace, error) {
		workspace, err := a.store.WorkspaceOf(ctx, user.ID, searchable(ref))
		return workspace, ifMissing(err, noWorkspace(ref))
	})
}

func noWorkspace(ref string) error {
	return remote.Errorf(api.CodeNotFound, `You are in no workspace %.80q. "agentteam workspace list" shows yours.`, ref)
}

func noMachine(ref string) error {
	return remote.Errorf(api.CodeNotFound, `You have no machine %.80q. "agentteam machines" lists yours.`, ref)
}

// Machines lists a user's machines in a workspace, and then those with a folder that is open to them.
func (a *Authority) Machines(ctx context.Context, user store.User, workspaceRef string) ([]store.Machine, error) {
	workspace, err := a.Workspace(ctx, user, workspaceRef)
	if err != nil {
		return nil, err
	}
	own, err := a.store.MachinesOf(ctx, user.ID, workspace.ID)
	if err != nil {
		return nil, err
	}
	open, err := a.store.View(ctx).MachinesOpenTo(user.ID, workspace.ID)
	return append(own, open...), err
}

// Machine finds one of the user's own machines. Owning the workspace gives no right on another.
func (a *Authority) Machine(ctx context.Context, user store.User, workspaceRef, machineRef string) (store.Machine, error) {
	machine, err := a.AnyMachine(ctx, user, workspaceRef, machineRef)
	if err == nil && machine.OwnerID != user.ID {
		return store.Machine{}, a.RefuseGuest(ctx, user, machine)
	}
	return machine, err
}

// AnyMachine finds a machine of one of the user's workspaces. Unless it is their own, the
// caller goes on with [Authority.Visit], [Authority.OpenFolders] or [Authority.RefuseGuest].
func (a *Authority) AnyMachine(ctx context.Context, user store.User, workspaceRef, machineRef string) (store.Machine, error) {
	return a.machines.get(machineQuery{user.ID, workspaceRef, machineRef}, func() (store.Machine, error) {
		workspace, err := a.Workspace(ctx, user, workspaceRef)
		if err != nil {
			return store.Machine{}, err
		}
		machine, err := a.store.Machine(ctx, workspace.ID, searchable(machineRef))
		if errors.Is(err, store.ErrNotFound) {
			return machine, noMachine(machineRef)
		}
		if err == nil && machine.OwnerID != user.ID {
			// Refusals go on to name it, and must read as those of a machine that is not there.
			machine.Name = machineRef
		}
		return machine, err
	})
}

// OpenFolders lists the grants that let a guest into a machine, those to write first.
// Without any, the machine does not exist for them.
func (a *Authority) OpenFolders(ctx context.Context, user store.User, machine store.Machine) ([]store.Grant, error) {
	grants, err := a.store.View(ctx).FoldersOpenTo(user.ID, machine.ID)
	if err == nil && len(grants) == 0 {
		err = noMachine(machine.Name)
	}
	return grants, err
}

// RefuseGuest returns the error for what only a machine's owner may do.
func (a *Authority) RefuseGuest(ctx context.Context, user store.User, machine store.Machine) error {
	if _, err := a.OpenFolders(ctx, user, machine); err != nil {
		return err
	}
	return remote.Errorf(api.CodeForbidden, "Only the owner of %s may do that. Ask them.", machine.Name)
}

// InTurn gives an agent the rights of whoever began a turn of its own: the one named, or
// with "" the one that it is in. It has nobody's if that may be either of two people's, or
// is a guest's and has ended or the agent has been closed to them. It leaves a person as they are.
func (a *Authority) InTurn(ctx context.Context, actor Actor, turnID string) (Actor, error) {
	if actor.Kind != api.MemberAgent {
		return actor, nil
	}
	v := a.store.View(ctx)
	turn, contested, err := v.CurrentTurn(actor.ID)
	if turnID != "" {
		contested = false
		if turn, err = v.Turn(turnID); errors.Is(err, store.ErrNotFound) || err == nil && turn.Agent.ID != actor.ID {
			return Actor{}, remote.Errorf(api.CodeForbidden, "%s names no turn of this agent.", api.TurnHeader)
		}
	}
	if errors.Is(err, store.ErrNotFound) {
		return actor, nil // Nobody has asked anything of it yet.
	} else if err != nil {
		return Actor{}, err
	}
	access, err := v.AgentAccess(turn.PersonID, store.Agent{Agent: api.Agent{ID: actor.ID, Machine: api.Ref{ID: turn.MachineID}, Owner: api.Ref{ID: turn.OwnerID}}})
	// Otherwise whoever has the agent's machine could act for a guest ever after.
	lapsed := turn.Status.Ended() && access != api.AccessOwner
	if actor.Person, actor.Turn, actor.Chain = turn.PersonID, turn.ID, turn.Chain; contested || lapsed || access == "" {
		actor.Person = ""
	}
	return actor, err
}

// searchable turns what can be no name or ID into a text that matches nothing. A
// URL may hold any bytes, and some databases fail on those that are not text.
func searchable(ref string) string {
	if !validName.MatchString(ref) {
		return ""
	}
	return ref
}
