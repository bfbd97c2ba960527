package auth

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/agentteam/agentteam/api"
	"github.com/agentteam/agentteam/server/store"
	"github.com/agentteam/agentteam/session/remote"
)

const maxTokens = 100

var (
	errUnknownToken = remote.Errorf(api.CodeUnauthenticated,
		`The server does not know this API token: it may have expired or been revoked. Make one with "agentteam api-token create", or on the server with "agentteam server token".`)
	errNeedsLogin = remote.Errorf(api.CodeForbidden, `This token cannot manage an account. Sign in with "agentteam login".`)
	errService    = remote.Errorf(api.CodeForbidden, "A service token cannot change who or what belongs to a workspace. Sign in, or use a personal token.")
)

func (a *Authority) authenticateToken(ctx context.Context, sum digest) (Caller, error) {
	token, err := a.store.View(ctx).Token(sum.String())
	return Caller{User: token.User, Service: token.Kind == store.ServiceToken, Credential: token.ID, only: token.Workspace, ends: token.Expires}, ifMissing(err, errUnknownToken)
}

// Reaches refuses a workspace other than the one that the caller's token was made for.
func (c Caller) Reaches(workspaceRef string) error {
	if c.only.ID == "" || workspaceRef == c.only.ID || strings.EqualFold(workspaceRef, c.only.Name) {
		return nil
	}
	return remote.Errorf(api.CodeNotFound, "This token reaches only the workspace %q. Name that one, or use another token.", c.only.Name)
}

// mayManageAccount keeps a token that was made for one workspace, or for a program,
// from growing into a login or outliving its own revocation in another token.
func (c Caller) mayManageAccount() error {
	switch {
	case c.Agent != nil:
		return ErrAgent
	case c.Service || c.only.ID != "":
		return errNeedsLogin
	}
	return nil
}

// lockAccount is how a change to the caller's account starts. It waits for a revocation
// that is under way, so nothing that the caller makes can slip past one.
func lockAccount(tx *store.Tx, caller Caller) (store.Account, error) {
	if err := caller.mayManageAccount(); err != nil {
		return store.Account{}, err
	}
	account, err := tx.LockAccount(caller.User.ID)
	if err == nil {
		_, err = tx.CredentialEnd(caller.Credential)
	}
	return account, ifMissing(err, errLoginEnded)
}

func (a *Authority) changeAccount(ctx context.Context, caller Caller, work func(*store.Tx, store.Account) error) error {
	return a.store.Change(ctx, func(tx *store.Tx) error {
		account, err := lockAccount(tx, caller)
		if err != nil {
			return err
		}
		return work(tx, account)
	})
}

// IssueToken makes an API token that acts for a user in all of their workspaces. It is
// for a caller who holds the server's data.
func (a *Authority) IssueToken(ctx context.Context, user store.User, kind store.TokenKind) (string, error) {
	secret, hash := newSecret(tokenPrefix)
	return secret, a.store.Change(ctx, func(tx *store.Tx) error {
		return tx.AddToken(hash, store.Token{ID: store.NewID("t"), Kind: kind, User: user, Created: store.Now()})
	})
}

// CreateToken makes an API token that acts for the caller in one workspace.
func (a *Authority) CreateToken(ctx context.Context, caller Caller, in api.NewToken) (api.Token, error) {
	if err := caller.mayManageAccount(); err != nil {
		return api.Token{}, err
	}
	if err := CheckName("a token", in.Name); err != nil {
		return api.Token{}, err
	}
	workspace, err := a.Workspace(ctx, caller.User, in.Workspace)
	if err != nil {
		return api.Token{}, err
	}
	token := store.Token{ID: store.NewID("t"), Name: in.Name, Kind: store.PersonalToken, User: caller.User, Workspace: workspace, Created: store.Now()}
	if in.Service {
		token.Kind = store.ServiceToken
	}
	if in.ExpiresIn > 0 {
		token.Expires = token.Created.Add(time.Duration(in.ExpiresIn) * time.Second)
	}
	Detail(ctx, token.Name+" ("+token.ID+")")
	described := token.Describe()
	var hash string
	described.Secret, hash = newSecret(tokenPrefix)
	return described, a.store.Update(ctx, workspace.ID, func(tx *store.Tx) error {
		if _, err := lockAccount(tx, caller); err != nil {
			return err
		}
		_, memberErr := tx.Membership(workspace.ID, caller.User.ID)
		others, err := tx.TokensOf(caller.User.ID)
		switch {
		case memberErr != nil || err != nil:
			return ifMissing(errors.Join(memberErr, err), noWorkspace(in.Workspace))
		case slices.ContainsFunc(others, func(t store.Token) bool { return strings.EqualFold(t.Name, in.Name) }):
			return ifTaken(store.ErrNameTaken, "a token of yours", in.Name)
		case len(others) >= maxTokens:
			return remote.Errorf(remote.CodeTooLarge, "A person may have %d tokens. Revoke one first.", maxTokens)
		}
		return tx.AddToken(hash, token)
	})
}

// Tokens lists the caller's API tokens.
func (a *Authority) Tokens(ctx context.Context, caller Caller) (api.Tokens, error) {
	if err := caller.mayManageAccount(); err != nil {
		return api.Tokens{}, err
	}
	tokens, err := a.store.View(ctx).TokensOf(caller.User.ID)
	list := api.Tokens{Tokens: make([]api.Token, len(tokens))}
	for i, token := range tokens {
		list.Tokens[i] = token.Describe()
	}
	return list, err
}

// RevokeToken ends one of the caller's API tokens, by ID or name.
func (a *Authority) RevokeToken(ctx context.Context, caller Caller, ref string) error {
	return a.changeAccount(ctx, caller, func(tx *store.Tx, account store.Account) error {
		return ifMissing(tx.EndToken(account.ID, ref), remote.Errorf(api.CodeNotFound, `You have no token %.80q. "agentteam api-token list" shows yours.`, ref))
	})
}
