package grant

import (
	"crypto/rand"
	"encoding/json"
	"maps"
	"sync"
	"time"

	"github.com/lestrrat-go/jwx/v2/jwa"
	"github.com/lestrrat-go/jwx/v2/jws"
	"github.com/lestrrat-go/jwx/v2/jwt"
)

const (
	audience  = "agentteam-link"
	tokenType = "agentteam-grant+jwt"
	bindClaim = "bind"
)

// Claims are what a token is bound to.
type Claims struct {
	Workspace  string  `json:"workspace"`
	Machine    string  `json:"machine"`
	Generation string  `json:"generation"`
	Node       string  `json:"node"`
	LinkID     string  `json:"link"`
	Protocol   int     `json:"protocol"`
	Registry   string  `json:"registry"`
	Purpose    Purpose `json:"purpose"`
}

// Authority signs and redeems one node's grants.
//
// A token travels in 0-RTT data, which anyone on the path can record and send
// again. So it works once, and for no more than opening a connection. The key lives
// and dies with the process, as the record of used tokens does: a restart cannot
// make a used token good again.
type Authority struct {
	node string
	key  []byte

	mu   sync.Mutex
	used map[string]time.Time // by jti, until the token would have expired
}

// NewAuthority returns an authority with a new key.
func NewAuthority(node string) *Authority {
	key := make([]byte, 32)
	_, _ = rand.Read(key) // it never fails
	return &Authority{node: node, key: key, used: map[string]time.Time{}}
}

// Issue signs a token that is good for at least lifetime, and at most a second more.
func (a *Authority) Issue(claims Claims, lifetime time.Duration) (string, error) {
	token, err := jwt.NewBuilder().
		JwtID(claims.LinkID).
		Audience([]string{audience}).
		Expiration(time.Now().Add(lifetime+time.Second)).
		Claim(bindClaim, claims).
		Build()
	if err != nil {
		return "", err
	}
	headers := jws.NewHeaders()
	_ = headers.Set(jws.TypeKey, tokenType) // both take any string
	_ = headers.Set(jws.KeyIDKey, a.node)
	signed, err := jwt.Sign(token, jwt.WithKey(jwa.HS256, a.key, jws.WithProtectedHeaders(headers)))
	return string(signed), err
}

// Redeem checks a token and uses it up. The error is a [Reason].
func (a *Authority) Redeem(signed string) (Claims, error) {
	message, err := jws.Parse([]byte(signed), jws.WithCompact())
	if err != nil {
		return Claims{}, TokenRejected
	}
	// Another node's signature cannot be checked here, and no claim is looked up
	// elsewhere: the unverified name only picks the word for no.
	headers := message.Signatures()[0].ProtectedHeaders()
	if headers.Type() != tokenType || headers.Algorithm() != jwa.HS256 {
		return Claims{}, TokenRejected
	}
	if headers.KeyID() != a.node {
		return Claims{}, NodeMismatch
	}
	token, err := jwt.ParseString(signed, jwt.WithKey(jwa.HS256, a.key),
		jwt.WithAudience(audience), jwt.WithTypedClaim(bindClaim, json.RawMessage{}))
	// The library lets a token without an expiry live for ever.
	if err != nil || !time.Now().Before(token.Expiration()) {
		return Claims{}, TokenRejected
	}
	var claims Claims
	raw, _ := token.PrivateClaims()[bindClaim].(json.RawMessage)
	if json.Unmarshal(raw, &claims) != nil || claims.LinkID != token.JwtID() {
		return Claims{}, TokenRejected
	}
	if claims.Node != a.node {
		return Claims{}, NodeMismatch
	}

	a.mu.Lock()
	defer a.mu.Unlock()
	if _, replayed := a.used[token.JwtID()]; replayed {
		return Claims{}, TokenRejected
	}
	a.used[token.JwtID()] = token.Expiration()
	return claims, nil
}

// Forget drops the records of tokens that have expired, and returns how many remain.
func (a *Authority) Forget() int {
	a.mu.Lock()
	defer a.mu.Unlock()
	// The margin covers a Redeem that has checked the time and not yet the record.
	maps.DeleteFunc(a.used, func(_ string, expiry time.Time) bool { return time.Since(expiry) > time.Minute })
	return len(a.used)
}
