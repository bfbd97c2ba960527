package elastic

import (
	"slices"
	"sync/atomic"
	"testing"
	"time"

	"github.com/agentteam/agentteam/elastic/grant"
	qt "github.com/agentteam/agentteam/quictransport"
	"github.com/agentteam/agentteam/session/remote"
)

func TestWarm_GrantIsCreatedUnderActiveLease(t *testing.T) {
	opens := make(chan grant.Open, 9)
	simulate(t, setup{conditions: plain.conditions, daemon: deaf(opens)}, func(w *world) {
		for range 3 {
			w.fetch(w.person(), read, job{})
		}
		if len(opens) != 1 {
			w.Fatalf("%d grants", len(opens))
		}
		if spec := (<-opens).Spec; spec.Purpose != grant.Warm || spec.Profile != remote.DefaultProfile || !slices.Equal(spec.Allowed, []remote.Scope{read.Scope(), list.Scope()}) {
			w.Errorf("the grant is for %+v", spec)
		}
	})
}

func TestWarm_FirstRequestDoesNotWaitForTheDial(t *testing.T) {
	onEveryCarrier(t, plain, func(w *world) {
		for _, want := range []LinkKind{Session, Warm, Warm} {
			began := time.Now()
			if route := w.fetch(w.person(), read, job{Size: 4096}); route.Link != want || route.Carrier != w.carrier || time.Since(began) > rtt*11/10 {
				w.Errorf("%+v took %v, want a %s link", route, time.Since(began), want)
			}
			time.Sleep(time.Second)
		}
	})
}

// offerLink sends the daemon a grant of the test's making, and says what became of it.
func (w *world) offerLink(allowed ...remote.Scope) (why string) {
	pool := w.inv.pool
	pool.mu.Lock()
	l := must(pool.add(w.machine().peer, grant.Spec{Purpose: grant.Warm, Allowed: allowed, IdleTimeout: time.Minute}))
	pool.unlock()
	pool.sendOpen(l)
	<-l.settled
	_, why = pool.claim(l)
	return why
}

func TestWarm_DesktopAcceptsMultiEndpointAllowlistAfterLocalRegistryValidation(t *testing.T) {
	simulate(t, plain, func(w *world) {
		if why := w.offerLink(read.Scope(), newer.Scope()); why != string(grant.RegistryMismatch) {
			w.Errorf("a list with an unknown version: %q", why)
		}
		w.wantMetric(0, "grant.refusals") // it did not even dial
		if why := w.offerLink(read.Scope(), list.Scope()); why != "" {
			w.Errorf("a list that it serves: %q", why)
		}
	})
}

func TestWarm_DifferentAllowedEndpointsReuseTheSameIdleLink(t *testing.T) {
	onEveryCarrier(t, setup{conditions: plain.conditions, policy: func(p *Policy) { p.MaxWarm = 1 }}, func(w *world) {
		w.warmUp()
		for _, e := range []endpoint{read, list, read, list} {
			w.expect(w.person(), e, Warm)
		}
		w.wantMetric(1, "warm.events", "warm_event=connected")
	})
}

// force sends an envelope on a link whatever the pool thinks, and returns the verdict.
func (w *world) force(conn qt.ServerConn, envelope remote.Envelope) error {
	x := must(remote.Begin(w.Context(), remote.NewStreams(conn), envelope, nil, w.machine().session.Pacer()))
	defer x.Close()
	err := x.Send()
	if err == nil {
		_, err = x.Head()
	}
	return err
}

func envelopeFor(e endpoint, j job) remote.Envelope {
	return remote.Envelope{Ticket: remote.NewTicket(), Endpoint: e.Scope(), TimeLeft: time.Minute, Input: must(remote.Encode(j))}
}

func (w *world) onlyLink() (conn qt.ServerConn) {
	w.inv.pool.each(func(l *link) { conn = l.conn })
	return conn
}

func TestWarm_AssignmentOutsideAllowlistIsRejected(t *testing.T) {
	onEveryCarrier(t, plain, func(w *world) {
		w.warmUp()
		w.runs.Store(0)
		if w.wantCode(w.force(w.onlyLink(), envelopeFor(mutate, job{})), remote.CodeNotAllowed); w.runs.Load() > 0 {
			w.Error("it ran")
		}
		w.expect(w.person(), isolated, Demand) // and the router does not try
	})
}

func TestWarm_BusyLinkEnforcesSingleFlight(t *testing.T) {
	onEveryCarrier(t, setup{conditions: plain.conditions, policy: func(p *Policy) { p.MaxWarm = 1 }}, func(w *world) {
		w.warmUp()
		defer background(func() { w.fetch(w.person(), read, job{Wait: 5 * time.Second}) })()
		time.Sleep(time.Second)
		w.expect(w.person(), read, Session)
		w.wantCode(w.force(w.onlyLink(), envelopeFor(read, job{})), remote.CodeMachineBusy)
	})
}

func TestWarm_FloorOpensReplacementWhileOneIsBusySubjectToCap(t *testing.T) {
	onEveryCarrier(t, plain, func(w *world) {
		w.warmUp()
		for _, want := range []LinkKind{Warm, Warm, Session} {
			defer background(func() {
				if got := w.fetch(w.person(), read, job{Wait: 10 * time.Second}).Link; got != want {
					w.Errorf("got %s, want %s", got, want)
				}
			})()
			time.Sleep(time.Second)
			w.wantLinks(2, 0)
		}
		w.wantMetric(1, "warm.events", "warm_event=skipped_warm_cap")
	})
}

func TestWarm_IdleCleanupConverges(t *testing.T) {
	onEveryCarrier(t, plain, func(w *world) {
		w.warmUp()
		w.expect(w.person(), isolated, Demand)
		time.Sleep(4 * time.Second)
		w.wantLinks(1, 1)
		time.Sleep(1500 * time.Millisecond)
		w.wantLinks(1, 0)
		time.Sleep(71 * time.Second)
		w.wantLinks(0, 0)
		w.wantMetric(0, "links")
		w.wantMetric(1, "warm.events", "warm_event=drained", "reason=lease_expired")
		if w.lease().peer != nil {
			w.Error("the lease is kept")
		}
	})
}

func TestWarm_MaxAgeCleanupConvergesAndDrainsABusyLink(t *testing.T) {
	onEveryCarrier(t, setup{conditions: plain.conditions, policy: func(p *Policy) { p.MaxAge = 5 * time.Second }}, func(w *world) {
		w.warmUp()
		if route := w.fetch(w.person(), read, job{Wait: 25 * time.Second}); route.Link != Warm || w.runs.Load() != 2 {
			w.Errorf("a request that outlived its link went %+v, in %d runs", route, w.runs.Load()-1)
		}
		if w.metric("link.cleanups", "reason=max_age") < 4 || w.lease().cooldown.failures > 0 {
			w.Errorf("%d links aged out, with %d failures", w.metric("link.cleanups", "reason=max_age"), w.lease().cooldown.failures)
		}
		time.Sleep(time.Minute)
		w.wantLinks(0, 0)
	})
}

func TestWarm_SessionGenerationCleanupConverges(t *testing.T) {
	simulate(t, setup{conditions: conditions{RoundTrip: rtt, BlockUDP: true}}, func(w *world) {
		w.warmUp()
		old := w.machine()
		finished := background(func() {
			if route := w.fetch(w.person(), mutate, job{Wait: 20 * time.Second}); route.Carrier != qt.WebSocket {
				w.Errorf("it went %+v", route)
			}
		})
		time.Sleep(time.Second)
		w.line.Change(func(c *conditions) { c.BlockUDP = false })
		<-old.current.Done()
		time.Sleep(time.Second)
		// The lease and the idle link went at once, and the mutation drains.
		w.wantLinks(0, 1)
		w.wantMetric(0, "warm.leases")
		w.wantMetric(1, "links", "phase=draining")
		if route := w.fetch(w.Context(), read, job{}); route.Carrier != qt.QUIC {
			w.Errorf("new work went %+v", route)
		}

		finished()
		time.Sleep(time.Second)
		w.wantLinks(0, 0)
		if _, kept := w.inv.peers.Load(old.session); kept || old.session.Context().Err() == nil {
			w.Error("the old generation is still there")
		}
		w.warmUp()
		w.inv.cleanup.retire(old.peer, whyReplaced)
		w.inv.cleanup.end(old.peer)
		w.wantLinks(1, 0)
	})
}

func TestWarm_ConnectTimeoutEntersCooldown(t *testing.T) {
	simulate(t, setup{conditions: plain.conditions, daemon: deaf(nil)}, func(w *world) {
		var granted []time.Time
		for range 6 * 60 * 4 {
			w.expect(w.person(), read, Session)
			if int(w.metric("warm.events", "warm_event=grant_created")) > len(granted) {
				granted = append(granted, time.Now())
			}
			time.Sleep(250*time.Millisecond - rtt)
		}
		for i, base := range []time.Duration{5, 10, 20, 40, 60, 60} {
			base *= time.Second
			if pause := granted[i+1].Sub(granted[i]) - 10*time.Second; pause < base-time.Second || pause > base*12/10+time.Second {
				w.Errorf("cooldown %d lasted %v, want %v and up to a fifth more", i, pause, base)
			}
		}
		if w.metric("warm.events", "warm_event=cooldown", "reason=connect_timeout") < 6 {
			w.Error("the reason was not recorded")
		}
	})
}

func TestWarm_TokenRejectEntersCooldown(t *testing.T) {
	var offers atomic.Int32
	spoilFirst := func(offer *qt.Offer) {
		if offers.Add(1) == 1 {
			offer.Bearer += "x"
		}
	}
	simulate(t, setup{conditions: plain.conditions, offer: spoilFirst}, func(w *world) {
		for range 4 {
			w.expect(w.person(), read, Session)
			time.Sleep(time.Second)
		}
		w.wantMetric(1, "warm.events", "warm_event=cooldown", "reason=token_rejected")
		w.wantMetric(1, "warm.events", "warm_event=grant_created")
		time.Sleep(3 * time.Second)
		w.expect(w.person(), read, Warm)
		w.inv.warm.drain(w.machine().peer, whyMaxAge)
		if w.lease().cooldown.failures != 0 {
			w.Error("a link that served its time did not clear the count")
		}
	})
}

func TestWarm_CapacitySkipIsObservedWithoutIncreasingFailureCount(t *testing.T) {
	simulate(t, plain, func(w *world) {
		for range 8 {
			defer background(func() { w.fetch(w.Context(), isolated, job{Wait: 3 * time.Second}) })()
		}
		time.Sleep(time.Second)
		w.expect(w.person(), read, Session)
		w.wantLinks(0, 8)
		w.wantMetric(1, "warm.events", "warm_event=skipped_capacity")
		if l := w.lease(); l.cooldown.failures > 0 || l.cooldown.active() {
			w.Errorf("the lease is %+v", l.cooldown)
		}
		// An idle demand link gives up its slot at once.
		time.Sleep(3 * time.Second)
		w.wantLinks(1, 7)
		w.wantMetric(1, "link.cleanups", "reason=slot_needed")
	})
}
