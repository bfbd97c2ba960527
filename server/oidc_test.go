package server_test

import (
	"encoding/json"
	"net/http"
	"net/url"
	"strings"
	"testing"

	"github.com/oauth2-proxy/mockoidc"

	"github.com/agentteam/agentteam/api"
	"github.com/agentteam/agentteam/server"
	"github.com/agentteam/agentteam/server/auth"
)

type providerRig struct {
	*rig
	provider *mockoidc.MockOIDC
}

func startWithProvider(t *testing.T) providerRig {
	provider := must(mockoidc.Run())
	t.Cleanup(func() { _ = provider.Server.Close() })
	return providerRig{start(t, server.Config{OIDC: &auth.ProviderConfig{Issuer: provider.Issuer(), ClientID: provider.ClientID, ClientSecret: provider.ClientSecret}}), provider}
}

// visit signs in at the provider, and returns where that sends the browser. Every
// identity has the same mail address, which must count for nothing.
func (r providerRig) visit(subject, page string) *url.URL {
	r.provider.QueueUser(&mockoidc.MockUser{Subject: subject, PreferredUsername: subject, Email: "admin@example.com", EmailVerified: true})
	return must(url.Parse(r.open(page).header.Get("Location")))
}

func (r providerRig) open(page string) answer {
	return r.do(must(http.NewRequestWithContext(r.t.Context(), http.MethodGet, page, nil)))
}

// browserAs follows the provider's page, after the named parameter of it has been changed.
func (r providerRig) browserAs(subject, changed string) func(string) error {
	return func(page string) error {
		if changed != "" {
			page = strings.Replace(page, changed+"=", changed+"=x", 1)
		}
		back := r.visit(subject, page)
		r.open("http://"+back.Host+back.Path+"?code=stray&state=other").wantStatus(r.t, http.StatusBadRequest)
		r.open(back.String()).wantStatus(r.t, http.StatusOK)
		return nil
	}
}

func (r providerRig) native(subject string, intent api.OIDCIntent) (api.SignedIn, error) {
	return r.client().SignInByOIDC(r.t.Context(), intent, "test", r.browserAs(subject, ""))
}

func (r *rig) invitation() string {
	return secretOf(must(r.client().InvitePerson(r.t.Context(), api.NewInvitation{})).URL)
}

func errOf[T any](_ T, err error) error { return err }

func TestOIDCIdentityIsBoundOnlyByALink(t *testing.T) {
	r, ctx := startWithProvider(t), t.Context()
	wantCode(t, errOf(r.native("admin", api.OIDCIntent{})), api.CodeNoAccount)
	link := r.invitation()
	wantCode(t, errOf(r.native("admin", api.OIDCIntent{Link: link})), api.CodeNameTaken)
	ann := must(r.native("ann", api.OIDCIntent{Link: link}))
	if again := must(r.native("ann", api.OIDCIntent{})); again.User != ann.User || ann.User.Name != "ann" || ann.User.Admin || ann.User.HasPassword {
		t.Errorf("%+v came back as %+v", ann.User, again.User)
	}
	wantCode(t, errOf(r.native("bob", api.OIDCIntent{Link: link})), api.CodeInviteUsed)

	c := r.client()
	wantCode(t, c.BindIdentity(ctx, r.browserAs("ann", "")), api.CodeIdentityTaken)
	must(0, c.BindIdentity(ctx, r.browserAs("boss", "")))
	if logins := must(c.Logins(ctx)); len(logins) != 0 || !must(r.native("boss", api.OIDCIntent{})).User.Admin {
		t.Errorf("binding left the logins %v, or bound another account", logins)
	}
	wantCode(t, c.UnbindIdentity(ctx), api.CodeForbidden)
	must(0, c.ChangePassword(ctx, api.PasswordChange{New: password}))
	must(0, c.UnbindIdentity(ctx))
	wantCode(t, errOf(r.native("boss", api.OIDCIntent{})), api.CodeNoAccount)
}

func TestOIDCCodeOfAnotherSignInIsRefused(t *testing.T) {
	r, ctx := startWithProvider(t), t.Context()
	intent := api.OIDCIntent{Link: r.invitation()}
	for _, changed := range []string{"nonce", "code_challenge"} {
		wantCode(t, errOf(r.client().SignInByOIDC(ctx, intent, "", r.browserAs("ann", changed))), api.CodeSignInFailed)
	}
	word := strings.Repeat("a", 43)
	r.page("", http.MethodPost, "/api/v1/auth/oidc/authorize", `{"redirect_uri":"https://example.com/","state":"`+word+`","nonce":"`+word+`","challenge":"`+word+`"}`).
		wantProblem(t, http.StatusBadRequest, "BAD_REQUEST")
}

func TestOIDCReturnCountsOnlyInTheBrowserThatLeft(t *testing.T) {
	r := startWithProvider(t)
	leave := func() (jar, back string) {
		began := r.page("", http.MethodPost, "/api/v1/auth/oidc/start", `{"link":"`+r.invitation()+`"}`, "Origin", r.LocalURL())
		var page api.OIDCRedirect
		must(0, json.Unmarshal([]byte(began.body), &page))
		return began.jar(), strings.TrimPrefix(r.visit("ann", page.URL).String(), r.LocalURL())
	}
	jar, back := leave()
	otherJar, _ := leave()
	for _, wrong := range []string{"", otherJar} {
		r.page(wrong, http.MethodGet, back, "", "Sec-Fetch-Site", "cross-site").wantHeader(t, "Location", "/signin?error=SIGN_IN_FAILED").wantHeader(t, "Set-Cookie", "")
	}
	in := r.page(jar, http.MethodGet, back, "", "Sec-Fetch-Site", "cross-site").wantStatus(t, http.StatusSeeOther).wantHeader(t, "Location", "/")
	if me := r.page(in.jar(), http.MethodGet, meRoute, ""); !strings.Contains(me.body, `"name":"ann"`) {
		t.Errorf("the cookie is of %s", me.body)
	}
	r.page(jar, http.MethodGet, back, "").wantHeader(t, "Location", "/signin?error=INVITE_USED")
}

func TestProviderThatIsDownIsTriedAgain(t *testing.T) {
	r := startWithProvider(t)
	intent := api.OIDCIntent{Link: r.invitation()}
	r.provider.QueueError(&mockoidc.ServerError{Code: http.StatusServiceUnavailable, Error: "down"})
	wantCode(t, errOf(r.native("ann", intent)), api.CodeProviderUnavailable)
	must(r.native("ann", intent))
}
