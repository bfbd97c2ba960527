package gateway_test

import (
	"net/http"
	"os"
	"strings"
	"sync"
	"testing"

	"github.com/agentteam/agentteam/api"
	"github.com/agentteam/agentteam/daemon/control"
	"github.com/agentteam/agentteam/daemon/enrol"
	"github.com/agentteam/agentteam/daemon/gateway"
	"github.com/agentteam/agentteam/daemon/profile"
)

const placeRoute = "/api/v1/enrolments/current"

func TestTheFirstMachineIsMadeOnceAndIsOnlineAtOnce(t *testing.T) {
	t.Parallel()
	s, d := newSite(t), newDesk(t)
	w := d.open()
	activation := gateway.Activation{Choice: gateway.Choice{ID: w.signIn(s).Targets[0].ID}}
	var windows sync.WaitGroup
	for _, w := range []*window{w, d.open(), d.open()} {
		w.do(http.MethodDelete, activeRoute, nil)
		windows.Go(func() { w.post(onboardingRoute+"activate", activation) })
	}
	windows.Wait()
	machines, entries, target := s.machines(), d.servers(), w.active().Target
	if len(machines) != 1 || !machines[0].Online || len(entries) != 1 || !entries[0].Agents || target.MachineID != machines[0].ID || target.Computer != "bound" {
		t.Fatalf("the server has %+v, and the selection is %+v", machines, target)
	}
	if again := as[gateway.Computer](w.post(computerRoute, struct{}{})); again.Created || again.MachineID != target.MachineID {
		t.Errorf("added again, it is %+v", again)
	}
	if listed := as[gateway.AvailableServers](w.get(availableRoute)).Targets; len(listed) != 1 || strings.Contains(w.heard.String()+d.log.String(), entries[0].Key) {
		t.Errorf("the machine is listed twice, or its key got out: %+v", listed)
	}

	// A server that cannot say is no reason to give the binding up.
	s.handle(placeRoute, func(w http.ResponseWriter, _ *http.Request) {
		refuse(w, http.StatusUnauthorized, api.CodeUnauthenticated)
	})
	d.restart()
	if now := d.open().active(); now.Target.Computer != "unverified" || now.SetupError == "" || d.servers()[0].Key != entries[0].Key {
		t.Errorf("unconfirmed, the selection is %+v, %+v", now, now.Target)
	}
	s.restore(placeRoute)

	check(t, s.admin.RevokeMachine(t.Context(), target.MachineID))
	if restored := d.open().active().Target; restored.Computer != "none" || len(d.servers()) != 0 {
		t.Errorf("a revoked computer stayed, or came back unasked, as %+v", restored)
	}
}

func TestAFirstMachineThatFailedIsMadeByTheNextWindow(t *testing.T) {
	t.Parallel()
	s, d := newSite(t), newDesk(t)
	w := d.open()
	target := w.signIn(s).Targets[0]
	route := "/api/v1/workspaces/" + target.WorkspaceID + "/machine-invites"
	s.handle(route, func(w http.ResponseWriter, _ *http.Request) {
		refuse(w, http.StatusServiceUnavailable, api.CodeShuttingDown)
	})
	if now := w.choose(target.ID); now.Target.Computer != "none" || now.SetupError == "" {
		t.Errorf("the selection is %+v, %+v", now, now.Target)
	}
	s.restore(route)
	if now := d.open().active(); now.Target.Computer != "bound" || !s.machines()[0].Online || d.servers()[0].Agents {
		t.Errorf("restored, the selection is %+v, or the machine runs agents unasked", now.Target)
	}
}

func TestAPersonWithAMachineAddsThisOneByAsking(t *testing.T) {
	s, d, w := entered(t)
	before := w.active()
	if before.Target.Computer != "none" || before.Target.MachineID != "" || len(d.servers()) != 0 {
		t.Fatalf("unasked, the selection is %+v", before.Target)
	}
	w.post(computerRoute, gateway.ComputerRequest{Name: "elsewhere"}).refused(http.StatusConflict, api.CodeNameTaken)
	s.enrol(enrol.DefaultName())
	added := as[gateway.Computer](w.post(computerRoute, gateway.ComputerRequest{NoAgents: true}))
	if now := w.active(); !added.Created || added.MachineName != enrol.DefaultName()+"-2" || now.Target.MachineID != added.MachineID || now.Generation != before.Generation || d.servers()[0].Agents {
		t.Errorf("it was added as %+v, and the selection is %+v", added, now.Target)
	}
	check(t, s.admin.RevokeMachine(t.Context(), added.MachineID))
	if checked := as[gateway.Target](w.post(computerRoute+"/check", nil)); checked.Computer != "none" || len(d.servers()) != 0 {
		t.Errorf("revoked, it is %+v", checked)
	}
}

func TestAKeyThatStandsForAnotherMachineIsGivenUp(t *testing.T) {
	s, d, w := entered(t)
	w.post(computerRoute, struct{}{}).want(http.StatusOK)
	other := s.enrol("other")
	s.handle(placeRoute, func(w http.ResponseWriter, r *http.Request) {
		r.Header.Set("Authorization", "Bearer "+other.Key)
		s.backend.ServeHTTP(w, r)
	})
	if checked := as[gateway.Target](w.post(computerRoute+"/check", nil)); checked.Computer != "none" || len(d.servers()) != 0 {
		t.Errorf("it is %+v", checked)
	}
}

func TestAMachineKeyGivesTheRendererNoRights(t *testing.T) {
	t.Parallel()
	s, d := newSite(t), newDesk(t)
	w := d.open()
	if probe := as[gateway.Probe](w.post(onboardingRoute+"probe", gateway.ProbeRequest{URL: s.joinString().String()})); probe.URL != s.server.URL() {
		t.Errorf("the join string leads to %+v", probe)
	}
	d.join(s)
	listed := as[gateway.AvailableServers](w.get(availableRoute)).Targets[0]
	if now := w.choose(listed.ID).Target; now.Kind != "machine" || now.MachineID != s.machines()[0].ID {
		t.Errorf("the selection is %+v", now)
	}
	for _, route := range []string{meRoute, machinesRoute} {
		w.get(route).refused(http.StatusUnauthorized, gateway.CodeSignInRequired)
	}
}

func TestAgentsAreAllowedOnlyOnTheSelectedMachine(t *testing.T) {
	s, d, w := entered(t)
	allow := func(allowed bool) answer {
		return w.do(http.MethodPut, computerRoute+"/agents", gateway.AgentsChoice{Allowed: allowed})
	}
	d.join(newSite(t))
	allow(true).refused(http.StatusNotFound, api.CodeNotFound)

	// It joins at another address than the login's.
	d.join(s)
	w.post(computerRoute+"/check", nil).want(http.StatusOK)
	for _, allowed := range []bool{true, false} {
		now, entries := as[gateway.ActiveServer](allow(allowed)).Target, d.servers()
		if now.Agents != allowed || entries[1].Agents != allowed || entries[0].Agents || now.Server != entries[1].Name || now.ServerURL == entries[1].URL {
			t.Errorf("after %t, the selection is %+v", allowed, now)
		}
	}
}

func TestAServerThatHasForgottenTheKeyTakesNoShareAway(t *testing.T) {
	s, d, w := entered(t)
	w.post(computerRoute, struct{}{}).want(http.StatusOK)
	must(control.Apply(t.Context(), d.home, profile.Change{Share: &profile.Folder{Name: "app", Path: t.TempDir()}}))
	// So answers a server that was restored from a backup older than the machine.
	s.handle(placeRoute, func(w http.ResponseWriter, r *http.Request) {
		r.Header.Set("Authorization", r.Header.Get("Authorization")+"x")
		s.backend.ServeHTTP(w, r)
	})
	now := d.open().active()
	if entries := d.servers(); len(entries) != 1 || len(entries[0].Folders) != 1 || now.Target.Computer != "unverified" || !strings.Contains(now.SetupError, "agentteam leave") {
		t.Fatalf("%d entries are left, and the selection is %+v, %+v", len(entries), now, now.Target)
	}
	w.post(computerRoute, struct{}{}).refused(http.StatusConflict, gateway.CodeComputerTaken)
	s.restore(placeRoute)
	if checked := as[gateway.Target](w.post(computerRoute+"/check", nil)); checked.Computer != "bound" {
		t.Errorf("with the right database, it is %+v", checked)
	}
}

func TestAProfileThatCannotBeChangedSpendsNoInvite(t *testing.T) {
	s, d, w := entered(t)
	check(t, os.WriteFile(profile.Path(d.home), []byte("typo: 1\n"), 0o600))
	if a, machines := w.post(computerRoute, struct{}{}), s.machines(); !strings.Contains(a.body, "line 1") || len(machines) != 1 {
		t.Fatalf("got %s, and the server has %d machines", a.body, len(machines))
	}
	check(t, os.Remove(profile.Path(d.home)))
	w.post(computerRoute, struct{}{}).want(http.StatusOK)
}
