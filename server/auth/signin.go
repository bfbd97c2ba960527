package auth

import (
	"cmp"
	"context"
	"errors"
	"net/netip"
	"strings"

	"github.com/agentteam/agentteam/api"
	"github.com/agentteam/agentteam/server/store"
	"github.com/agentteam/agentteam/session/remote"
)

var (
	errWrongPassword = remote.Errorf(api.CodeSignInFailed, `The name or the password is wrong. An administrator can reset a password with "agentteam server reset-password".`)
	errNoAccount     = remote.Errorf(api.CodeNoAccount, "You are in none of this server's workspaces. Ask an owner for an invitation, and sign in through its link.")
	errIdentityTaken = remote.Errorf(api.CodeIdentityTaken, "That identity belongs to another account here. Choose another at the provider; the link is still good.")
)

// Client is what signs in.
type Client struct {
	Address netip.Addr
	Browser bool
	Device  string
}

// proof is what a person has shown, and what they want to set with a link.
type proof struct {
	method string
	// link is empty if they came without one.
	link store.Link
	// verified is the account whose password they know.
	verified store.Account
	identity *store.Identity

	name, passwordHash string
}

// Options says how people sign in.
func (a *Authority) Options(ctx context.Context) (options api.SignInOptions, err error) {
	options = api.SignInOptions{Password: true, Pin: a.Pin}
	if a.OIDC != nil {
		options.OIDC = &a.OIDC.config.OIDCProvider
	}
	options.SetUp, err = a.store.View(ctx).SetUp()
	return options, err
}

// SignIn trades a name and a password for a login.
func (a *Authority) SignIn(ctx context.Context, name, password string, from Client) (Grant, error) {
	account, err := a.verify(ctx, name, password, from.Address)
	if err != nil {
		return Grant{}, err
	}
	return a.admit(ctx, proof{method: "password", verified: account}, from)
}

// verify does the same work, and gives the same answers, whether or not the name has an account.
func (a *Authority) verify(ctx context.Context, name, password string, address netip.Addr) (store.Account, error) {
	name, network, v := searchable(strings.TrimSpace(name)), networkOf(address), a.store.View(ctx)
	account, err := v.AccountNamed(name)
	known, networkErr := v.KnownNetwork(name, network)
	if err := cmp.Or(ifMissing(err, nil), networkErr); err != nil {
		return account, err
	}
	recordOf(ctx).Subject = account.ID
	Detail(ctx, account.Name) // A name that nobody has may be a password in the wrong field.
	refund, err := a.guesses.tryPassword(ctx, name, network, known)
	if err != nil {
		return account, err
	}
	matches, err := passwordMatches(ctx, account.PasswordHash, password)
	if err == nil && !matches {
		recordOf(ctx).Certain = account.ID != ""
		return account, errWrongPassword
	}
	refund()
	return account, err
}

// admit is where every way to sign in ends. In one transaction it spends the link, if
// there is one, does what that is for, and starts the login.
func (a *Authority) admit(ctx context.Context, p proof, from Client) (grant Grant, err error) {
	work := func(tx *store.Tx) error {
		account, err := p.account(tx)
		if err != nil {
			return err
		}
		expires := store.Now().Add(a.loginMaxAge)
		if p.link.ID != "" {
			// A login cannot stay young by making links for itself.
			makerEnds, err := spend(tx, p.link)
			if err != nil {
				return err
			}
			if p.identity == nil && !makerEnds.IsZero() && makerEnds.Before(expires) {
				expires = makerEnds
			}
			if err := p.apply(tx, account); err != nil {
				return err
			}
		}
		me, err := describe(tx.View, account.ID)
		if err == nil && len(me.Workspaces) == 0 && !account.Admin {
			err = errNoAccount
		}
		if err == nil {
			err = tx.AddKnownNetwork(account.ID, networkOf(from.Address))
		}
		if err != nil {
			return err
		}
		grant, err = startLogin(tx, account.User, p.method, from, expires)
		grant.Me = me
		return err
	}
	if p.link.Purpose == api.LinkToJoin {
		err = a.store.Update(ctx, p.link.Workspace.ID, work)
		grant.Joined = &api.Ref{ID: p.link.Workspace.ID, Name: p.link.Workspace.Name}
	} else {
		err = a.store.Change(ctx, work)
	}
	if err != nil {
		return Grant{}, ifTaken(err, "an account", p.name)
	}
	user := store.User{ID: grant.User.ID, Name: grant.User.Name}
	recordOf(ctx).By(Caller{User: user, Credential: grant.Login})
	Detail(ctx, string(p.link.Purpose))
	if grant.Joined != nil {
		joined := *recordOf(ctx)
		joined.Operation, joined.Outcome, joined.Scope = "accept-invitation", api.AuditOK, OfWorkspace
		joined.Workspace, joined.Target, joined.Detail = p.link.Workspace.ID, "invitations/"+p.link.ID, string(p.link.Role)
		a.Audit(ctx, joined)
	}
	return grant, nil
}

// account finds and locks whom a proof is about, and makes them if they were invited.
func (p proof) account(tx *store.Tx) (store.Account, error) {
	id := p.verified.ID
	if p.identity != nil {
		bound, err := tx.AccountOf(*p.identity)
		if err != nil && !errors.Is(err, store.ErrNotFound) {
			return bound, err
		}
		id = bound.ID
	}
	var err error
	switch invited := p.link.Purpose == api.LinkToJoin; {
	case invited && id == "":
		if err = CheckName("a person", p.name); err == nil {
			id, err = tx.AddAccount(p.name)
		}
	case invited:
	case p.link.ID != "" && id != "" && id != p.link.User.ID:
		err = errIdentityTaken
	case p.link.ID != "":
		id = p.link.User.ID
	case id == "":
		err = errNoAccount
	}
	if err != nil {
		return store.Account{}, err
	}
	account, err := tx.LockAccount(id)
	// What was shown may have been changed or reset since.
	if err == nil && p.verified.ID != "" && account.PasswordHash != p.verified.PasswordHash {
		err = errWrongPassword
	} else if err == nil && p.identity != nil && p.link.ID == "" && !account.HasIdentity {
		err = errNoAccount
	}
	return account, err
}

// apply does what a link is for.
func (p proof) apply(tx *store.Tx, account store.Account) (err error) {
	switch p.link.Purpose {
	case api.LinkToSignIn:
		return nil
	case api.LinkToJoin:
		err = join(tx, p.link, account.ID)
	case api.LinkToSetUp:
		if p.name != "" {
			tx.NoteRevocation() // Callers are remembered with their names.
			if err = CheckName("a person", p.name); err == nil {
				err = tx.RenameAccount(account.ID, p.name)
			}
		}
	}
	switch {
	case err != nil || p.verified.ID != "":
		return err
	case p.identity != nil:
		err = tx.SetIdentity(account.ID, p.identity)
	default:
		err = tx.SetPassword(account.ID, p.passwordHash)
	}
	if err != nil {
		return err
	}
	return tx.DropOwnLinks(account.ID)
}
