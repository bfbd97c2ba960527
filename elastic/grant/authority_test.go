package grant

import (
	"encoding/base64"
	"errors"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/lestrrat-go/jwx/v2/jwa"
	"github.com/lestrrat-go/jwx/v2/jws"
)

var claims = Claims{Workspace: "w", Machine: "m", Generation: "g", Node: "n", LinkID: "l", Protocol: 1, Registry: "r", Purpose: Warm}

func issue(t testing.TB, a *Authority) string {
	token, err := a.Issue(claims, 10*time.Second)
	if err != nil {
		t.Fatal(err)
	}
	return token
}

func TestTokenWorksOnceEvenInARace(t *testing.T) {
	a := NewAuthority("n")
	var wins atomic.Int32
	var racers sync.WaitGroup
	for range 16 {
		token := issue(t, a)
		racers.Go(func() {
			if got, err := a.Redeem(token); err == nil && got == claims {
				wins.Add(1)
			}
		})
	}
	if racers.Wait(); wins.Load() != 1 {
		t.Errorf("%d redeemed it", wins.Load())
	}
}

func TestTokenExpiresAndIsThenForgotten(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		a := NewAuthority("n")
		time.Sleep(999 * time.Millisecond)
		token := issue(t, a)
		time.Sleep(10 * time.Second)
		if _, err := a.Redeem(token); err != nil || a.Forget() != 1 {
			t.Fatalf("at the end of its life: %v", err)
		}
		time.Sleep(2 * time.Minute)
		if _, err := a.Redeem(token); a.Forget() != 0 || !errors.Is(err, TokenRejected) {
			t.Errorf("later: %v", err)
		}
		if _, err := a.Redeem(token); !errors.Is(err, TokenRejected) {
			t.Errorf("once forgotten: %v", err)
		}
	})
}

func TestOnlyAWellFormedTokenOfThisProcessIsTaken(t *testing.T) {
	a := NewAuthority("n")
	parts := strings.Split(issue(t, a), ".")
	payload, _ := base64.RawURLEncoding.DecodeString(parts[1])
	resign := func(algorithm jwa.SignatureAlgorithm, typ, old, replacement string) string {
		headers := jws.NewHeaders()
		_ = errors.Join(headers.Set(jws.TypeKey, typ), headers.Set(jws.KeyIDKey, "n"))
		signed, _ := jws.Sign([]byte(strings.Replace(string(payload), old, replacement, 1)), jws.WithKey(algorithm, a.key, jws.WithProtectedHeaders(headers)))
		return string(signed)
	}
	for name, token := range map[string]string{
		"before a restart":  issue(t, NewAuthority("n")),
		"no expiry":         resign(jwa.HS256, tokenType, `"exp"`, `"other"`),
		"an expiry of zero": resign(jwa.HS256, tokenType, `"exp":`, `"exp":0,"other":`),
		"another audience":  resign(jwa.HS256, tokenType, audience, "api"),
		"another type":      resign(jwa.HS256, "JWT", "", ""),
		"another algorithm": resign(jwa.HS512, tokenType, "", ""),
		"unsigned":          base64.RawURLEncoding.EncodeToString([]byte(`{"alg":"none","kid":"n","typ":"`+tokenType+`"}`)) + "." + parts[1] + ".",
		"as JSON":           `{"protected":"` + parts[0] + `","payload":"` + parts[1] + `","signature":"` + parts[2] + `"}`,
		"empty":             "",
	} {
		if _, err := a.Redeem(token); !errors.Is(err, TokenRejected) {
			t.Errorf("%s: %v", name, err)
		}
	}
	if _, err := a.Redeem(resign(jwa.HS256, tokenType, "", "")); err != nil {
		t.Errorf("unchanged: %v", err)
	}
}
