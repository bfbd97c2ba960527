package auth

import (
	"context"
	"errors"

	"github.com/agentteam/agentteam/api"
	"github.com/agentteam/agentteam/server/store"
	"github.com/agentteam/agentteam/session/remote"
)

// Place tells the holder of a machine key which machine it is, and whose.
func (a *Authority) Place(ctx context.Context, key string) (api.Place, error) {
	machine, err := a.MachineByKey(ctx, key)
	if errors.Is(err, store.ErrNotFound) {
		if _, err = a.store.RevokedByKey(ctx, digestOf(key).String()); err == nil {
			err = remote.Errorf(api.CodeMachineRevoked, "This machine was revoked. Join again.")
		} else if errors.Is(err, store.ErrNotFound) {
			err = remote.Errorf(api.CodeMachineKeyUnknown, "No machine has this key: it was replaced, is from another server, or is newer than this server's data.")
		}
	}
	if err != nil {
		return api.Place{}, err
	}
	owner, err := a.store.User(ctx, machine.OwnerID)
	if err != nil {
		return api.Place{}, err
	}
	workspace, err := a.store.WorkspaceOf(ctx, owner.ID, machine.WorkspaceID)
	return api.Place{
		Machine:   api.Ref{ID: machine.ID, Name: machine.Name},
		Workspace: api.Ref{ID: workspace.ID, Name: workspace.Name},
		Owner:     api.Ref{ID: owner.ID, Name: owner.Name},
	}, err
}
