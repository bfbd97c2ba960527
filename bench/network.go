package bench

import (
	"fmt"
	"time"

	"github.com/agentteam/agentteam/bench/line"
)

// network is a named line. All but home were chosen before any tuning, to show
// that the transport is not fitted to one line.
type network struct {
	name   string
	config line.Config
	// halves makes the uplink drop to half its rate in the middle of each transfer.
	halves bool
}

const ms = time.Millisecond

var (
	home     = network{name: "home", config: line.Home}
	fast     = network{name: "fast", config: line.Config{RTT: 10 * ms, Up: 200 * line.Mbit, Down: 200 * line.Mbit, Queue: 100 * ms}}
	slow     = network{name: "slow", config: line.Config{RTT: 150 * ms, Up: 5 * line.Mbit, Down: 25 * line.Mbit, Queue: time.Second}}
	jittery  = network{name: "jittery", config: withJitter(line.Home, 10*ms)}
	halving  = network{name: "halving", config: line.Home, halves: true}
	loopback = network{name: "loopback"}

	emulated = []network{home, fast, slow, jittery, halving}
)

func withJitter(config line.Config, jitter time.Duration) line.Config {
	config.Jitter = jitter
	return config
}

func (n network) String() string {
	if n == loopback {
		return "no line between the processes"
	}
	c := n.config
	text := fmt.Sprintf("%d ms round trip", c.RTT/ms)
	if c.Jitter > 0 {
		text += fmt.Sprintf(" ± %d ms", c.Jitter/ms)
	}
	text += fmt.Sprintf(", %d Mbit/s up", c.Up/line.Mbit)
	if n.halves {
		text += " and half that from mid-transfer"
	}
	return text + fmt.Sprintf(", %d Mbit/s down, a queue of %d ms", c.Down/line.Mbit, c.Queue/ms)
}

// sending is how long the uplink takes over size bytes at its full rate.
func (n network) sending(size int) time.Duration {
	return time.Duration(int64(size) * 8 * int64(time.Second) / n.config.Up)
}

// ideal is the time of a read that crosses the line as size bytes and nothing else.
func (n network) ideal(size int) time.Duration {
	if n.halves {
		return n.config.RTT + n.sending(size/2) + 2*n.sending(size/2)
	}
	return n.config.RTT + n.sending(size)
}
