package gateway_test

import (
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/coder/websocket"

	"github.com/agentteam/agentteam/api"
	"github.com/agentteam/agentteam/daemon/control"
	"github.com/agentteam/agentteam/daemon/gateway"
	"github.com/agentteam/agentteam/daemon/profile"
	"github.com/agentteam/agentteam/daemon/userauth"
)

func TestASwitchEndsTheOldGenerationOfOneWindow(t *testing.T) {
	s, d, w := entered(t)
	second := must(s.admin.CreateWorkspace(t.Context(), "second"))
	var target string
	for _, listed := range as[gateway.AvailableServers](w.get(onboardingRoute + "workspaces")).Targets {
		if listed.WorkspaceID == second.ID {
			target = listed.ID
		}
	}
	bystander := d.open()
	before := bystander.active()
	events, theirs, stream := w.follow(eventsRoute), bystander.follow(eventsRoute), w.dial(activeRoute+"/stream")
	first := must(next(t, stream))

	ended, waiting := make(chan error, 3), make(chan struct{})
	s.handle(eventsRoute, echo(ended))
	socket := w.dial(eventsRoute)
	s.handle("/unread", func(w http.ResponseWriter, _ *http.Request) {
		var err error
		for block := make([]byte, 1<<20); err == nil; {
			_, err = w.Write(block)
		}
		ended <- err
	})
	w.follow("/unread")
	s.handle("/silent", func(_ http.ResponseWriter, r *http.Request) {
		close(waiting)
		<-r.Context().Done()
		ended <- r.Context().Err()
	})
	silent := make(chan answer)
	go func() { silent <- w.get("/silent") }()
	<-waiting

	if same := w.choose(first.Target.ID); same.Generation != first.Generation {
		t.Errorf("choosing the same again made generation %d", same.Generation)
	}
	if now := w.choose(target); now.Generation != first.Generation+1 || now.Target.WorkspaceName != "second" {
		t.Errorf("after %+v comes %+v", first, now)
	}
	if told := must(next(t, stream)); told.Target.ID != target {
		t.Errorf("the stream says %+v", told.Target)
	}
	(<-silent).refused(http.StatusConflict, gateway.CodeActiveServerChanged)
	if _, err := io.ReadAll(events); err == nil {
		t.Error("the old event stream ended as if it were whole")
	}
	if _, _, err := socket.Read(t.Context()); err == nil {
		t.Error("the old WebSocket goes on")
	}
	for range cap(ended) {
		<-ended
	}

	if now := bystander.active(); now.Generation != before.Generation || now.Target.ID != first.Target.ID {
		t.Errorf("the other window moved to %+v", now.Target)
	}
	must(theirs.Read(make([]byte, 1)))
	if none := as[gateway.ActiveServer](w.do(http.MethodDelete, activeRoute, nil)); none.Target != nil || none.Generation != first.Generation+2 || w.active() != none {
		t.Errorf("cleared, the selection is %+v", none)
	}
	w.get(meRoute).refused(http.StatusConflict, gateway.CodeActiveServerRequired)
}

func TestTheSelectionOutlivesItsBearer(t *testing.T) {
	_, d, w := entered(t)
	cleared := as[gateway.ActiveServer](w.do(http.MethodDelete, activeRoute, nil))
	renewed := newWindow(t, w.base, d.lease("/renew", w.lease.Session))
	if now := renewed.active(); renewed.lease.Bearer == w.lease.Bearer || now != cleared {
		t.Errorf("with a new bearer the selection is %+v", now)
	}
	chosen := renewed.choose(as[gateway.AvailableServers](w.get(availableRoute)).Targets[0].ID)
	if w.active().Generation != chosen.Generation {
		t.Error("the old bearer sees another selection")
	}
}

func TestLogoutEndsTheLoginTheSessionAndTheLastTarget(t *testing.T) {
	s, d, w := entered(t)
	other := d.open()
	stream, theirs, events := w.dial(activeRoute+"/stream"), other.dial(activeRoute+"/stream"), w.follow(eventsRoute)
	must(next(t, stream))
	must(next(t, theirs))
	w.post(onboardingRoute+"logout", nil).want(http.StatusOK)

	_, err := next(t, stream)
	for err == nil {
		_, err = next(t, stream)
	}
	if _, again := next(t, w.dial(activeRoute+"/stream")); websocket.CloseStatus(err) != 4401 || websocket.CloseStatus(again) != 4401 {
		t.Errorf("the stream ended with %v, and a new one with %v", err, again)
	}
	_, _ = io.ReadAll(events)
	w.get(activeRoute).refused(http.StatusUnauthorized, gateway.CodeUISessionInvalid)
	if told := must(next(t, theirs)); told.Target != nil {
		t.Errorf("the other window keeps %+v", told.Target)
	}
	if logins := must(s.admin.Logins(t.Context())); len(logins) != 0 || strings.TrimSpace(d.authFile()) != "accounts: []" {
		t.Errorf("the server has %v, and the file:\n%s", logins, d.authFile())
	}
}

func TestANewWindowStartsWithTheLastTargetIfThatExists(t *testing.T) {
	s, d, w := entered(t)
	last := w.active().Target.ID
	s.down.Store(true)
	d.restart()
	if now := d.open().active().Target; now == nil || now.ID != last || now.State != "unreachable" {
		t.Fatalf("with the server down, the window starts with %+v", now)
	}
	s.down.Store(false)
	d.open().get(meRoute).want(http.StatusOK)

	check(t, os.WriteFile(userauth.Path(d.home), []byte(strings.Replace(d.authFile(), last, "gone", 1)), 0o600))
	d.restart()
	if now := d.open().active(); now.Target != nil || strings.Contains(d.authFile(), "last_target") {
		t.Errorf("the window starts with %+v, and the file is:\n%s", now.Target, d.authFile())
	}
}

func TestAQuarantinedServerIsClosedUntilItIsRepaired(t *testing.T) {
	t.Parallel()
	s, d := newSite(t), newDesk(t)
	must(control.Apply(t.Context(), d.home, profile.Change{Join: &profile.Server{URL: s.url, Pin: s.data.Pin(), Key: s.enrol("here").Key}}))
	repair := func(caFile string) error {
		entries := d.servers()
		entries[0].CAFile = caFile
		check(t, profile.Save(d.home, &profile.Profile{Servers: entries}))
		_, err := control.Repair(t.Context(), d.home, "")
		return err
	}
	w := d.open()
	target, link := w.enter(s), s.link()
	if target.Computer != "bound" || target.MachineName != "here" {
		t.Errorf("an entry without IDs gives %+v", target)
	}
	events := w.follow(eventsRoute)

	if repair(filepath.Join(d.home, "missing.pem")) == nil {
		t.Fatal("a server that cannot be started was repaired")
	}
	// The stopped link's last dial may still arrive, and has no part in the API.
	calls := func() int { return strings.Count(s.arrived.String(), " "+api.Prefix+"/") }
	before := calls()
	if _, err := io.ReadAll(events); err == nil || w.active().Target != nil || d.open().active().Target != nil {
		t.Error("a selection or its traffic goes on")
	}
	w.get(meRoute).refused(http.StatusConflict, gateway.CodeActiveServerRequired)
	w.do(http.MethodPut, activeRoute, gateway.Choice{ID: target.ID}).refused(http.StatusConflict, gateway.CodeServerQuarantined)
	w.post(onboardingRoute+"link", gateway.LinkSignIn{Link: link}).refused(http.StatusConflict, gateway.CodeServerQuarantined)
	if listed := as[gateway.AvailableServers](w.get(onboardingRoute + "workspaces")).Targets; listed[0].State != "quarantined" || calls() != before {
		t.Errorf("it is listed as %+v, and got %d requests", listed, calls()-before)
	}

	check(t, repair(""))
	w.choose(target.ID)
	as[api.Me](w.get(meRoute))
}
