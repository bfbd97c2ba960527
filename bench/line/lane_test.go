package line

import (
	"slices"
	"testing"
	"time"
)

func ipPacket(protocol byte, size int) []byte {
	packet := make([]byte, size)
	packet[0], packet[9] = 0x45, protocol
	return packet
}

const tcp, udp = 6, 17

func TestABurstLeavesAtTheRateAndItsTailIsDropped(t *testing.T) {
	l := newLane(1, 0)
	var dues []time.Duration
	for range 1000 {
		if due, ok := l.admit(&Home, Home.Up, ipPacket(tcp, 1250), 0); ok {
			dues = append(dues, due)
		}
	}
	// 1250 bytes take 0.5 ms at 20 Mbit/s: one is being sent and 200 wait.
	if len(dues) != 201 || dues[0] != 20500*time.Microsecond || dues[200] != 120500*time.Microsecond {
		t.Errorf("%d packets passed, from %v to %v", len(dues), dues[0], dues[len(dues)-1])
	}
	if got, want := l.traffic(), (Traffic{Packets: 201, Bytes: 201 * 1250, Overflowed: 799}); got != want {
		t.Errorf("counted %+v, want %+v", got, want)
	}
	if due, _ := l.admit(&Home, Home.Up, ipPacket(tcp, 1250), time.Second); due != time.Second+dues[0] {
		t.Errorf("after the queue drained a packet is due at %v", due)
	}
}

func TestJitterSpansItsRangeAndKeepsOrder(t *testing.T) {
	config := Config{RTT: 40 * time.Millisecond, Jitter: 10 * time.Millisecond}
	for _, gap := range []time.Duration{time.Millisecond, time.Second} {
		l := newLane(1, 0)
		var dues, delays []time.Duration
		for i := range 2000 {
			now := time.Duration(i) * gap
			due, _ := l.admit(&config, 0, ipPacket(tcp, 100), now)
			dues, delays = append(dues, due), append(delays, due-now)
		}
		least, most := slices.Min(delays), slices.Max(delays)
		if !slices.IsSorted(dues) || least < 15*time.Millisecond || most > 25*time.Millisecond || most-least < 8*time.Millisecond {
			t.Errorf("every %v: delays from %v to %v, in order: %v", gap, least, most, slices.IsSorted(dues))
		}
	}
}

func TestLossFollowsItsSeed(t *testing.T) {
	losses := func(seed uint64) (lost []int) {
		l := newLane(seed, 0)
		for i := range 20000 {
			if _, ok := l.admit(&Config{Loss: 0.01}, 0, ipPacket(tcp, 40), 0); !ok {
				lost = append(lost, i)
			}
		}
		return lost
	}
	if n := len(losses(1)); n < 160 || n > 240 {
		t.Errorf("lost %d of 20000 at 1%%", n)
	}
	if first := losses(1); !slices.Equal(first, losses(1)) || slices.Equal(first, losses(2)) {
		t.Error("the seed does not decide which packets are lost")
	}
}

func TestFilters(t *testing.T) {
	for name, c := range map[string]struct {
		config Config
		packet []byte
		passes bool
	}{
		"UDP when blocked":        {Config{BlockUDP: true}, ipPacket(udp, 100), false},
		"TCP when UDP is blocked": {Config{BlockUDP: true}, ipPacket(tcp, 100), true},
		"at the MTU":              {Config{MTU: 1280}, ipPacket(udp, 1280), true},
		"over the MTU":            {Config{MTU: 1280}, ipPacket(udp, 1281), false},
		"a cut line":              {Config{Loss: 1}, ipPacket(tcp, 40), false},
	} {
		if _, ok := newLane(1, 0).admit(&c.config, 0, c.packet, 0); ok != c.passes {
			t.Errorf("%s: passed is %v", name, ok)
		}
	}
}
