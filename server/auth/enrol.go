package auth

import (
	"context"
	"errors"
	"regexp"
	"time"

	"github.com/agentteam/agentteam/api"
	"github.com/agentteam/agentteam/server/store"
	"github.com/agentteam/agentteam/session/remote"
)

// A name is typed in MACHINE:FOLDER and stands in URLs, so it needs no quoting in either.
var validName = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9._-]{0,62}$`)

// CheckName refuses what cannot be the name of a machine, an agent or a channel.
func CheckName(what, name string) error {
	if !validName.MatchString(name) {
		return remote.Errorf(api.CodeBadName,
			`%.80q cannot name %s. Use up to 63 ASCII letters, digits, ".", "_" and "-", and start with a letter or digit.`, name, what)
	}
	return nil
}

const askAgain = `Make a new one with "agentteam machine invite", or on the server with "agentteam server invite".`

// Invite makes a token with which one machine can become the user's.
func (a *Authority) Invite(ctx context.Context, user store.User, workspaceRef string, lifetime time.Duration) (string, error) {
	workspace, err := a.Workspace(ctx, user, workspaceRef)
	if err != nil {
		return "", err
	}
	token, hash := newSecret(invitePrefix)
	return token, a.store.AddInvite(ctx, hash, workspace.ID, user.ID, time.Now().Add(lifetime))
}

// Enrol trades an invite for a machine and its key.
func (a *Authority) Enrol(ctx context.Context, invite, name string) (api.Enrolment, error) {
	if err := CheckName("a machine", name); err != nil {
		return api.Enrolment{}, err
	}
	key, keyHash := newSecret(keyPrefix)
	machine, err := a.store.Enrol(ctx, digestOf(invite).String(), name, keyHash)
	if err != nil {
		return api.Enrolment{}, explainEnrol(err, name)
	}
	owner, err := a.store.User(ctx, machine.OwnerID)
	if err != nil {
		return api.Enrolment{}, err
	}
	record := recordOf(ctx)
	record.By(Caller{User: owner})
	record.Scope, record.Workspace, record.Target = Private, machine.WorkspaceID, "machines/"+machine.Name
	workspace, err := a.store.WorkspaceOf(ctx, owner.ID, machine.WorkspaceID)
	return api.Enrolment{
		Machine:   api.Ref{ID: machine.ID, Name: machine.Name},
		Workspace: api.Ref(workspace),
		Owner:     api.Ref{ID: owner.ID, Name: owner.Name},
		Key:       key,
	}, err
}

func explainEnrol(err error, name string) error {
	switch {
	case errors.Is(err, store.ErrNotFound):
		return remote.Errorf(api.CodeInviteUnknown, "This server did not make that join string, or it was revoked. "+askAgain)
	case errors.Is(err, store.ErrInviteUsed):
		return remote.Errorf(api.CodeInviteUsed, "That join string was already used, and each enrols one machine. "+askAgain)
	case errors.Is(err, store.ErrInviteExpired):
		return remote.Errorf(api.CodeInviteExpired, "That join string has expired. "+askAgain)
	case errors.Is(err, store.ErrNameTaken):
		return remote.Errorf(api.CodeNameTaken, `The workspace already has a machine named %q. Choose another name or, if this computer takes its place, first run "agentteam machine revoke %[1]s". The join string is still good.`, name)
	}
	return err
}

// IssueKey makes a key for the user's machine of that name without an invite, and
// ends the key that it had. It is for a caller who holds the server's data.
func (a *Authority) IssueKey(ctx context.Context, user store.User, workspaceRef, name string) (string, error) {
	workspace, err := a.Workspace(ctx, user, workspaceRef)
	if err != nil {
		return "", err
	}
	key, hash := newSecret(keyPrefix)
	return key, a.store.PutMachine(ctx, workspace.ID, user.ID, name, hash)
}

// MachineByKey returns the machine that holds a key, or [store.ErrNotFound].
func (a *Authority) MachineByKey(ctx context.Context, key string) (store.Machine, error) {
	return a.store.MachineByKey(ctx, KeyHash(key))
}

// KeyHash is what the store knows a machine key by.
func KeyHash(key string) string { return digestOf(key).String() }
