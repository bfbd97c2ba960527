package line

import (
	"errors"
	"fmt"
	"time"
)

// Mbit is one megabit per second, the unit of a Config's rates.
const Mbit = 1_000_000

// TCP congestion control algorithms.
const (
	Cubic = "cubic"
	BBR   = "bbr"
)

const (
	ethernetMTU = 1500
	smallestMTU = 576
)

// Config describes a line. Its zero value passes every packet at once.
type Config struct {
	// RTT is the round trip of an idle line, half of it each way.
	RTT time.Duration
	// Jitter makes a round trip up to this much shorter or longer. Packets stay in order.
	Jitter time.Duration
	// Up (from the desktop) and Down are bits of IP packets per second; 0 is unlimited.
	Up, Down int64
	// Queue is the longest that a packet waits at the bottleneck. One that would wait longer is dropped.
	Queue time.Duration
	// Loss is the chance that a packet is lost, in each direction. 1 cuts the line.
	Loss float64
	// Seed fixes the sequence of losses and of jitter. Only New reads it.
	Seed uint64
	// MTU is the largest packet that passes; 0 is 1500.
	MTU int
	// BlackHole hides the MTU from both hosts, so that larger packets vanish without a word.
	BlackHole bool
	// BlockUDP silently drops UDP in both directions.
	BlockUDP bool
	// Congestion is the algorithm of new TCP connections across the line; "" is Cubic.
	Congestion string
}

// Home is a home or office uplink, the line of the headline figures.
var Home = Config{RTT: 40 * time.Millisecond, Up: 20 * Mbit, Down: 100 * Mbit, Queue: 100 * time.Millisecond}

func (c Config) validate() error {
	switch {
	case c.RTT < 0 || c.Jitter < 0 || c.Jitter > c.RTT:
		return fmt.Errorf("a jitter of %v does not fit a round trip of %v", c.Jitter, c.RTT)
	case c.Up < 0 || c.Down < 0:
		return errors.New("a rate cannot be negative")
	case (c.Up > 0 || c.Down > 0) && c.Queue <= 0:
		return errors.New("a line with a rate needs a queue")
	case c.Loss < 0 || c.Loss > 1:
		return fmt.Errorf("a loss of %v is not between 0 and 1", c.Loss)
	case c.MTU != 0 && (c.MTU < smallestMTU || c.MTU > ethernetMTU):
		return fmt.Errorf("an MTU of %d is not between %d and %d", c.MTU, smallestMTU, ethernetMTU)
	}
	return nil
}
