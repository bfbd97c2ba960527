package lobby_test

import (
	"fmt"
	"net"
	"net/netip"
	"testing"
	"testing/synctest"
	"time"

	"github.com/agentteam/agentteam/quictransport/lobby"
)

func at(address string) net.Addr {
	return net.TCPAddrFromAddrPort(netip.AddrPortFrom(netip.MustParseAddr(address), 1))
}

// fill takes every seat that an address can get, and tells evicted of each that it loses.
func fill(l *lobby.Lobby, address string, evicted chan string) (seats []*lobby.Seat) {
	for seat := l.Enter(at(address)); seat != nil; seat = l.Enter(at(address)) {
		seat.OnEviction(func() { evicted <- address })
		seats = append(seats, seat)
	}
	return seats
}

func TestEachNetworkGetsHalfOfWhatIsFree(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		l := lobby.New(16)
		for _, next := range []struct {
			address string
			seats   int
		}{{"192.0.2.1", 8}, {"::ffff:192.0.2.1", 0}, {"2001:db8:0:1::1", 4}, {"2001:db8:0:2::2", 0}, {"192.0.2.2", 2}, {"192.0.2.3", 1}, {"192.0.2.4", 1}, {"192.0.2.5", 1}} {
			if got := len(fill(l, next.address, nil)); got != next.seats {
				t.Errorf("%s got %d seats, want %d", next.address, got, next.seats)
			}
		}
	})
}

// A seat whose handshake has stalled cannot be taken back, since nothing can hang up on it yet.
func TestOnlyAsManyNetworksAsSeatsCanLockOthersOut(t *testing.T) {
	const size = 16
	l, seats := lobby.New(size), 0
	for i := range size + 1 {
		got := 0
		for l.Enter(at(fmt.Sprint("192.0.2.", i))) != nil {
			got++
		}
		if seats += got; (got > 0) != (i < size) {
			t.Errorf("after %d other networks, one got %d seats", i, got)
		}
	}
	if seats >= 2*size {
		t.Errorf("%d strangers are in", seats)
	}
}

func TestOnlyThoseWhoDawdleLoseTheirSeats(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		l, evicted := lobby.New(8), make(chan string, 8)
		l.Enter(at("192.0.2.1")).OnEviction(func() { evicted <- "a slow machine" })
		fill(l, "192.0.2.2", evicted)
		time.Sleep(lobby.Grace - time.Millisecond)
		if l.Enter(at("192.0.2.2")) != nil {
			t.Fatal("a seat was taken within its grace")
		}
		time.Sleep(time.Millisecond)
		if l.Enter(at("192.0.2.2")) == nil {
			t.Fatal("a newcomer got no seat")
		}
		if who := <-evicted; who != "192.0.2.2" {
			t.Errorf("%s lost a seat to the address that has the most", who)
		}
	})
}

func TestOnlyAdmissionFreesASeatAtOnce(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		l := lobby.New(1)
		l.Enter(at("192.0.2.1")).Free()
		l.Enter(at("192.0.2.1")).Leave()
		if synctest.Wait(); l.Enter(at("192.0.2.1")) != nil {
			t.Error("a stranger may shake hands without a pause")
		}
		time.Sleep(time.Second)
		if synctest.Wait(); l.Enter(at("192.0.2.1")) == nil {
			t.Error("the seat never came free")
		}
	})
}
