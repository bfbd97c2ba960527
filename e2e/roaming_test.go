//go:build e2e && linux

package e2e

import (
	"errors"
	"fmt"
	"syscall"
	"testing"
	"time"

	"github.com/agentteam/agentteam/api"
	"github.com/agentteam/agentteam/bench/line"
)

func TestAddressChange(t *testing.T) { survives(t, (*network).changeNetwork) }

func TestNATRebinding(t *testing.T) { survives(t, (*network).rebind) }

// Until the desktop's next heartbeat, nothing that the server sends gets in.
func TestNATRebindingWhileIdle(t *testing.T) {
	t.Parallel()
	for _, carrier := range []string{quic, websocket} {
		t.Run(carrier, func(t *testing.T) {
			n := newNetwork(t, line.Home)
			d := n.connect(carrier)
			time.Sleep(settling)
			n.rebind()
			d.read(small)
		})
	}
}

// survives checks that no read fails across an event, and that QUIC keeps its link.
func survives(t *testing.T, event func(*network)) {
	t.Parallel()
	for _, carrier := range carriers {
		t.Run(carrier, func(t *testing.T) {
			n := newNetwork(t, line.Home)
			d := n.connect(carrier)
			d.awaitWarmLink(carrier)
			unbroken := d.watchLink()
			stop := d.keepReading()
			for range 2 {
				event(n)
				d.serves(carrier)
			}
			stop()
			if carrier == quic {
				unbroken()
			}
		})
	}
}

// sleep stops the daemon, and silences its kernel too, until the server has given up on it.
func (n *network) sleep(d *desktop) (wake func()) {
	n.t.Helper()
	must(n.t, d.Signal(syscall.SIGSTOP))
	n.firewall(dropAll)
	eventually(n.t, func() error {
		if machine, err := d.Describe(n.t.Context()); err != nil || machine.Online {
			return errors.Join(err, errors.New("the server still lists the machine as online"))
		}
		return nil
	})
	return func() {
		n.firewall()
		must(n.t, d.Signal(syscall.SIGCONT))
	}
}

func TestSleepAndWake(t *testing.T) {
	t.Parallel()
	for _, carrier := range []string{quic, websocket} {
		for place, meanwhile := range map[string]func(*network){"same place": (*network).rebind, "elsewhere": (*network).changeNetwork} {
			t.Run(carrier+"/"+place, func(t *testing.T) {
				n := newNetwork(t, line.Home)
				d := n.connect(carrier)
				d.awaitWarmLink(carrier)
				wake := n.sleep(d)
				_, err := d.tryRead(small, "")
				if problem, ok := errors.AsType[*api.Problem](err); !ok || problem.Code != "MACHINE_OFFLINE" {
					t.Errorf("a read from a sleeping machine gave %v, want MACHINE_OFFLINE", err)
				}
				meanwhile(n)
				wake()
				d.serves(carrier)
			})
		}
	}
}

func TestNewNetworkForgetsTheBackoff(t *testing.T) {
	n := newNetwork(t, line.Home)
	d := n.join(n.startServer())
	n.captivePortal("")
	must(t, d.Start())
	d.awaitProblem("captive portal")

	// A failure that is this old is followed by a pause of at least a quarter of its age.
	const age = 40 * time.Second
	time.Sleep(age)
	flows := n.countFlows()
	eventually(t, func() error {
		if flows() == 0 {
			return errors.New("the daemon has not tried again")
		}
		return nil
	})
	time.Sleep(2 * time.Second) // TCP has failed by now, and QUIC is still being tried
	n.signIn()
	n.changeNetwork()
	changed := time.Now()
	eventually(t, func() error {
		status := d.status()
		if !status.Connected {
			return fmt.Errorf("status says %+v", status)
		}
		if waited := status.Since.Sub(changed); waited > age/4-3*time.Second {
			t.Errorf("the daemon sat out its old pause: it connected after %v", waited)
		}
		return nil
	})
}
