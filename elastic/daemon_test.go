package elastic

import (
	"strings"
	"testing"
	"time"

	qt "github.com/agentteam/agentteam/quictransport"
	"github.com/agentteam/agentteam/session/remote"
)

func TestDesktop_DialsWithTheGrantAndNeverTheMachineKey(t *testing.T) {
	inspect := func(offer *qt.Offer) {
		if strings.Contains(offer.Bearer+string(offer.Payload), "machine key") {
			t.Error("the machine key was presented")
		}
	}
	onEveryCarrier(t, setup{conditions: plain.conditions, offer: inspect}, func(w *world) { w.expect(w.Context(), isolated, Demand) })
}

func TestDesktop_DialsTheNodeThatTheGrantNamesAndReportsABadURL(t *testing.T) {
	simulate(t, plain, func(w *world) {
		w.inv.pool.nodeURL = "http://192.0.2.1"
		_, err := w.call(w.Context(), isolated, job{})
		if w.wantCode(err, remote.CodeElasticUnavailable); !strings.Contains(err.Error(), "dial_failed") {
			w.Errorf("got %v", err)
		}
		w.inv.pool.nodeURL = w.site.URL
		w.expect(w.Context(), isolated, Demand)
	})
}

func TestDesktop_GivesUpADialInTime(t *testing.T) {
	simulate(t, plain, func(w *world) {
		w.line.Change(func(c *conditions) { c.BlockNewUDP, c.BlockTCP = true, true })
		began := time.Now()
		if w.expect(w.Context(), mutate, Session); time.Since(began) > 11*time.Second {
			w.Errorf("after %v", time.Since(began))
		}
	})
}

func TestDesktop_ClosesIdleAndOldLinksThatTheServerForgot(t *testing.T) {
	for name, c := range map[string]struct {
		policy      func(*Policy)
		wait, close time.Duration
	}{
		"idle":           {nil, 0, 17 * time.Second},
		"old while busy": {func(p *Policy) { p.MaxAge, p.DemandIdle = time.Second, time.Hour }, 25 * time.Second, 12 * time.Second},
	} {
		t.Run(name, func(t *testing.T) {
			onEveryCarrier(t, setup{conditions: plain.conditions, policy: c.policy}, func(w *world) {
				via := must(w.inv.router.route(w.Context(), w.machine(), &isolated.Descriptor, false, false, time.Now().Add(time.Minute)))
				defer w.inv.router.release(via, false)
				if err := w.force(via.streams.Conn(), envelopeFor(isolated, job{Wait: c.wait})); err != nil {
					w.Error(err)
				}
				time.Sleep(c.close)
				w.wantLinks(0, 0)
			})
		})
	}
}
