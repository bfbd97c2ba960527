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
	workspace, err := a.store.WorkspaceOf(ctx, user.ID, searchable(ref))
	if errors.Is(err, store.ErrNotFound) {
		err = noWorkspace(ref)
	}
	return workspace, err
}

func noWorkspace(ref string) error {
	return remote.Errorf(api.CodeNotFound, "You are in no workspace %.80q. A new server has one, named %q.", ref, api.DefaultWorkspace)
}

// Machines lists the machines that a user may reach in a workspace.
func (a *Authority) Machines(ctx context.Context, user store.User, workspaceRef string) ([]store.Machine, error) {
	workspace, err := a.Workspace(ctx, user, workspaceRef)
	if err != nil {
		return nil, err
	}
	return a.store.MachinesOf(ctx, user.ID, workspace.ID)
}

// Machine finds a machine that the user may reach. A machine is its owner's
// alone: to everyone else, the workspace's owner included, it does not exist.
func (a *Authority) Machine(ctx context.Context, user store.User, workspaceRef, machineRef string) (store.Machine, error) {
	return a.machines.get(machineQuery{user.ID, workspaceRef, machineRef}, func() (store.Machine, error) {
		workspace, err := a.Workspace(ctx, user, workspaceRef)
		if err != nil {
			return store.Machine{}, err
		}
		machine, err := a.store.Machine(ctx, workspace.ID, searchable(machineRef))
		if errors.Is(err, store.ErrNotFound) || err == nil && machine.OwnerID != user.ID {
			return store.Machine{}, remote.Errorf(api.CodeNotFound, `You have no machine %.80q. "agentteam machines" lists yours.`, machineRef)
		}
		return machine, err
	})
}

// searchable turns what can be no name or ID into a text that matches nothing. A
// URL may hold any bytes, and some databases fail on those that are not text.
func searchable(ref string) string {
	if !validName.MatchString(ref) {
		return ""
	}
	return ref
}
