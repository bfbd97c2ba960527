package line

import (
	"math/rand/v2"
	"sync/atomic"
	"time"
)

// Traffic counts the packets of one direction.
type Traffic struct {
	Packets, Bytes int64 // let through
	UDPBytes       int64 // the part of Bytes that was UDP
	Overflowed     int64 // dropped at the full queue
	Lost           int64 // dropped at random, as too large or as UDP
}

// lane decides the fate of the packets of one direction. It reads no clock:
// times are offsets from any fixed moment. Only traffic may be called from
// other goroutines.
type lane struct {
	random    *rand.Rand
	busyUntil time.Duration // when the bottleneck will have sent all that it holds
	lastDue   time.Duration

	packets, bytes, udpBytes, overflowed, lost atomic.Int64
}

func newLane(seed, direction uint64) *lane {
	return &lane{random: rand.New(rand.NewPCG(seed, direction))}
}

// admit says when a packet that enters now leaves the far end, if it does.
func (l *lane) admit(c *Config, rate int64, packet []byte, now time.Duration) (due time.Duration, ok bool) {
	size, udp := int64(len(packet)), isUDP(packet)
	if c.BlockUDP && udp || c.MTU > 0 && len(packet) > c.MTU || c.Loss > 0 && l.random.Float64() < c.Loss {
		l.lost.Add(1)
		return 0, false
	}
	sent := now
	if rate > 0 {
		if l.busyUntil-now > c.Queue {
			l.overflowed.Add(1)
			return 0, false
		}
		l.busyUntil = max(l.busyUntil, now) + time.Duration(size*8*int64(time.Second)/rate)
		sent = l.busyUntil
	}
	delay := c.RTT / 2
	if c.Jitter > 0 {
		delay += time.Duration(l.random.Int64N(int64(c.Jitter))) - c.Jitter/2
	}
	l.lastDue = max(l.lastDue, sent+delay)
	l.packets.Add(1)
	l.bytes.Add(size)
	if udp {
		l.udpBytes.Add(size)
	}
	return l.lastDue, true
}

func (l *lane) traffic() Traffic {
	return Traffic{
		Packets: l.packets.Load(), Bytes: l.bytes.Load(), UDPBytes: l.udpBytes.Load(),
		Overflowed: l.overflowed.Load(), Lost: l.lost.Load(),
	}
}

// isUDP reads an IPv4 header; the line has no other addresses.
func isUDP(packet []byte) bool {
	const headerSize, protocolField, udp = 20, 9, 17
	return len(packet) >= headerSize && packet[0]>>4 == 4 && packet[protocolField] == udp
}
