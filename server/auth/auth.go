// Package auth decides who a caller is and what they may reach.
//
// It makes every secret (API tokens, invites, machine keys, agents' tokens) and gives
// the store only their hashes. A refusal is a *remote.Error that may be shown to the caller.
package auth

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"strings"

	"github.com/agentteam/agentteam/api"
	"github.com/agentteam/agentteam/server/store"
	"github.com/agentteam/agentteam/session/remote"
)

// Prefixes tell people and secret scanners what a string is.
const (
	tokenPrefix  = "att_"
	invitePrefix = "ati_"
	keyPrefix    = "atm_"
	agentPrefix  = "ata_"
)

var errUnknownToken = remote.Errorf(api.CodeUnauthenticated,
	`The server does not know this API token. Make one on the server with "agentteam server token".`)

// Caller is who an API request acts for.
type Caller struct {
	// User is empty if Agent is set, so an agent has none of its owner's rights.
	User  store.User
	Agent *Actor
	// Service is true if a program holds the token, so that no person waits for the answer.
	Service bool
}

// Authority answers from a store. It is safe for concurrent use.
type Authority struct {
	store    *store.Store
	callers  cache[digest, Caller]
	machines cache[machineQuery, store.Machine]
	visits   visits
}

// New returns an authority over the users and machines of s.
func New(s *store.Store) *Authority { return &Authority{store: s} }

// IssueToken makes an API token that acts for a user.
func (a *Authority) IssueToken(ctx context.Context, user store.User, kind store.TokenKind) (string, error) {
	token, hash := newSecret(tokenPrefix)
	return token, a.store.AddToken(ctx, hash, user.ID, kind)
}

// Authenticate returns who holds an API token.
func (a *Authority) Authenticate(ctx context.Context, token string) (Caller, error) {
	sum := digestOf(token)
	return a.callers.get(sum, func() (Caller, error) {
		if strings.HasPrefix(token, agentPrefix) {
			return a.authenticateAgent(ctx, sum)
		}
		user, kind, err := a.store.Token(ctx, sum.String())
		if errors.Is(err, store.ErrNotFound) {
			return Caller{}, errUnknownToken
		}
		return Caller{User: user, Service: kind == store.ServiceToken}, err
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
