// Package auth decides who a caller is and what they may reach, and keeps the audit trail.
//
// It makes every secret (tokens, cookies, links, invites, machine keys) and gives the
// store only their hashes. All that a login needs is in the store, so any node can serve
// it; memory holds a second's worth of answers, and a lone server's count of wrong guesses.
// A refusal is a *remote.Error that may be shown to the caller.
package auth

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"log/slog"
	"strings"
	"time"

	"github.com/agentteam/agentteam/api"
	"github.com/agentteam/agentteam/server/store"
	"github.com/agentteam/agentteam/session/remote"
)

// Prefixes tell people and secret scanners what a string is.
const (
	tokenPrefix   = "att_"
	invitePrefix  = "ati_"
	keyPrefix     = "atm_"
	agentPrefix   = "ata_"
	accessPrefix  = "ats_"
	refreshPrefix = "atr_"
	cookiePrefix  = "atc_"
	linkPrefix    = "atl_"
)

// DefaultLoginMaxAge is how long a login lasts, however much it is used.
const DefaultLoginMaxAge = 30 * 24 * time.Hour

// Caller is who an API request acts for.
type Caller struct {
	// User is empty if Agent is set, so an agent has none of its owner's rights.
	User  store.User
	Agent *Actor
	// Service is true if a program holds the token, so that no person waits for the answer.
	Service bool
	// Credential is the ID of the login, the token or the agent.
	Credential string
	// Login is Credential if that is a login.
	Login string
	// Browser is true for a cookie.
	Browser bool

	// only is the one workspace that an API token reaches, if it has one.
	only store.Workspace
	// ends is when the credential expires, if ever.
	ends time.Time
	// era is that of the revocations before it was read.
	era uint64
}

// Authority answers from a store. It is safe for concurrent use.
type Authority struct {
	// Pin is the server's, for links. Set it before the first request.
	Pin string
	// OIDC is nil on a server without a provider.
	OIDC *Provider

	loginMaxAge time.Duration
	store       *store.Store
	callers     cache[digest, Caller]
	workspaces  cache[[2]string, store.Workspace]
	machines    cache[machineQuery, store.Machine]

	guesses *guesses
	watches watches
	trail   trail
}

// New returns an authority over the users and machines of s. A server also calls [Authority.Run].
func New(s *store.Store) *Authority {
	a := &Authority{loginMaxAge: DefaultLoginMaxAge, store: s, guesses: newGuesses()}
	a.watches.running, a.watches.wake = map[*Watch]struct{}{}, make(chan struct{}, 1)
	s.OnRevocation(a.revoked)
	return a
}

// Configure says how people sign in, before the first request. The age holds for the logins
// that exist too. The provider may be nil.
func (a *Authority) Configure(ctx context.Context, loginMaxAge time.Duration, provider *ProviderConfig, logger *slog.Logger) (err error) {
	if a.loginMaxAge, a.OIDC = loginMaxAge, nil; provider != nil {
		if a.OIDC, err = newProvider(*provider, logger); err != nil {
			return err
		}
	}
	return a.store.Change(ctx, func(tx *store.Tx) error { return tx.ShortenLogins(loginMaxAge) })
}

// forget empties every cache.
func (a *Authority) forget() {
	a.callers.clear()
	a.workspaces.clear()
	a.machines.clear()
}

// Authenticate returns who holds a bearer token.
func (a *Authority) Authenticate(ctx context.Context, token string) (Caller, error) {
	if strings.HasPrefix(token, cookiePrefix) {
		return Caller{}, errLoginEnded
	}
	return a.holder(ctx, token)
}

// AuthenticateCookie returns whose browser holds a cookie.
func (a *Authority) AuthenticateCookie(ctx context.Context, cookie string) (Caller, error) {
	if !strings.HasPrefix(cookie, cookiePrefix) {
		return Caller{}, errLoginEnded
	}
	return a.holder(ctx, cookie)
}

func (a *Authority) holder(ctx context.Context, secret string) (Caller, error) {
	sum := digestOf(secret)
	return a.callers.get(sum, func() (caller Caller, err error) {
		era := a.watches.era.Load()
		switch {
		case strings.HasPrefix(secret, agentPrefix):
			if caller, err = a.authenticateAgent(ctx, sum); err == nil {
				caller.Credential = caller.Agent.ID
			}
		case strings.HasPrefix(secret, accessPrefix), strings.HasPrefix(secret, cookiePrefix):
			caller, err = a.authenticateLogin(ctx, sum)
		default:
			caller, err = a.authenticateToken(ctx, sum)
		}
		caller.era = era
		return caller, err
	})
}

// digest is a plain SHA-256: with 128 random bits in each secret, a slow hash would add nothing.
type digest [sha256.Size]byte

func digestOf(secret string) digest { return sha256.Sum256([]byte(secret)) }

func (d digest) String() string { return hex.EncodeToString(d[:]) }

func newSecret(prefix string) (secret, hash string) {
	secret = prefix + rand.Text()
	return secret, digestOf(secret).String()
}

// ifMissing turns the store's "not found" into a refusal.
func ifMissing(err, refusal error) error {
	if errors.Is(err, store.ErrNotFound) {
		return refusal
	}
	return err
}

// ifTaken turns the store's "name taken" into a refusal.
func ifTaken(err error, what, name string) error {
	if errors.Is(err, store.ErrNameTaken) {
		return remote.Errorf(api.CodeNameTaken, "There is already %s named %q. Choose another name.", what, name)
	}
	return err
}
