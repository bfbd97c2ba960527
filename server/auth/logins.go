package auth

import (
	"context"
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"encoding/base32"
	"strings"
	"time"

	"github.com/agentteam/agentteam/api"
	"github.com/agentteam/agentteam/server/store"
	"github.com/agentteam/agentteam/session/remote"
)

const (
	accessLifetime = 15 * time.Minute
	// refreshGrace is how long after a refresh its twin from another process may arrive.
	refreshGrace = time.Minute
	maxLogins    = 100
)

var errLoginEnded = remote.Errorf(api.CodeUnauthenticated, `This login has ended. Sign in again, in the web app or with "agentteam login".`)

// Grant is a new login. Cookie is set for a browser, and Tokens otherwise.
type Grant struct {
	api.SignedIn
	Cookie  string
	Expires time.Time
}

func (a *Authority) authenticateLogin(ctx context.Context, sum digest) (Caller, error) {
	login, err := a.store.View(ctx).LoginByAccess(sum.String())
	if err == nil && !login.Received {
		err = a.store.Change(ctx, func(tx *store.Tx) error { return tx.SetReceived(login.AccessHash) })
	}
	return Caller{User: login.User, Credential: login.ID, Browser: login.Browser, Login: login.ID, ends: login.Expires}, ifMissing(err, errLoginEnded)
}

// startLogin adds a login that lasts until expires, in place of the oldest if there are too many.
func startLogin(tx *store.Tx, user store.User, method string, from Client, expires time.Time) (Grant, error) {
	others, err := tx.LoginsOf(user.ID)
	if err == nil && len(others) >= maxLogins {
		err = tx.EndLogin(user.ID, others[len(others)-1].ID)
	}
	if err != nil {
		return Grant{}, err
	}
	login := store.Login{User: user, Received: true, Login: api.Login{
		ID: store.NewID("l"), Browser: from.Browser, Method: method, Device: from.Device, Address: from.Address.String(), Created: store.Now(), Expires: expires,
	}}
	grant := Grant{SignedIn: api.SignedIn{Login: login.ID}, Expires: expires}
	var family string
	family, login.FamilyHash = newSecret(refreshPrefix)
	if from.Browser {
		grant.Cookie, login.AccessHash = newSecret(cookiePrefix)
		login.AccessExpires = expires
	} else {
		login.Salt = rand.Text()
		grant.Tokens = new(rotate(&login, family, rand.Text()))
	}
	return grant, tx.SaveLogin(login)
}

// rotate gives a login the tokens that follow a refresh token. They depend only on that
// and the login's salt, so the same answer can be given again without being stored.
func rotate(login *store.Login, family, previous string) api.LoginTokens {
	derive := func(purpose string) string {
		mac := hmac.New(sha256.New, []byte(login.Salt))
		mac.Write([]byte(purpose + previous))
		return base32.StdEncoding.EncodeToString(mac.Sum(nil))[:26] // as long as [rand.Text]
	}
	tokens := api.LoginTokens{Access: accessPrefix + derive(accessPrefix), Refresh: family + "." + derive(refreshPrefix), ExpiresIn: int(accessLifetime.Seconds())}
	login.AccessHash, login.RefreshHash, login.PreviousHash = digestOf(tokens.Access).String(), digestOf(tokens.Refresh).String(), digestOf(previous).String()
	login.AccessExpires = store.Now().Add(accessLifetime)
	return tokens
}

// Refresh trades a refresh token for the next pair.
//
// A token that was traded before means that two parties hold the login, and ends it. The
// exception is the last one, while nothing shows that its answer arrived or for a short
// while after: that is a lost answer or a second process, and gets the same answer again.
func (a *Authority) Refresh(ctx context.Context, refresh string) (tokens api.LoginTokens, err error) {
	family, _, _ := strings.Cut(refresh, ".")
	familyHash, hash := digestOf(family).String(), digestOf(refresh).String()
	// Anyone may try a token, so an unknown one is turned away without the write lock.
	login, err := a.store.View(ctx).LoginByFamily(familyHash)
	if err != nil {
		return tokens, ifMissing(err, errLoginEnded)
	}
	recordOf(ctx).Subject = login.User.ID
	reused := false
	err = a.store.Change(ctx, func(tx *store.Tx) (err error) {
		if _, err = tx.LockAccount(login.User.ID); err != nil {
			return err
		}
		if login, err = tx.LoginByFamily(familyHash); err != nil {
			return err
		}
		switch {
		case hash == login.RefreshHash:
			login.Salt, login.Rotated, login.Received = rand.Text(), store.Now(), false
		case hash == login.PreviousHash && !login.Received:
			login.Rotated = store.Now()
		case hash != login.PreviousHash || time.Since(login.Rotated) > refreshGrace:
			reused = true
			return tx.EndLogin(login.User.ID, login.ID)
		}
		tokens = rotate(&login, family, refresh)
		return tx.SaveLogin(login)
	})
	if err == nil && reused {
		recordOf(ctx).Certain = true
		Detail(ctx, "a refresh token was used twice, which ended the login "+login.ID)
		err = remote.Errorf(api.CodeUnauthenticated, `This login was ended because a copy of it was used somewhere else. Sign in again with "agentteam login".`)
	}
	return tokens, ifMissing(err, errLoginEnded)
}

// Logins lists the caller's.
func (a *Authority) Logins(ctx context.Context, caller Caller) (api.Logins, error) {
	if err := caller.mayManageAccount(); err != nil {
		return api.Logins{}, err
	}
	logins, err := a.store.View(ctx).LoginsOf(caller.User.ID)
	list := api.Logins{Logins: make([]api.Login, len(logins))}
	for i, login := range logins {
		login.Current = login.ID == caller.Credential
		list.Logins[i] = login.Login
	}
	return list, err
}

// RevokeLogin ends one of the caller's logins.
func (a *Authority) RevokeLogin(ctx context.Context, caller Caller, id string) error {
	return a.changeAccount(ctx, caller, func(tx *store.Tx, account store.Account) error {
		return ifMissing(tx.EndLogin(account.ID, id), remote.Errorf(api.CodeNotFound, `You have no login %.80q. "agentteam account logins" shows yours.`, id))
	})
}

// SignOut ends the login that the caller came by.
func (a *Authority) SignOut(ctx context.Context, caller Caller) error {
	if caller.Login == "" {
		return remote.Errorf(api.CodeForbidden, `A token is not a login. Revoke it with "agentteam api-token revoke".`)
	}
	return a.RevokeLogin(ctx, caller, caller.Credential)
}
