package auth

import (
	"context"
	"errors"
	"strings"
	"time"

	"github.com/agentteam/agentteam/api"
	"github.com/agentteam/agentteam/server/store"
	"github.com/agentteam/agentteam/session/remote"
)

const (
	// ownLinkLifetime is enough to pick up a phone.
	ownLinkLifetime      = 10 * time.Minute
	operatorLinkLifetime = 24 * time.Hour
)

var (
	errLinkUnknown = remote.Errorf(api.CodeInviteUnknown, "This server does not know that link: it was revoked, or a newer one took its place. Get a new one.")
	errLinkUsed    = remote.Errorf(api.CodeInviteUsed, "That link was already used, and each works once. Sign in, or get a new one.")
	errLinkExpired = remote.Errorf(api.CodeInviteExpired, "That link has expired. Get a new one.")
)

func ownLink(user store.User, purpose api.LinkPurpose, lifetime time.Duration) store.Link {
	return store.Link{ID: store.NewID("k"), Purpose: purpose, User: api.Ref{ID: user.ID, Name: user.Name}, Expires: store.Now().Add(lifetime)}
}

func (a *Authority) addLink(tx *store.Tx, serverURL string, link store.Link) (api.IssuedLink, error) {
	secret, hash := newSecret(linkPrefix)
	text := api.Link{URL: serverURL, Page: api.SignInPage, Secret: secret, Pin: a.Pin}
	if link.Purpose == api.LinkToJoin {
		text.Page = api.InvitePage
	}
	return api.IssuedLink{LinkSecret: api.LinkSecret{Secret: secret}, URL: text.String(), Expires: link.Expires}, tx.AddLink(hash, link)
}

// PublicURL is where the server is reached.
func (a *Authority) PublicURL(ctx context.Context) (string, error) {
	return a.store.Get(ctx, store.PublicURL)
}

// IssueLink makes a link to a user's account. It is for a caller who holds the server's data.
func (a *Authority) IssueLink(ctx context.Context, user store.User, purpose api.LinkPurpose, serverURL string) (link api.IssuedLink, err error) {
	err = a.store.Change(ctx, func(tx *store.Tx) error {
		link, err = a.addLink(tx, serverURL, ownLink(user, purpose, operatorLinkLifetime))
		return err
	})
	return link, err
}

// CreateLink makes a link to the caller's account, which ends if their credential does.
func (a *Authority) CreateLink(ctx context.Context, caller Caller, purpose api.LinkPurpose) (issued api.IssuedLink, err error) {
	serverURL, err := a.PublicURL(ctx)
	if err != nil {
		return issued, err
	}
	link := ownLink(caller.User, purpose, ownLinkLifetime)
	link.Credential = caller.Credential
	Detail(ctx, string(purpose))
	err = a.changeAccount(ctx, caller, func(tx *store.Tx, _ store.Account) error {
		issued, err = a.addLink(tx, serverURL, link)
		return err
	})
	return issued, err
}

// openLink finds a link that can be used. The secret may still have the pin behind it.
func (a *Authority) openLink(ctx context.Context, secret string) (store.Link, error) {
	secret, _, _ = strings.Cut(strings.TrimSpace(secret), ".")
	link, err := a.store.View(ctx).Link(digestOf(secret).String())
	if link.Purpose != api.LinkToJoin {
		recordOf(ctx).Subject = link.User.ID
	}
	switch {
	case err != nil:
		return link, ifMissing(err, errLinkUnknown)
	case link.Used:
		return link, errLinkUsed
	case !time.Now().Before(link.Expires):
		return link, errLinkExpired
	}
	return link, nil
}

// spend uses a link up, and returns when the credential that made it expires, if it has one that does.
func spend(tx *store.Tx, link store.Link) (makerEnds time.Time, err error) {
	if link.Credential != "" {
		if makerEnds, err = tx.CredentialEnd(link.Credential); err != nil {
			return makerEnds, ifMissing(err, errLinkUnknown)
		}
		if !makerEnds.IsZero() && !time.Now().Before(makerEnds) {
			return makerEnds, errLinkExpired
		}
	}
	return makerEnds, ifMissing(tx.SpendLink(link.ID), errLinkUsed)
}

// InspectLink says what a link does, and leaves it good.
func (a *Authority) InspectLink(ctx context.Context, secret string) (api.LinkInfo, error) {
	link, err := a.openLink(ctx, secret)
	return api.LinkInfo{Purpose: link.Purpose, User: link.User.Name, Workspace: link.Workspace.Name, Expires: link.Expires}, err
}

// SignInByLink spends a link on a login. If it fails, the link is as it was.
func (a *Authority) SignInByLink(ctx context.Context, in api.LinkSignIn, from Client) (Grant, error) {
	link, err := a.openLink(ctx, in.Secret)
	if err != nil {
		return Grant{}, err
	}
	p := proof{method: "link", link: link, name: strings.TrimSpace(in.Name)}
	switch link.Purpose {
	case api.LinkToSignIn:
	case api.LinkToBind:
		err = remote.Errorf(remote.CodeBadRequest, "That link binds an OIDC identity. Use it in a sign-in at the provider.")
	case api.LinkToJoin:
		err = a.proveInvited(ctx, &p, in.Password, from)
	default:
		p.passwordHash, err = hashNewPassword(ctx, in.Password)
	}
	if err != nil {
		return Grant{}, err
	}
	return a.admit(ctx, p, from)
}

// proveInvited takes the password as a new account's, or as that of the one which has the name.
func (a *Authority) proveInvited(ctx context.Context, p *proof, password string, from Client) error {
	if err := CheckName("a person", p.name); err != nil {
		return err
	}
	_, err := a.store.View(ctx).AccountNamed(p.name)
	if errors.Is(err, store.ErrNotFound) {
		p.passwordHash, err = hashNewPassword(ctx, password)
	} else if err == nil {
		p.verified, err = a.verify(ctx, p.name, password, from.Address)
	}
	if errors.Is(err, errWrongPassword) {
		return remote.Errorf(api.CodeNameTaken, "There is already an account named %q. If it is yours, give its password; if not, choose another name. The link is still good.", p.name)
	}
	return err
}
