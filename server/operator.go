package server

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/agentteam/agentteam/api"
	"github.com/agentteam/agentteam/server/auth"
	"github.com/agentteam/agentteam/server/store"
)

// audit records what was done with the data in hand, for the administrators and for the
// person whom it concerns.
func (d *Data) audit(ctx context.Context, err error, operation string, subject store.User, detail string) error {
	if err != nil {
		return err
	}
	d.auth.Audit(ctx, auth.Record{Scope: auth.OfServer, Subject: subject.ID, AuditEntry: api.AuditEntry{
		Actor: &api.Member{Kind: api.MemberServer, Name: "operator"}, Operation: operation, Detail: detail, Outcome: api.AuditOK,
	}})
	return d.auth.FlushAudit(ctx)
}

// Token makes an API token of the first user.
func (d *Data) Token(ctx context.Context, kind store.TokenKind) (string, error) {
	user, err := d.store.FirstUser(ctx)
	if err != nil {
		return "", err
	}
	token, err := d.auth.IssueToken(ctx, user, kind)
	return token, d.audit(ctx, err, "create-token", user, string(kind)+" for "+user.Name)
}

// MachineKey makes a key for the first user's machine of that name, in place of any that it had.
func (d *Data) MachineKey(ctx context.Context, name string) (string, error) {
	user, err := d.store.FirstUser(ctx)
	if err != nil {
		return "", err
	}
	return d.auth.IssueKey(ctx, user, api.DefaultWorkspace, name)
}

// Invite is [Data.InviteTo] the default workspace.
func (d *Data) Invite(ctx context.Context, userName, serverURL string, lifetime time.Duration) (api.Join, error) {
	return d.InviteTo(ctx, api.DefaultWorkspace, userName, serverURL, lifetime)
}

// InviteTo makes a join string for one machine. An empty user is the first user, and
// an empty URL the one with which the server last started.
func (d *Data) InviteTo(ctx context.Context, workspace, userName, serverURL string, lifetime time.Duration) (api.Join, error) {
	user, err := d.user(ctx, userName)
	if err != nil {
		return api.Join{}, err
	}
	if serverURL == "" {
		if serverURL, err = d.URL(ctx); err != nil {
			return api.Join{}, err
		}
	}
	public, err := parsePublicURL(serverURL)
	if err != nil {
		return api.Join{}, err
	}
	token, err := d.auth.Invite(ctx, user, workspace, lifetime)
	return api.Join{URL: public.String(), Pin: d.Pin().String(), Token: token}, d.audit(ctx, err, "invite-machine", user, user.Name)
}

// Revoke ends the key of anyone's machine. A running server drops its links within a second.
func (d *Data) Revoke(ctx context.Context, workspaceRef, machineRef string) error {
	workspace, err := d.store.View(ctx).WorkspaceID(workspaceRef)
	var machine store.Machine
	if err == nil {
		machine, err = d.store.Machine(ctx, workspace, machineRef)
	}
	if errors.Is(err, store.ErrNotFound) {
		return fmt.Errorf(`there is no machine %q in the workspace %q: "agentteam machines" lists the names`, machineRef, workspaceRef)
	} else if err != nil {
		return err
	}
	return d.audit(ctx, d.store.Revoke(ctx, machine.ID), "revoke-machine", store.User{ID: machine.OwnerID}, machine.Name)
}

// ResetPassword takes away a user's password, OIDC identity and logins, and makes the link
// with which they set new ones. An empty user is the first user.
func (d *Data) ResetPassword(ctx context.Context, userName string) (store.User, api.IssuedLink, error) {
	user, userErr := d.user(ctx, userName)
	serverURL, err := d.URL(ctx)
	if errors.Is(err, ErrNoURL) {
		err = errors.New("no server has run with this data yet: start it, and it prints a link for the first password")
	}
	if err = cmp.Or(userErr, err); err != nil {
		return user, api.IssuedLink{}, err
	}
	link, err := d.auth.Reset(ctx, user, serverURL)
	return user, link, d.audit(ctx, err, "reset-password", user, user.Name)
}

// SetUpLink makes the link with which the first user gets a way to sign in, in place of any
// earlier one. It returns "" if they have one.
func (d *Data) SetUpLink(ctx context.Context, serverURL string) (string, error) {
	if done, err := d.store.View(ctx).SetUp(); done || err != nil {
		return "", err
	}
	return d.link(ctx, api.LinkToSetUp, serverURL)
}

// SignInLink makes a link that signs the first user in at a URL of the server.
func (d *Data) SignInLink(ctx context.Context, serverURL string) (string, error) {
	return d.link(ctx, api.LinkToSignIn, serverURL)
}

func (d *Data) link(ctx context.Context, purpose api.LinkPurpose, serverURL string) (string, error) {
	user, err := d.store.FirstUser(ctx)
	if err != nil {
		return "", err
	}
	link, err := d.auth.IssueLink(ctx, user, purpose, serverURL)
	return link.URL, err
}

func (d *Data) user(ctx context.Context, name string) (store.User, error) {
	first, err := d.store.FirstUser(ctx)
	if err != nil || name == "" {
		return first, err
	}
	user, err := d.store.User(ctx, name)
	if errors.Is(err, store.ErrNotFound) {
		err = fmt.Errorf(`there is no user %q: the first user is %s, and "agentteam member list" shows the others`, name, first.Name)
	}
	return user, err
}
