//go:build unix

package control

import (
	"errors"
	"net/http"
	"os"
	"os/exec"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/agentteam/agentteam/api"
	"github.com/agentteam/agentteam/daemon/uisession"
)

// application is a process that stands for a desktop application, until crash.
func application(t *testing.T) (as Caller, crash func()) {
	cmd := exec.Command("sleep", "600")
	must(t, cmd.Start())
	crash = func() { _, _ = cmd.Process.Kill(), cmd.Wait() }
	t.Cleanup(crash)
	return Caller{OwnerElectron, cmd.Process.Pid}, crash
}

// host is an attached client, which gives the codes of refusals.
type host struct {
	*Client
	t *testing.T
}

func attach(t *testing.T, home string) host {
	c, err := Attach(t.Context(), home)
	must(t, err)
	return host{c, t}
}

func (h host) post(route string, in request, out any) string {
	if out == nil {
		out = new(any)
	}
	err := h.call(h.t.Context(), http.MethodPost, route, in, out)
	if refusal, ok := errors.AsType[*api.Problem](err); ok {
		return refusal.Code
	} else if err != nil {
		return err.Error()
	}
	return ""
}

func (h host) want(code, route string, caller Caller) {
	h.t.Helper()
	if got := h.post(route, request{Caller: caller}, nil); got != code {
		h.t.Errorf("%s as %+v gives %q, want %q", route, caller, got, code)
	}
}

func TestAttachingToAnExternalDaemonGivesSessionsButNoOwnership(t *testing.T) {
	app, _ := application(t)
	for kind, other := range map[Kind]Kind{OwnerCLI: OwnerService, OwnerService: OwnerCLI} {
		home, listener, _ := running(t, Caller{Kind: kind})
		h := attach(t, home)
		h.want("", sessionsRoute, app)
		h.want(codeNotOrphaned, adoptRoute, app)
		h.want(codeNotOwner, shutdownRoute, app)
		h.want(codeNotOwner, shutdownRoute, Caller{Kind: other})
		if listener.isStopping() || h.Owner != (Owner{kind, h.Process}) {
			t.Errorf("it is stopping, or its owner is %+v", h.Owner)
		}
		h.want("", shutdownRoute, Caller{Kind: kind})
		h.want("", shutdownRoute, Caller{Kind: kind})
		<-listener.Stopping()
	}
}

func TestOnlyAnOrphanIsAdoptedAndThatRotatesTheCapability(t *testing.T) {
	first, crash := application(t)
	second, _ := application(t)
	home, listener, daemon := running(t, first)
	old := attach(t, home)
	var lease uisession.Lease
	old.post(sessionsRoute, request{}, &lease)
	old.want(codeNotOrphaned, adoptRoute, second)
	old.want(codeNotOwner, shutdownRoute, second)
	old.want(codeNotOwner, shutdownRoute, Caller{OwnerCLI, first.PID})

	crash()
	if status, err := Ask(t.Context(), home); err != nil || !status.Orphaned {
		t.Fatalf("after its owner's crash, the daemon is %+v, %v", status, err)
	}
	old.want(codeNotOwner, shutdownRoute, first)
	old.want(codeNotOrphaned, adoptRoute, Caller{OwnerCLI, os.Getpid()})
	old.want(codeRefused, adoptRoute, first)
	var adopted atomic.Int32
	var adopting sync.WaitGroup
	for range 8 {
		adopting.Go(func() {
			if old.post(adoptRoute, request{Caller: second}, nil) == "" {
				adopted.Add(1)
			}
		})
	}
	adopting.Wait()

	h := attach(t, home)
	if _, _, alive := daemon.sessions.Lookup(lease.Bearer); alive || lease.Bearer == "" || adopted.Load() != 1 || h.Owner.Process.PID != second.PID || h.Instance != old.Instance {
		t.Errorf("%d adopted it, it is now %+v, and the old session lives: %v", adopted.Load(), h.Identity, alive)
	}
	old.want(api.CodeUnauthenticated, sessionsRoute, second)
	h.want("", shutdownRoute, second)
	<-listener.Stopping()
}

func TestAdoptionThatCannotBeRecordedChangesNothing(t *testing.T) {
	first, crash := application(t)
	home, listener, _ := running(t, first)
	h := attach(t, home)
	crash()
	must(t, errors.Join(os.Remove(receiptPath(home)), os.Mkdir(receiptPath(home), 0o700)))
	h.want(codeRefused, adoptRoute, Caller{OwnerElectron, os.Getpid()})
	h.want("", shutdownRoute, Caller{Kind: OwnerCLI}) // as for any orphan, and with the old capability
	<-listener.Stopping()
	h.want(api.CodeShuttingDown, adoptRoute, Caller{OwnerElectron, os.Getpid()})
}

func TestEveryChangeChecksInstanceProcessOwnerAndCapability(t *testing.T) {
	home, listener, daemon := running(t)
	for _, route := range []string{
		sessionsRoute, sessionsRoute + "/reconcile", sessionsRoute + "/renew", sessionsRoute + "/revoke", adoptRoute, shutdownRoute, changesRoute, repairRoute,
	} {
		for _, c := range []struct {
			code  string
			spoil func(*Client)
		}{
			{api.CodeUnauthenticated, func(c *Client) { c.capability = "" }},
			{codeWrongInstance, func(c *Client) { c.Instance = "earlier" }},
			{codeWrongInstance, func(c *Client) { c.Process.PID++ }},
			{codeWrongInstance, func(c *Client) { c.Process.Start += "0" }},
			{codeOwnerChanged, func(c *Client) { c.Owner.Process.Start += "0" }},
		} {
			h := attach(t, home)
			c.spoil(h.Client)
			h.want(c.code, route, Caller{Kind: OwnerCLI})
		}
	}
	if listener.isStopping() || daemon.changes.Load() > 0 {
		t.Error("a refused request had its effect")
	}
}

func TestSessionIsCreatedReconciledRenewedAndRevoked(t *testing.T) {
	home, _, daemon := running(t)
	h := attach(t, home)
	var created, reconciled, renewed uisession.Lease
	h.post(sessionsRoute, request{}, &created)
	it := request{Session: created.Session}
	h.post(sessionsRoute+"/reconcile", it, &reconciled)
	h.post(sessionsRoute+"/renew", it, &renewed)
	if session, _, ok := daemon.sessions.Lookup(renewed.Bearer); !ok || session.ID != created.Session || reconciled.Bearer != created.Bearer || renewed.Generation != 2 {
		t.Errorf("got %+v, %+v and %+v", created, reconciled, renewed)
	}
	window := host{&Client{h.Identity, h.url, renewed.Bearer}, t}
	window.want(api.CodeUnauthenticated, sessionsRoute, Caller{})
	h.post(sessionsRoute+"/revoke", it, nil)
	if code := h.post(sessionsRoute+"/renew", it, nil); code != codeSessionUnknown {
		t.Errorf("after revoking, renewing gives %q", code)
	}
}
