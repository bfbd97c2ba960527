package quictransport_test

import (
	"context"
	"net"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	qt "github.com/agentteam/agentteam/quictransport"
	"github.com/agentteam/agentteam/quictransport/transporttest"
)

const rtt = 40 * time.Millisecond

type conditions = transporttest.Conditions

func onUpgrade(instead http.HandlerFunc) func(*transporttest.Site) {
	return func(s *transporttest.Site) {
		s.Front = func(next http.Handler) http.Handler {
			return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
				if r.Header.Get("Upgrade") != "" {
					instead(w, r)
				} else {
					next.ServeHTTP(w, r)
				}
			})
		}
	}
}

func TestAutoFindsAWayThrough(t *testing.T) {
	open := func(*transporttest.Site) {}
	refuse := onUpgrade(func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusForbidden) })
	silent := onUpgrade(func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() })
	for name, c := range map[string]struct {
		line   conditions
		front  func(*transporttest.Site)
		want   qt.Carrier
		why    string
		within time.Duration
	}{
		"an open network":          {conditions{RoundTrip: rtt}, open, qt.QUIC, "UDP gets through", 3 * rtt},
		"a slow line":              {conditions{RoundTrip: 600 * time.Millisecond}, open, qt.QUIC, "UDP gets through", 2 * time.Second},
		"only UDP":                 {conditions{RoundTrip: rtt, BlockTCP: true}, open, qt.QUIC, "UDP gets through", 3 * rtt},
		"an MTU of 1280":           {conditions{RoundTrip: rtt, MaxPacket: 1280 - 48}, open, qt.QUIC, "UDP gets through", 3 * rtt},
		"UDP dropped":              {conditions{RoundTrip: rtt, BlockUDP: true}, open, qt.WebSocket, "UDP seems to be blocked", 500 * time.Millisecond},
		"large packets vanish":     {conditions{RoundTrip: rtt, MaxPacket: 1000}, open, qt.WebSocket, "large packets vanish", 2 * time.Second},
		"Upgrade refused":          {conditions{RoundTrip: rtt, BlockUDP: true}, refuse, qt.HTTP2, "WebSocket did not get through", time.Second},
		"a middlebox stays silent": {conditions{RoundTrip: rtt, BlockUDP: true}, silent, qt.HTTP2, "WebSocket did not get through", 4 * time.Second},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				d := openDoor(t, transporttest.NewLine(c.line), c.front)
				dialer, began := d.Dialer(qt.Auto), time.Now()
				link := must(dialSession(t, dialer, hello))
				if took := time.Since(began); link.Carrier() != c.want || !strings.Contains(link.Why, c.why) || took > c.within {
					t.Fatalf("on %s after %v because %q", link.Carrier(), took, link.Why)
				}
				serve(t, link, echo)
				roundTrip(t, <-d.conns, strings.Repeat("x", 100_000))
				time.Sleep(time.Second)
				if len(d.conns) > 0 {
					t.Error("the race greeted more than once")
				}

				// What worked is remembered, for both kinds of link.
				for _, dial := range []dialFunc{dialRequest, dialSession} {
					began = time.Now()
					if again := must(dial(t, dialer, hello)); again.Carrier() != c.want || time.Since(began) > 3*c.line.RoundTrip {
						t.Errorf("the next dial took %v, on %s", time.Since(began), again.Carrier())
					}
				}
			})
		})
	}
}

// lateAtFirst holds up the first TCP connection, as a lost SYN or a busy processor does.
type lateAtFirst struct {
	qt.Network
	dialled atomic.Bool
}

func (n *lateAtFirst) DialTCP(ctx context.Context, address string, narrow bool) (net.Conn, error) {
	if !n.dialled.Swap(true) {
		time.Sleep(700 * time.Millisecond)
	}
	return n.Network.DialTCP(ctx, address, narrow)
}

func TestALateWebSocketStillComesBeforeHTTP2(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		config := openDoor(t, transporttest.NewLine(conditions{RoundTrip: rtt, BlockUDP: true})).DialerConfig(qt.Auto)
		config.Network = &lateAtFirst{Network: config.Network}
		if link := must(dialSession(t, must(qt.NewDialer(config)), hello)); link.Carrier() != qt.WebSocket {
			t.Errorf("on %s because %q", link.Carrier(), link.Why)
		}
	})
}

func TestSmallSegmentsAreGivenUpWhenLargeOnesPass(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		line := transporttest.NewLine(conditions{RoundTrip: rtt, BlockUDP: true, MaxPacket: 1000})
		dialer := openDoor(t, line, func(*transporttest.Site) {}).Dialer(qt.Auto)
		for _, narrow := range []bool{true, false} {
			if link := must(dialSession(t, dialer, hello)); strings.Contains(link.Why, "large packets vanish") != narrow {
				t.Errorf("the path is narrow: %t, but the link says %q", narrow, link.Why)
			}
			line.Change(func(c *conditions) { c.MaxPacket = 0 })
			time.Sleep(time.Minute)
		}
	})
}

func TestRequestLinkTakesOneRoundTripWithATicket(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		d := openDoor(t, transporttest.NewLine(conditions{RoundTrip: rtt}))
		dialer := d.Dialer(qt.QUIC)
		timed := func() float64 {
			began := time.Now()
			link := must(dialRequest(t, dialer, hello))
			trips := float64(time.Since(began)) / float64(rtt)
			serve(t, link, echo)
			roundTrip(t, <-d.conns, "x")
			time.Sleep(time.Second)
			return trips
		}
		if cold, resumed := timed(), timed(); cold > 2.1 || resumed > 1.1 {
			t.Errorf("%.1f round trips cold and %.1f resumed", cold, resumed)
		}
		// A restarted server knows no ticket, and rejects the early data.
		d.Stop()
		d.Start(d.judge, d.judge)
		if rejected := timed(); rejected > 2.1 || len(d.conns) > 0 {
			t.Errorf("%.1f round trips after a restart, with %d links too many", rejected, len(d.conns))
		}
	})
}

func TestEarlyRequestLinkIsUnconfirmed(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		d := openDoor(t, transporttest.NewLine(conditions{RoundTrip: rtt}))
		dialer := d.Dialer(qt.QUIC)
		must(dialRequest(t, dialer, hello))
		<-d.conns
		time.Sleep(time.Second)
		go func() { _, _ = dialRequest(t, dialer, hello) }()
		conn, accepted := <-d.conns, time.Now()
		if <-conn.Confirmed(); time.Since(accepted) < rtt {
			t.Errorf("confirmed %v after the first packet", time.Since(accepted))
		}
	})
}

func TestRequestLinkFallsBackUnderASessionOnQUIC(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		line := transporttest.NewLine(conditions{RoundTrip: rtt})
		dialer := openDoor(t, line).Dialer(qt.Auto)
		must(dialSession(t, dialer, hello))
		line.Change(func(c *conditions) { c.BlockNewUDP = true })
		for _, within := range []time.Duration{time.Second, 3 * rtt} {
			began := time.Now()
			if link := must(dialRequest(t, dialer, hello)); link.Carrier() != qt.WebSocket || time.Since(began) > within {
				t.Errorf("on %s after %v", link.Carrier(), time.Since(began))
			}
		}
		line.Change(func(c *conditions) { c.BlockNewUDP = false })
		time.Sleep(31 * time.Second)
		if link := must(dialRequest(t, dialer, hello)); link.Carrier() != qt.QUIC {
			t.Errorf("still on %s", link.Carrier())
		}
	})
}

func TestANewAddressMovesQUICAndEndsTCP(t *testing.T) {
	for _, carrier := range transporttest.Carriers {
		for kind, dial := range map[string]dialFunc{"session": dialSession, "request": dialRequest} {
			t.Run(string(carrier)+"/"+kind, func(t *testing.T) {
				synctest.Test(t, func(t *testing.T) {
					line := transporttest.NewLine(conditions{RoundTrip: rtt})
					d := openDoor(t, line)
					link := must(dial(t, d.Dialer(carrier), hello))
					serve(t, link, echo)
					server := <-d.conns
					for range 8 {
						time.Sleep(3 * time.Second)
						line.Move()
						moved := time.Now()
						if carrier != qt.QUIC {
							<-link.Context().Done()
						} else {
							roundTrip(t, server, "still there")
						}
						if took := time.Since(moved); took > 400*time.Millisecond {
							t.Fatalf("it took %v", took)
						}
					}
				})
			})
		}
	}
}

func TestDialGivesUp(t *testing.T) {
	t.Run("on silence", func(t *testing.T) {
		synctest.Test(t, func(t *testing.T) {
			d := openDoor(t, transporttest.NewLine(conditions{BlockUDP: true, BlockTCP: true}))
			_, err := dialSession(t, d.Dialer(qt.Auto), hello)
			wantCause(t, err, qt.CauseTimeout)
		})
	})
	t.Run("soon on a server that is down", func(t *testing.T) {
		synctest.Test(t, func(t *testing.T) {
			d := openDoor(t, transporttest.NewLine(conditions{RoundTrip: rtt}))
			d.Stop()
			began := time.Now()
			_, err := d.Dialer(qt.Auto).DialSession(t.Context(), hello, time.Second)
			if wantCause(t, err, qt.CauseUnreachable); time.Since(began) > time.Second {
				t.Errorf("after %v", time.Since(began))
			}
		})
	})
}
