package elastic

import (
	"bytes"
	"testing"
	"time"

	"github.com/agentteam/agentteam/elastic/grant"
	qt "github.com/agentteam/agentteam/quictransport"
	"github.com/agentteam/agentteam/session/remote"
)

func TestPolicy_EachTakesItsRoute(t *testing.T) {
	onEveryCarrier(t, plain, func(w *world) {
		ctx, bulk := w.Context(), Options{Bulk: true}
		w.expect(ctx, search, Session, bulk)
		w.expect(ctx, read, Session)
		w.expect(ctx, read, Demand, bulk)
		w.expect(ctx, read, Reused, bulk)
		w.expect(ctx, read, Reused)
		w.expect(ctx, list, Session)
		w.expect(ctx, mutate, Demand)
		w.expect(ctx, mutate, Demand)
		w.expect(ctx, isolated, Demand)
		w.expect(ctx, isolated, Reused)

		w.fetch(w.person(), search, job{})
		time.Sleep(time.Second)
		w.expect(ctx, read, Warm, bulk)
		w.expect(ctx, search, Session)
		w.expect(ctx, mutate, Demand)
	})
}

func TestPolicy_DemandLinkTakesTwoRoundTripsWithATicket(t *testing.T) {
	simulate(t, plain, func(w *world) {
		for _, limit := range []time.Duration{rtt * 31 / 10, rtt * 21 / 10} {
			began := time.Now()
			if w.expect(w.Context(), read, Demand, Options{Bulk: true}); time.Since(began) > limit {
				w.Errorf("it took %v, want at most %v", time.Since(began), limit)
			}
			time.Sleep(6 * time.Second)
		}
	})
}

func TestPolicy_DownloadsLeaveRoomForWarmLinksAndAMutation(t *testing.T) {
	simulate(t, plain, func(w *world) {
		for range 20 {
			defer background(func() { w.fetch(w.Context(), read, job{Wait: 10 * time.Second}, Options{Bulk: true}) })()
		}
		time.Sleep(time.Second)
		w.expect(w.person(), mutate, Demand)
		time.Sleep(time.Second)
		w.expect(w.person(), read, Warm)
	})
}

func (w *world) wantFallbackOrUnavailable() {
	w.Helper()
	began := time.Now()
	w.expect(w.person(), read, Session, Options{Bulk: true})
	if reply, err := w.call(w.person(), mutate, job{}, Options{Body: bytes.NewReader(noise[:5000])}); err != nil || reply.Route.Link != Session || reply.Output != 5000 {
		w.Errorf("a mutation: %+v, %v", reply, err)
	}
	_, err := w.call(w.person(), isolated, job{})
	if w.wantCode(err, remote.CodeElasticUnavailable); time.Since(began) > time.Second {
		w.Errorf("it took %v", time.Since(began))
	}
	time.Sleep(time.Second)
	w.wantLinks(0, 0)
}

func TestCompatibility_OldDesktopWithoutCapabilityUsesFallbackOrStableUnavailable(t *testing.T) {
	simulate(t, setup{conditions: plain.conditions, daemon: func(*world) {}}, func(w *world) {
		w.wantFallbackOrUnavailable()
		w.wantMetric(3, "warm.events", "warm_event=skipped_ineligible", "reason=no_capability")
		_, err := w.call(w.Context(), newer, job{})
		w.wantCode(err, remote.CodeUnsupported)
	})
}

func rewriteHello(change func(*grant.Hello)) func(*qt.Offer) {
	return func(offer *qt.Offer) {
		var hello grant.Hello
		_ = remote.Decode(offer.Payload, &hello)
		change(&hello)
		offer.Payload = must(remote.Encode(hello))
	}
}

func TestCompatibility_RegistryOrProtocolMismatchUsesFallbackOrStableUnavailable(t *testing.T) {
	for reason, change := range map[string]func(*grant.Hello){
		"registry_mismatch": func(h *grant.Hello) { h.Registry = "other" },
		"protocol_mismatch": func(h *grant.Hello) { h.Protocol++ },
	} {
		simulate(t, setup{conditions: plain.conditions, offer: rewriteHello(change)}, func(w *world) {
			w.wantFallbackOrUnavailable()
			w.wantMetric(2, "fallbacks", "reason="+reason)
			w.wantMetric(1, "warm.events", "warm_event=cooldown", "reason="+reason)
		})
	}
}

func TestCompatibility_EmergencyDisablePreventsProactiveWarmAndDrainsExistingLinks(t *testing.T) {
	onEveryCarrier(t, plain, func(w *world) {
		w.warmUp()
		finished := background(func() { w.fetch(w.person(), read, job{Wait: 3 * time.Second}) })
		time.Sleep(time.Second)
		w.inv.SetWarmDisabled(true)
		time.Sleep(rtt)
		w.wantLinks(1, 0)
		finished()
		w.expect(w.person(), read, Session)
		w.expect(w.person(), read, Demand, Options{Bulk: true})
		time.Sleep(time.Second)
		if w.wantLinks(0, 1); w.lease().cooldown.failures > 0 || w.runs.Load() != 4 {
			w.Errorf("%d failures, %d runs", w.lease().cooldown.failures, w.runs.Load())
		}

		w.inv.SetWarmDisabled(false)
		time.Sleep(time.Second)
		w.expect(w.person(), read, Warm)
	})
}

func TestFallback_SafeRetryEndpointMayFallBack(t *testing.T) {
	onEveryCarrier(t, plain, func(w *world) {
		w.warmUp()
		for e, want := range map[*endpoint]LinkKind{&read: Session, &isolated: Demand} {
			w.runs.Store(0)
			time.AfterFunc(time.Second, w.breakBusyLinks)
			if got := w.fetch(w.person(), *e, job{Wait: 2 * time.Second, Size: 100}).Link; got != want || w.runs.Load() != 2 {
				w.Errorf("%s ended on %s after %d runs", e.ID, got, w.runs.Load())
			}
		}
	})
}

func TestFallback_SessionReadGoesOnOverTheNextSessionLink(t *testing.T) {
	onEveryCarrier(t, plain, func(w *world) {
		time.AfterFunc(time.Second, func() { _ = w.machine().session.Streams().Conn().Close() })
		if w.fetch(w.Context(), search, job{Wait: 2 * time.Second}); w.runs.Load() != 2 {
			w.Errorf("%d runs", w.runs.Load())
		}
	})
}

func TestFallback_NonIdempotentEndpointDoesNotRetryAfterInFlightFailure(t *testing.T) {
	onEveryCarrier(t, plain, func(w *world) {
		for _, e := range []endpoint{mutate, once} {
			// The cut falls on every step, from before the dial to after the answer.
			for cut := time.Duration(0); cut < 8*rtt; cut += rtt / 4 {
				w.runs.Store(0)
				timer := time.AfterFunc(cut, w.breakBusyLinks)
				_, err := w.call(w.Context(), e, job{Wait: rtt})
				timer.Stop()
				time.Sleep(6 * time.Second)
				runs, code := w.runs.Load(), remote.CodeOf(err)
				if runs > 1 || err == nil && runs != 1 || err != nil && code != remote.CodeOutcomeUnknown && runs != 0 {
					w.Errorf("%s cut at %v: %d runs and %q", e.ID, cut, runs, code)
				}
			}
		}
		if w.metric("requests", "result=outcome_unknown") == 0 {
			w.Error("no cut met a request")
		}
	})
}

func TestFallback_DemandOnlyEndpointIsNotInDefaultWarmProfile(t *testing.T) {
	profile := must(BuildProfile(remote.DefaultProfile, []remote.Descriptor{mutate.Descriptor, read.Descriptor, search.Descriptor, once.Descriptor}))
	if len(profile.Scopes) != 1 || profile.Scopes[0] != read.Scope() {
		t.Errorf("the profile is %v", profile.Scopes)
	}
	for _, safety := range []remote.Safety{remote.DemandOnly, remote.NonIdempotent, ""} {
		smuggled := read.Descriptor
		smuggled.Warm.Safety = safety
		if _, err := BuildProfile(remote.DefaultProfile, []remote.Descriptor{smuggled}); err == nil {
			t.Errorf("the profile took an endpoint that is %q", safety)
		}
		if _, err := remote.NewRegistry(smuggled); err == nil {
			t.Errorf("the registry took a warm endpoint that is %q", safety)
		}
	}
}
