package elastic

import (
	"context"
	"testing"
	"time"

	"github.com/agentteam/agentteam/session/remote"
)

func TestOrigin_UserInteractiveRequestRefreshesLease(t *testing.T) {
	simulate(t, plain, func(w *world) {
		for range 5 {
			w.fetch(w.person(), read, job{})
			if left := time.Until(w.lease().expires); left < 74*time.Second {
				w.Errorf("the lease has %v left", left)
			}
			time.Sleep(time.Minute)
		}
		w.expect(w.person(), read, Warm)
	})
}

func testOriginKeepsNothingWarm(t *testing.T, mark func(context.Context) context.Context) {
	simulate(t, plain, func(w *world) {
		ctx := mark(w.Context())
		w.expect(ctx, read, Session)
		w.expect(ctx, read, Demand, Options{Bulk: true})
		time.Sleep(5500 * time.Millisecond)
		w.wantLinks(0, 0)
		w.wantMetric(0, "warm.events", "warm_event=grant_created")

		// It may use a person's link, and does not make that last.
		w.warmUp()
		expires := w.lease().expires
		w.expect(ctx, read, Warm)
		for range 80 {
			time.Sleep(time.Second)
			if w.fetch(ctx, read, job{}); w.lease().expires.After(expires) {
				w.Fatal("the lease was extended")
			}
		}
		w.wantLinks(0, 0)
	})
}

func TestOrigin_BackgroundDefaultDoesNotCreateOrRefreshLease(t *testing.T) {
	testOriginKeepsNothingWarm(t, func(ctx context.Context) context.Context { return ctx })
}

func TestOrigin_SystemInternalDoesNotCreateOrRefreshLease(t *testing.T) {
	testOriginKeepsNothingWarm(t, func(ctx context.Context) context.Context {
		return remote.WithOrigin(ctx, remote.OriginSystemInternal, remote.CauseService)
	})
}

func TestOrigin_DoesNotLeakIntoAsynchronousWorkUnlessRemarked(t *testing.T) {
	simulate(t, plain, func(w *world) {
		request, finish := context.WithCancel(w.person())
		request = remote.WithOrigin(request, remote.OriginUserInteractive, remote.CauseWebAPI)
		detached := context.WithoutCancel(request)
		background(func() { w.fetch(detached, read, job{}) })()
		finish()
		later, cancel := context.WithTimeout(detached, time.Minute)
		defer cancel()
		background(func() { w.fetch(later, read, job{}) })()
		w.wantMetric(0, "warm.leases")

		w.fetch(remote.WithOrigin(later, remote.OriginUserInteractive, remote.CauseTask), read, job{})
		w.wantMetric(1, "warm.leases")
	})
}

func TestOrigin_DemandOnlyRequestRefreshesLeaseAndKeepsItsRouteAndNoRetry(t *testing.T) {
	simulate(t, plain, func(w *world) {
		w.expect(w.person(), mutate, Demand)
		time.Sleep(time.Second)
		w.wantLinks(1, 1)
		w.expect(w.person(), mutate, Demand)

		time.AfterFunc(time.Second, w.breakBusyLinks)
		_, err := w.call(w.person(), mutate, job{Wait: 2 * time.Second})
		if w.wantCode(err, remote.CodeOutcomeUnknown); w.runs.Load() != 3 {
			w.Errorf("%d runs for three requests", w.runs.Load())
		}
	})
}

func (w *world) breakBusyLinks() {
	w.inv.pool.each(func(l *link) {
		if l.busy() {
			go l.conn.Close()
		}
	})
}
