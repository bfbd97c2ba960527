package server_test

import (
	"errors"
	"net/http"
	"strings"
	"testing"

	"github.com/agentteam/agentteam/api"
	"github.com/agentteam/agentteam/server"
)

const (
	meRoute  = "/api/v1/me"
	password = "four plain words here"
)

func secretOf(link string) string { return must(api.ParseLink(link)).Secret }

func wantCode(t *testing.T, err error, code string) {
	t.Helper()
	if problem, ok := errors.AsType[*api.Problem](err); !ok || problem.Code != code {
		t.Errorf("got %v, want %s", err, code)
	}
}

// page sends what a script of the web app would, with a cookie and no token.
func (r *rig) page(cookie, method, route, body string, headers ...string) answer {
	return r.do(r.request(method, route, body, append([]string{
		"Authorization", "", "Cookie", cookie, "Sec-Fetch-Site", "same-origin", "Content-Type", "application/json",
	}, headers...)...))
}

func (a answer) cookie() *http.Cookie {
	set := a.header["Set-Cookie"]
	if len(set) == 0 {
		panic("no cookie came with " + a.body)
	}
	return must(http.ParseSetCookie(set[len(set)-1]))
}

func (a answer) jar() string { return a.cookie().Name + "=" + a.cookie().Value }

func (a answer) wantStatus(t *testing.T, status int) answer {
	t.Helper()
	if a.status != status {
		t.Errorf("got %d %.300q, %v; want %d", a.status, a.body, a.cut, status)
	}
	return a
}

// browser signs in as "up" lets one, with the whole fragment.
func (r *rig) browser(headers ...string) answer {
	_, fragment, _ := strings.Cut(must(r.data.SignInLink(r.t.Context(), r.LocalURL())), "#")
	return r.page("", http.MethodPost, "/api/v1/auth/link", `{"browser":true,"secret":"`+fragment+`"}`, headers...)
}

func TestFirstStartLinkSetsTheOnlyPassword(t *testing.T) {
	r, ctx := start(t, server.Config{}), t.Context()
	c := r.client()
	for _, guess := range []string{"", "admin"} {
		_, err := c.SignIn(ctx, api.PasswordSignIn{Name: "admin", Password: guess})
		wantCode(t, err, api.CodeSignInFailed)
	}
	replaced, secret := secretOf(must(r.data.SetUpLink(ctx, r.URL()))), secretOf(must(r.data.SetUpLink(ctx, r.URL())))
	use := func(secret, password string) error {
		_, err := c.SignInByLink(ctx, api.LinkSignIn{LinkSecret: api.LinkSecret{Secret: secret}, Name: "ann", Password: password})
		return err
	}
	wantCode(t, use(replaced, password), api.CodeInviteUnknown)
	wantCode(t, use(secret, "short"), api.CodeBadPassword)
	if must(c.SignInOptions(ctx)).SetUp || must(c.InspectLink(ctx, secret)).Purpose != api.LinkToSetUp {
		t.Error("the server counts as set up")
	}
	must(0, use(secret, password))
	wantCode(t, use(secret, password), api.CodeInviteUsed)
	if !must(c.SignInOptions(ctx)).SetUp || must(r.data.SetUpLink(ctx, r.URL())) != "" {
		t.Error("the server still offers to be set up")
	}
	in := must(c.SignIn(ctx, api.PasswordSignIn{Name: " ANN ", Password: password}))
	a := r.get(meRoute, "Authorization", "Bearer "+in.Tokens.Access)
	if !strings.Contains(a.body, `"name":"ann","admin":true`) || !strings.Contains(a.body, `"name":"default","role":"owner"`) {
		t.Errorf("the login is of %s", a.body)
	}
}

func TestCookieServesOnlyTheServersOwnPages(t *testing.T) {
	r := start(t, server.Config{})
	in := r.browser()
	cookie, jar := in.cookie(), in.jar()
	if !cookie.HttpOnly || cookie.SameSite != http.SameSiteStrictMode || cookie.Secure || strings.Contains(in.body, "token") {
		t.Errorf("got %v with %s", cookie, in.body)
	}
	r.page(jar, http.MethodGet, meRoute, "").wantStatus(t, http.StatusOK)
	for _, foreign := range [][]string{
		{"Sec-Fetch-Site", "cross-site"}, {"Sec-Fetch-Site", "same-site"}, {"Sec-Fetch-Site", "", "Origin", "http://127.0.0.1:3000"},
	} {
		r.page(jar, http.MethodGet, meRoute, "", foreign...).wantProblem(t, http.StatusForbidden, api.CodeForbidden)
		r.page(jar, http.MethodPost, "/api/v1/auth/sign-out", "", foreign...).wantProblem(t, http.StatusForbidden, api.CodeForbidden)
		r.browser(foreign...).wantProblem(t, http.StatusForbidden, api.CodeForbidden)
	}
	r.get(meRoute, "Authorization", "Bearer "+cookie.Value).wantStatus(t, http.StatusUnauthorized)
	r.page(cookie.Name+"="+r.token, http.MethodGet, meRoute, "").wantStatus(t, http.StatusUnauthorized)

	if proxied := r.browser("X-Forwarded-For", "203.0.113.7").cookie(); !proxied.Secure || proxied.Name != "__Host-"+cookie.Name {
		t.Errorf("behind a proxy the cookie is %v", proxied)
	}
	if start(t, server.Config{}).browser().cookie().Name == cookie.Name {
		t.Error("two servers on one host share a cookie")
	}
	if out := r.page(jar, http.MethodPost, "/api/v1/auth/sign-out", "").wantStatus(t, http.StatusOK); out.cookie().MaxAge >= 0 {
		t.Error("signing out left the cookie")
	}
	r.page(jar, http.MethodGet, meRoute, "").wantProblem(t, http.StatusUnauthorized, api.CodeUnauthenticated)
}
