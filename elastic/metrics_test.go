package elastic

import (
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"go.opentelemetry.io/otel/attribute"

	"github.com/agentteam/agentteam/elastic/grant"
	qt "github.com/agentteam/agentteam/quictransport"
	"github.com/agentteam/agentteam/session/remote"
)

// afterABusyDay runs a test once every path that records anything has been taken.
func afterABusyDay(t *testing.T, test func(w *world, secrets []string)) {
	secrets := []string{machineID, "workspace-0815", "node-a", "machine key", "/home/secret", "192.0.2.1", "198.51.100", "eyJ"} // the last begins every token
	var offers atomic.Int32
	spoilFirst := func(offer *qt.Offer) {
		if offers.Add(1) == 1 {
			offer.Bearer = "/home/secret"
		}
	}
	simulate(t, setup{conditions: plain.conditions, offer: spoilFirst}, func(w *world) {
		w.fetch(w.person(), read, job{})
		time.Sleep(10 * time.Second)
		for _, fail := range []string{"", "public", "private"} {
			_, _ = w.call(w.person(), read, job{Fail: fail})
		}
		w.fetch(remote.WithOrigin(w.Context(), "/home/secret", "/home/secret"), mutate, job{})
		w.fetch(remote.WithOrigin(w.Context(), remote.OriginUserInteractive, "/home/secret"), search, job{})
		time.AfterFunc(time.Second, w.breakBusyLinks)
		w.fetch(w.person(), read, job{Wait: 2 * time.Second})
		w.inv.pool.each(func(l *link) {
			secrets = append(secrets, l.id, l.peer.key.Generation)
			_ = grant.LinkFailed.Send(w.client, grant.Failure{LinkID: l.id, Reason: "/home/secret"})
		})
		time.Sleep(10 * time.Second)
		test(w, secrets)
	})
}

func TestObservability_MetricsLabelsAreAllowlisted(t *testing.T) {
	afterABusyDay(t, func(w *world, _ []string) {
		w.series(func(name string, labels attribute.Set, _ int64) {
			for _, label := range labels.ToSlice() {
				if value := label.Value.AsString(); value != "unknown" && !slices.Contains(w.inv.metrics.allowed[label.Key], value) {
					w.Errorf("%s has %s=%s", name, label.Key, value)
				}
			}
		})
		w.wantMetric(1, "requests", "origin=unknown")
	})
}

func TestObservability_TokensSocketsPathsAndIDsAreNotEmittedAsLabels(t *testing.T) {
	afterABusyDay(t, func(w *world, secrets []string) {
		w.series(func(name string, labels attribute.Set, _ int64) {
			for _, secret := range secrets {
				if text := labels.Encoded(attribute.DefaultEncoder()); strings.Contains(text, secret) {
					w.Errorf("%s has %s", name, text)
				}
			}
		})
	})
}

func TestObservability_RouteReconcileCleanupCooldownFallbackAndResultRecordBoundedOutcomes(t *testing.T) {
	afterABusyDay(t, func(w *world, _ []string) {
		for _, want := range [][]string{
			{"routes", "endpoint=read", "link=warm", "carrier=quic"},
			{"routes", "endpoint=mutate", "link=demand"},
			{"warm.events", "warm_event=eligible"},
			{"warm.events", "warm_event=lease_refreshed", "origin=user_interactive", "profile=" + remote.DefaultProfile},
			{"warm.events", "warm_event=exists"},
			{"warm.events", "warm_event=grant_created"},
			{"warm.events", "warm_event=connected"},
			{"warm.events", "warm_event=closed"},
			{"warm.events", "warm_event=skipped_background"},
			{"warm.events", "warm_event=cooldown", "reason=token_rejected"},
			{"link.cleanups", "purpose=warm"},
			{"fallbacks", "endpoint=read", "reason=link_failed"},
			{"requests", "result=ok", "link=session"},
			{"requests", "result=endpoint_error"},
			{"requests", "result=internal"},
			{"assign.duration", "link=warm"},
			{"request.duration", "link=warm"},
			{"links", "purpose=warm", "phase=idle", "carrier=quic"},
		} {
			if w.metric(want[0], want[1:]...) == 0 {
				w.Errorf("nothing was recorded for %v", want)
			}
		}
	})
}

func TestObservability_TraceFollowsARequestToItsHandler(t *testing.T) {
	simulate(t, plain, func(w *world) {
		w.fetch(w.Context(), read, job{Size: 10})
		spans := w.spans.Ended()
		if len(spans) != 2 || spans[0].Name() != "handle read" || spans[0].Parent().SpanID() != spans[1].SpanContext().SpanID() {
			w.Errorf("the spans are %v", spans)
		}
	})
}
