//go:build e2e && linux

package e2e

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/agentteam/agentteam/bench/rig"
	"github.com/agentteam/agentteam/daemon/channel"
	"github.com/agentteam/agentteam/daemon/control"
	"github.com/agentteam/agentteam/daemon/doctor"
)

const (
	quic      = "quic"
	websocket = "websocket"
	http2     = "http2"
)

var carriers = []string{quic, websocket, http2}

// startServer starts a server on port 443, unless a change says otherwise.
func (n *network) startServer(changes ...func(*rig.ServerConfig)) *rig.Server {
	n.t.Helper()
	config := rig.ServerConfig{Binary: binary, Dir: n.dir, Host: n.line.Server, Addr: n.line.ServerAddr(), Port: 443}
	for _, change := range changes {
		change(&config)
	}
	server, err := rig.StartServer(n.t.Context(), config)
	must(n.t, err)
	n.t.Cleanup(func() {
		server.Close()
		if n.t.Failed() {
			n.t.Log(server.Logs())
		}
	})
	return server
}

// desktop is a machine that has joined, seen from both ends.
type desktop struct {
	*rig.Machine
	t      *testing.T
	server *rig.Server
}

func (n *network) tryJoin(server *rig.Server, config rig.MachineConfig) (*desktop, error) {
	config.Name, config.Host, config.Folder = "desk", n.desktop, folder
	machine, err := server.Join(n.t.Context(), config)
	return &desktop{machine, n.t, server}, err
}

// join enrols the desktop. All its commands get env.
func (n *network) join(server *rig.Server, env ...string) *desktop {
	n.t.Helper()
	d, err := n.tryJoin(server, rig.MachineConfig{Env: env})
	must(n.t, err)
	return d
}

// connect returns a desktop that is online over a carrier, which is forced
// unless the daemon would pick it anyway.
func (n *network) connect(carrier string) *desktop {
	n.t.Helper()
	d := n.join(n.startServer())
	if carrier != quic {
		d.Config.Flags = []string{"--carrier", carrier}
	}
	d.start(carrier)
	return d
}

// start starts the daemon, and waits until it is on the carrier.
func (d *desktop) start(carrier string) channel.Status {
	d.t.Helper()
	must(d.t, d.Start())
	return d.awaitCarrier(carrier)
}

func (d *desktop) status() channel.Status {
	d.t.Helper()
	output, err := d.Run(d.t.Context(), "status", "--json")
	must(d.t, err)
	var status control.Status
	must(d.t, json.Unmarshal([]byte(output), &status))
	return status.Servers[0]
}

// awaitCarrier waits until the server and "status" both name the carrier.
func (d *desktop) awaitCarrier(carrier string) (status channel.Status) {
	d.t.Helper()
	eventually(d.t, func() error {
		machine, err := d.Describe(d.t.Context())
		if err != nil || machine.Carrier != carrier {
			return errors.Join(err, fmt.Errorf("want %s, but the server says %+v", carrier, machine))
		}
		if status = d.status(); string(status.Carrier) != carrier {
			return fmt.Errorf("want %s, but status says %+v", carrier, status)
		}
		return nil
	})
	return status
}

// awaitWarmLink reads as a person does until a warm link on the carrier answers.
func (d *desktop) awaitWarmLink(carrier string) {
	d.t.Helper()
	eventually(d.t, func() error {
		if route := d.read(small); route.Link != "warm" || route.Carrier != carrier {
			return fmt.Errorf("want a warm link on %s, got %+v", carrier, route)
		}
		return nil
	})
}

// awaitProblem waits until "status" says that there is no link, and why.
func (d *desktop) awaitProblem(words ...string) {
	d.t.Helper()
	eventually(d.t, func() error { return mentions(d.status().Problem, words...) })
}

// watchLink returns a check that the Session Link is still the present one.
func (d *desktop) watchLink() (unbroken func()) {
	d.t.Helper()
	before := d.status()
	return func() {
		d.t.Helper()
		if now := d.status(); !now.Connected || !now.Since.Equal(before.Since) {
			d.t.Fatalf("the link was replaced:\nbefore %+v\nnow    %+v", before, now)
		}
	}
}

// findings maps a check of "doctor" to the start of its line: the result, and
// after a colon any words that its detail or its fix must contain.
type findings map[string]string

// doctorFinds waits for a report with these findings and no other trouble.
func (d *desktop) doctorFinds(want findings) {
	d.t.Helper()
	eventually(d.t, func() error {
		output, exit := d.Run(d.t.Context(), "doctor", "--json")
		var all struct{ Servers []doctor.Report }
		if err := json.Unmarshal([]byte(output), &all); err != nil {
			d.t.Fatal(exit, err)
		}
		if err := want.match(all.Servers[0].Checks, exit != nil); err != nil {
			return fmt.Errorf("%w\n%s", err, output)
		}
		return nil
	})
}

func (want findings) match(checks []doctor.Check, exitedBadly bool) error {
	for name := range want {
		if !slices.ContainsFunc(checks, func(c doctor.Check) bool { return c.Name == name }) {
			return fmt.Errorf("doctor has no check %s", name)
		}
	}
	failed := false
	for _, check := range checks {
		failed = failed || check.Result == doctor.Failed
		trouble := check.Result == doctor.Warning || check.Result == doctor.Failed
		finding, expected := want[check.Name]
		result, words, _ := strings.Cut(finding, ": ")
		switch {
		case trouble && check.Fix == "":
			return fmt.Errorf("doctor does not say what to do about %s", check.Name)
		case (trouble || expected) && (string(check.Result) != result || mentions(check.Detail+" "+check.Fix, words) != nil):
			return fmt.Errorf("doctor found %+v, want %q", check, finding)
		}
	}
	if failed != exitedBadly {
		return errors.New("doctor's exit status does not match its report")
	}
	return nil
}

// restsAfter checks that a daemon that is kept out says why once, and does not
// hammer the network.
func (n *network) restsAfter(d *desktop, cause ...string) {
	n.t.Helper()
	d.awaitProblem(cause...)
	flows, began := n.countFlows(), time.Now()
	time.Sleep(8 * time.Second)
	// An attempt has at most four flows, and attempts are at least five seconds apart.
	if got, limit := flows(), 4*(1+int(time.Since(began)/(5*time.Second))); got > limit {
		n.t.Errorf("the daemon began %d flows in %v, want at most %d", got, time.Since(began), limit)
	}
	if got := strings.Count(d.Log(), cause[0]); got != 1 {
		n.t.Errorf("the log has %q %d times, want once", cause[0], got)
	}
}

func mentions(text string, words ...string) error {
	for _, word := range words {
		if !strings.Contains(text, word) {
			return fmt.Errorf("%q does not mention %q", text, word)
		}
	}
	return nil
}

// refused checks that a command failed with a message that has all the words.
func refused(t *testing.T, err error, words ...string) {
	t.Helper()
	if err == nil {
		t.Fatalf("the command succeeded, want a failure that mentions %q", words)
	}
	must(t, mentions(err.Error(), words...))
}
