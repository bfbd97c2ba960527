package gateway_test

import (
	"net/http"
	"net/url"
	"os"
	"strings"
	"testing"

	"github.com/oauth2-proxy/mockoidc"

	"github.com/agentteam/agentteam/api"
	"github.com/agentteam/agentteam/daemon/control"
	"github.com/agentteam/agentteam/daemon/gateway"
	"github.com/agentteam/agentteam/daemon/internal/testserver"
	"github.com/agentteam/agentteam/daemon/profile"
	"github.com/agentteam/agentteam/daemon/userauth"
	"github.com/agentteam/agentteam/quictransport"
	"github.com/agentteam/agentteam/server"
	"github.com/agentteam/agentteam/server/auth"
)

const password = "a long enough password"

func (w *window) probe(text string) gateway.Probe {
	w.t.Helper()
	return as[gateway.Probe](w.post(onboardingRoute+"probe", gateway.ProbeRequest{URL: text}))
}

func TestAPinIsConfirmedOnceAndAPasswordIsNeverKept(t *testing.T) {
	t.Parallel()
	s, d := newSite(t), newDesk(t)
	w, typed := d.open(), " "+s.server.Addr().String()+"/\n"
	found := w.probe(typed)
	if found != (gateway.Probe{URL: s.server.URL(), Pin: s.data.Pin().String(), Trust: "new", Password: true}) {
		t.Fatalf("the probe found %+v", found)
	}
	if _, err := os.Stat(userauth.Path(d.home)); err == nil || w.probe(typed).Trust != "new" {
		t.Error("a probe alone made the server known")
	}
	link := must(s.data.SetUpLink(t.Context(), s.server.URL()))
	if probe := w.probe(link); probe.Trust != "known" || probe.Link.Purpose != api.LinkToSetUp {
		t.Errorf("the first link gives %+v", probe)
	}
	w.post(onboardingRoute+"link", gateway.LinkSignIn{Link: link, Name: "ada", Password: password}).want(http.StatusOK)
	w.post(onboardingRoute+"link", gateway.LinkSignIn{Link: link, Name: "ada", Password: password}).refused(http.StatusGone, api.CodeInviteUsed)
	d.restart()
	w = d.open()
	if probe := w.probe(typed); probe.Trust != "known" || !probe.SetUp {
		t.Errorf("after a sign-in the probe found %+v", probe)
	}

	w.post(onboardingRoute+"oidc", gateway.OIDCSignIn{URL: found.URL, Pin: found.Pin}).refused(http.StatusConflict, api.CodeSignInFailed)
	otherPin := quictransport.Pin{7}.String()
	signIn := gateway.PasswordSignIn{URL: found.URL, Pin: otherPin, Name: "ada", Password: password}
	if problem := w.post(onboardingRoute+"password", signIn).refused(http.StatusBadGateway, gateway.CodeRemoteUnreachable); !strings.Contains(problem.Detail, "pin") {
		t.Errorf("under another pin the problem is %q", problem.Detail)
	}
	signIn.Pin = found.Pin
	w.choose(as[gateway.SignedIn](w.post(onboardingRoute+"password", signIn)).Targets[0].ID)
	if logins := as[api.Logins](w.get(meRoute + "/logins")).Logins; len(logins) != 1 || logins[0].Method != "password" {
		t.Errorf("the new login did not take the old one's place: %+v", logins)
	}
	if strings.Contains(d.authFile()+d.log.String()+w.heard.String(), password) {
		t.Error("the password was saved, logged or repeated")
	}
	for _, bad := range []string{"", "http://192.0.2.1", link[:len(link)-9], "atjoin_cut"} {
		w.post(onboardingRoute+"probe", gateway.ProbeRequest{URL: bad}).refused(http.StatusBadRequest, "BAD_REQUEST")
	}
}

func TestWorkspacesAreListedAcrossAccounts(t *testing.T) {
	one, _, w := entered(t)
	other := newSite(t)
	w.signIn(other)
	must(other.admin.CreateWorkspace(t.Context(), "second"))
	one.down.Store(true)
	var listed []string
	for _, target := range as[gateway.AvailableServers](w.get(onboardingRoute + "workspaces")).Targets {
		listed = append(listed, target.WorkspaceName+" "+target.State)
	}
	if got := strings.Join(listed, ", "); got != "default unreachable, default ready, second ready" {
		t.Errorf("the list is %s", got)
	}
	one.down.Store(false)
	one.backend = other.backend
	if probe := w.probe(one.url); probe.Trust != "changed" {
		t.Errorf("another server at a known address gives %+v", probe)
	}
}

func TestAnInvitationThroughTheProviderShowsTheRendererNoSecret(t *testing.T) {
	t.Parallel()
	provider := must(mockoidc.Run())
	t.Cleanup(func() { _ = provider.Shutdown() })
	s := newSite(t, func(config *server.Config) {
		config.OIDC = &auth.ProviderConfig{Issuer: provider.Issuer(), ClientID: provider.ClientID, ClientSecret: provider.ClientSecret}
	})
	d := newDesk(t)
	w, browser := d.open(), newWindow(t, "", d.open().lease)
	invitation := must(s.admin.InvitePerson(t.Context(), api.NewInvitation{})).URL
	if probe := w.probe(invitation); probe.OIDC == "" || probe.Link.Purpose != api.LinkToJoin {
		t.Fatalf("the invitation gives %+v", probe)
	}
	begin := func() string {
		return as[gateway.OIDCFlow](w.post(onboardingRoute+"oidc", gateway.OIDCSignIn{Link: invitation, Name: "grace"})).OpenURL
	}
	visit := func(address string, status int) *url.URL {
		t.Helper()
		return must(url.Parse(browser.get(address, "Authorization", "").want(status).header.Get("Location")))
	}
	listening := func(page *url.URL) bool {
		response, err := browser.http.Get(page.Query().Get("redirect_uri"))
		if err == nil {
			response.Body.Close()
		}
		return err == nil
	}

	replaced := begin()
	abandoned := visit(begin(), http.StatusSeeOther)
	visit(replaced, http.StatusNotFound)
	if w.do(http.MethodDelete, onboardingRoute+"oidc", nil).want(http.StatusOK); listening(abandoned) {
		t.Error("a cancelled sign-in still listens")
	}

	open := begin()
	browser.get(open, "Origin", "app://agentteam").want(http.StatusNotFound)
	page := visit(open, http.StatusSeeOther)
	visit(open, http.StatusNotFound)
	d.open().get(onboardingRoute+"oidc").refused(http.StatusNotFound, api.CodeNotFound)
	back := visit(page.String(), http.StatusFound)
	visit(back.String(), http.StatusOK)
	signedIn := as[gateway.SignedIn](w.get(onboardingRoute + "oidc"))
	if signedIn.User != "grace" || signedIn.Joined != signedIn.Targets[0].WorkspaceID || listening(page) {
		t.Errorf("the sign-in gave %+v, or still listens", signedIn)
	}
	for _, secret := range []string{page.Query().Get("state"), page.Query().Get("nonce"), page.Query().Get("code_challenge"), back.Query().Get("code")} {
		if strings.Contains(w.heard.String()+d.log.String()+d.authFile(), secret) {
			t.Errorf("%q is empty, or was shown, logged or saved", secret)
		}
	}

	// The computer is the first user's, and does not become the newcomer's.
	d.join(s)
	if target := w.choose(signedIn.Targets[0].ID).Target; target.Computer != "elsewhere" || target.MachineID != "" || as[api.Me](w.get(meRoute)).User.Name != "grace" {
		t.Errorf("the selection is %+v", target)
	}
	w.post(computerRoute, struct{}{}).refused(http.StatusConflict, gateway.CodeComputerTaken)
}

func TestALoginTrustsTheAuthorityThatTheMachineJoinedWith(t *testing.T) {
	t.Parallel()
	s, d := newSite(t), newDesk(t)
	var caFile string
	s.url, caFile = testserver.Front(t, s)
	machine := s.enrol("here")
	must(control.Apply(t.Context(), d.home, profile.Change{Join: &profile.Server{URL: s.url + "/", Pin: s.data.Pin(), CAFile: caFile, Key: machine.Key}}))
	w := d.open()
	if probe := as[gateway.Probe](w.post(onboardingRoute+"probe", gateway.ProbeRequest{URL: s.url})); probe.Trust != "known" || probe.Pin != s.data.Pin().String() {
		t.Errorf("the server is taken for %+v", probe)
	}
	w.enter(s)

	// The login keeps that trust when the entry has gone, and gives it to the next one.
	check(t, s.admin.RevokeMachine(t.Context(), machine.Machine.ID))
	w.post(computerRoute+"/check", nil).want(http.StatusOK)
	check(t, os.Rename(caFile, caFile+".away"))
	d.restart()
	w = d.open()
	if problem := w.get(meRoute).refused(http.StatusServiceUnavailable, gateway.CodeLoginUnavailable); !strings.Contains(problem.Detail, caFile) || w.active().Target == nil {
		t.Errorf("without the file, it says %q, or the login is gone", problem.Detail)
	}
	check(t, os.Rename(caFile+".away", caFile))
	if added := as[gateway.Computer](w.post(computerRoute, struct{}{})); !added.Created || d.servers()[0].CAFile != caFile {
		t.Errorf("added as %+v, it trusts %q", added, d.servers()[0].CAFile)
	}
}
