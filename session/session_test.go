package session_test

import (
	"context"
	"errors"
	"net"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	qt "github.com/agentteam/agentteam/quictransport"
	"github.com/agentteam/agentteam/session"
	"github.com/agentteam/agentteam/session/remote"
)

func TestGreetingAndRoundTripReachBothEnds(t *testing.T) {
	onEveryCarrier(t, conditions{RoundTrip: rtt}, func(w *world, carrier qt.Carrier) {
		d, link := w.connect(carrier, func(c *session.Client) { c.Announce("tea") })
		time.Sleep(time.Second)
		status := d.Status()
		if link.Version() != "1.2.3" || !link.Has("tea") || link.Has("coffee") || link.Peer().Workspace != "w" || link.Carrier() != carrier {
			w.Errorf("the server has %+v", link)
		}
		if !status.Connected || status.Carrier != carrier || (status.RTT-rtt).Abs() > 2*time.Millisecond || (link.RTT()-rtt).Abs() > 2*time.Millisecond {
			w.Errorf("status %+v, and %v on the server", status, link.RTT())
		}
	})
}

func TestCommandsAndEventsArriveInOrder(t *testing.T) {
	count, counted := session.Command[int]{Name: "count"}, session.Event[int]{Name: "counted"}
	onEveryCarrier(t, conditions{RoundTrip: rtt, Loss: 0.02}, func(w *world, carrier qt.Carrier) {
		got := make(chan int, 1000)
		counted.Handle(w.server, func(_ *session.Link, n int) { got <- n })
		_, link := w.connect(carrier, func(c *session.Client) {
			count.Handle(c, func(_ *session.Generation, n int) { _ = counted.Send(c, n) })
		})
		big := session.Command[string]{Name: "unheard of"}
		if err := big.Send(link, strings.Repeat("x", remote.MaxFrame)); remote.CodeOf(err) != remote.CodeTooLarge {
			w.Errorf("an oversized command gave %v", err)
		}
		_ = big.Send(link, strings.Repeat("x", remote.MaxFrame-100))
		for n := range cap(got) {
			_ = count.Send(link, n)
		}
		for want := range cap(got) {
			if n := <-got; n != want {
				w.Fatalf("got %d, want %d", n, want)
			}
		}
	})
}

func TestBacklogOfMessagesIsBounded(t *testing.T) {
	simulate(t, conditions{RoundTrip: rtt}, func(w *world) {
		_, link := w.connect(qt.QUIC)
		w.line.Change(func(c *conditions) { c.BlockUDP = true })
		var err error
		for sent := 0; err == nil && sent < 20; sent++ {
			err = session.Command[[]byte]{Name: "x"}.Send(link, make([]byte, 900<<10))
		}
		if !errors.Is(err, session.ErrBacklog) {
			w.Errorf("got %v", err)
		}
	})
}

func TestUDPCutUnderALinkInUseMovesToTCPAndBack(t *testing.T) {
	simulate(t, conditions{RoundTrip: rtt}, func(w *world) {
		d, link := w.connect(qt.Auto)
		w.inUse(d)
		for range 2 {
			time.Sleep(3 * time.Second)
			w.line.Change(func(c *conditions) { c.BlockUDP = true })
			fallback := w.next(link, 2700*time.Millisecond)
			if fallback.Carrier() != qt.WebSocket || link.Context().Err() == nil {
				w.Fatalf("on %s, and the dead link's state is %v", fallback.Carrier(), link.Context().Err())
			}
			time.Sleep(90 * time.Second)
			if !fallback.Hold() {
				w.Fatal("the fallback did not last")
			}

			w.line.Change(func(c *conditions) { c.BlockUDP = false })
			link = w.next(fallback, 35*time.Second)
			time.Sleep(35 * time.Second)
			if link.Carrier() != qt.QUIC || fallback.Context().Err() != nil || fallback.Hold() {
				w.Fatalf("on %s; the old link should drain, and is %v", link.Carrier(), fallback.Context().Err())
			}
			// The old link's cleanup leaves the new one alone.
			fallback.Release()
			time.Sleep(35 * time.Second)
			if fallback.Context().Err() == nil || w.server.Link("m") != link || d.Status().Carrier != qt.QUIC {
				w.Fatal("the old link stayed, or took the new one with it")
			}
		}
	})
}

func TestIdleLinkFindsADeadPathAtItsNextHeartbeat(t *testing.T) {
	simulate(t, conditions{RoundTrip: rtt}, func(w *world) {
		_, link := w.connect(qt.Auto)
		time.Sleep(time.Minute)
		before := w.line.UplinkBytes()
		time.Sleep(time.Minute)
		if sent := w.line.UplinkBytes() - before; sent > 2000 {
			w.Errorf("an idle minute took %d bytes", sent)
		}
		w.line.Change(func(c *conditions) { c.BlockUDP = true })
		w.next(link, 13*time.Second)
	})
}

func TestUDPThatKeepsFailingDoesNotFlap(t *testing.T) {
	simulate(t, conditions{RoundTrip: rtt}, func(w *world) {
		w.connect(qt.Auto)
		// The network lets each new flow through for three seconds.
		returns := 0
		for end := time.Now().Add(time.Hour); time.Now().Before(end); time.Sleep(time.Second) {
			if link := w.server.Link("m"); link != nil && link.Carrier() == qt.QUIC {
				returns++
				time.Sleep(3 * time.Second)
				w.line.Change(func(c *conditions) { c.BlockUDP = true })
				w.next(link, 15*time.Second)
				w.line.Change(func(c *conditions) { c.BlockUDP = false })
			}
		}
		if returns > 12 {
			w.Errorf("it went back to QUIC %d times in an hour", returns)
		}
	})
}

func TestSlowOrLossyLineIsNotTakenForDead(t *testing.T) {
	for name, c := range map[string]conditions{
		"slow": {RoundTrip: 600 * time.Millisecond}, "lossy": {RoundTrip: rtt, Loss: 0.05}, "both": {RoundTrip: 600 * time.Millisecond, Loss: 0.05},
	} {
		t.Run(name, func(t *testing.T) {
			simulate(t, c, func(w *world) {
				d, link := w.connect(qt.QUIC)
				w.inUse(d)
				time.Sleep(5 * time.Minute)
				if link.Context().Err() != nil || link.Line().Lossy != (c.Loss > 0) {
					w.Errorf("the link is %v, and lossy is %v", context.Cause(link.Context()), link.Line().Lossy)
				}
			})
		})
	}
}

func TestNewAddressIsFollowedAtOnce(t *testing.T) {
	onEveryCarrier(t, conditions{RoundTrip: rtt}, func(w *world, carrier qt.Carrier) {
		_, link := w.connect(carrier)
		time.Sleep(3 * time.Second)
		w.line.Move()
		if carrier != qt.QUIC {
			w.next(link, 500*time.Millisecond)
		} else if time.Sleep(time.Minute); link.Context().Err() != nil {
			w.Error("the link did not survive")
		}
	})
}

func TestDaemonIsBackSoonAfterARestart(t *testing.T) {
	simulate(t, conditions{RoundTrip: rtt}, func(w *world) {
		_, link := w.connect(qt.Auto)
		for down := time.Duration(0); down < 25*time.Second; down += 1130 * time.Millisecond {
			time.Sleep(3 * time.Second)
			w.stop()
			time.Sleep(down)
			w.start()
			link = w.next(link, 2*time.Second)
		}
	})
}

func TestDaemonLearnsOfACrashFromItsNextHeartbeat(t *testing.T) {
	simulate(t, conditions{RoundTrip: rtt}, func(w *world) {
		_, link := w.connect(qt.QUIC)
		time.Sleep(time.Second) // the next beat is due within 10 s
		w.line.Change(func(c *conditions) { c.BlockUDP = true })
		w.site.Stop()
		w.line.Change(func(c *conditions) { c.BlockUDP = false })
		w.start()
		w.next(link, 10*time.Second)
	})
}

// dialCounter counts attempts that reach the network.
type dialCounter struct {
	qt.Network
	dials atomic.Int32
}

func (c *dialCounter) ListenPacket() (net.PacketConn, error) {
	c.dials.Add(1)
	return c.Network.ListenPacket()
}

func TestAnHourWithoutTheServerMakesFewAttemptsAndLogLines(t *testing.T) {
	simulate(t, conditions{RoundTrip: rtt}, func(w *world) {
		config := w.site.DialerConfig(qt.Auto)
		network := &dialCounter{Network: config.Network}
		config.Network = network
		w.stop()
		d := w.daemon(config)
		time.Sleep(time.Hour)
		if dials, lines := network.dials.Load(), d.lines.Load(); dials > 120 || dials < 20 || lines > 2 || !strings.Contains(d.Status().Problem, "cannot be reached") {
			w.Errorf("%d attempts, %d log lines, and the status %+v", dials, lines, d.Status())
		}
		w.start()
		w.next(nil, 130*time.Second)
	})
}

func TestSecondDaemonWithTheSameKeyIsRefused(t *testing.T) {
	onEveryCarrier(t, conditions{RoundTrip: rtt}, func(w *world, carrier qt.Carrier) {
		first, link := w.connect(carrier)
		clone := w.daemon(w.site.DialerConfig(carrier))
		time.Sleep(10 * time.Minute)
		if w.server.Link("m") != link || !strings.Contains(clone.Status().Problem, "Another running daemon") || w.greetings.Load() > 25 {
			w.Fatalf("the clone is %+v after %d greetings", clone.Status(), w.greetings.Load())
		}
		first.stop()
		w.next(link, 130*time.Second)
	})
}

func TestHalfOpenLinkGivesWayToANewProcess(t *testing.T) {
	simulate(t, conditions{RoundTrip: rtt}, func(w *world) {
		first, old := w.connect(qt.QUIC)
		w.line.Change(func(c *conditions) { c.BlockUDP = true })
		first.stop()
		w.daemon(w.site.DialerConfig(qt.WebSocket))
		link := w.next(old, 1500*time.Millisecond)
		if time.Sleep(5 * time.Minute); old.Context().Err() == nil || w.server.Link("m") != link || link.Generation() == old.Generation() {
			w.Error("the old link stayed, or took the new one with it")
		}
	})
}

func TestRevokedMachineIsCutOffAndToldWhy(t *testing.T) {
	onEveryCarrier(t, conditions{RoundTrip: rtt}, func(w *world, carrier qt.Carrier) {
		d, link := w.connect(carrier)
		link.Hold()
		w.revoked.Store(true)
		w.server.Disconnect("m", session.ErrUnknownKey)
		if link.Context().Err() == nil || !link.Revoked() {
			w.Error("the link is open")
		}
		began := time.Now()
		if _, err := w.server.Await(w.Context(), "m", time.Now().Add(time.Minute), false); !errors.Is(err, session.ErrMachineOffline) || time.Since(began) > 0 {
			w.Errorf("a request got %v after %v", err, time.Since(began))
		}
		if time.Sleep(2 * rtt); !strings.Contains(d.Status().Problem, "revoked") || link.Streams().Conn().Context().Err() == nil {
			w.Errorf("the daemon is %+v", d.Status())
		}
		if time.Sleep(time.Hour); w.greetings.Load() > 60 {
			w.Errorf("%d greetings in an hour", w.greetings.Load())
		}
	})
}

func TestRequestsWaitThroughAGapButNotForADaemonThatLeft(t *testing.T) {
	simulate(t, conditions{RoundTrip: rtt}, func(w *world) {
		d, link := w.connect(qt.WebSocket)
		_ = link.Streams().Conn().Close()
		synctest.Wait()
		if next, err := w.server.Await(w.Context(), "m", time.Now().Add(time.Minute), false); err != nil || next == link {
			w.Fatalf("during a gap: %v", err)
		}
		time.Sleep(time.Second)
		d.stop()
		began := time.Now()
		if _, err := w.server.Await(w.Context(), "m", time.Now().Add(time.Minute), false); !errors.Is(err, session.ErrMachineOffline) || time.Since(began) > 0 {
			w.Errorf("after a goodbye: %v in %v", err, time.Since(began))
		}
	})
}

func TestServerDropsASilentLink(t *testing.T) {
	onEveryCarrier(t, conditions{RoundTrip: rtt}, func(w *world, carrier qt.Carrier) {
		w.connect(carrier)
		w.line.Change(func(c *conditions) { c.BlockUDP, c.BlockTCP = true, true })
		if time.Sleep(17 * time.Second); w.server.Link("m") != nil {
			w.Error("the machine still counts as online")
		}
	})
}
