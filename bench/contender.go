package bench

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/agentteam/agentteam/bench/line"
	"github.com/agentteam/agentteam/bench/peer"
	"github.com/agentteam/agentteam/bench/report"
	"github.com/agentteam/agentteam/bench/rig"
)

// The values of the daemon's --carrier.
const (
	auto      = "auto"
	quic      = "quic"
	websocket = "websocket"
	http2     = "http2"
)

// contender is AgentTeam with one setting of --carrier, or a peer.
type contender struct {
	peer    *peer.Peer
	carrier string
	// expected is the carrier that our links must run on; "" is any.
	expected string
	// congestion is TCP's on the line, and "" where it plays no part.
	congestion string
}

func (c contender) row() report.Row {
	row := report.Row{Congestion: strings.ToUpper(c.congestion)}
	if c.peer != nil {
		row.Contender, row.QUIC = c.peer.Name, c.peer.QUIC()
		return row
	}
	row.Contender, row.Ours, row.QUIC = "AgentTeam", true, c.expected == quic
	if c.carrier != auto {
		row.Contender += " on " + c.carrier
	}
	return row
}

// setUp gives the trial a network and running processes, with their files in dir.
func (r *runner) setUp(ctx context.Context, t *trial, s *scenario, dir string) error {
	site := peer.Site{ServerAddr: rig.Loopback, Dir: dir, Folder: r.folder}
	if t.network == loopback {
		// In a namespace, loopback runs CUBIC whatever the machine prefers. Without root we take what there is.
		if host, err := line.NewHost(); err == nil {
			site.Server, site.Desktop = host, host
			t.cleanups = append(t.cleanups, host.Close)
		}
	} else {
		config := t.network.config
		config.Congestion, config.BlockUDP, config.Seed = t.congestion, s.blockUDP, r.seed
		l, err := line.New(config)
		if err != nil {
			return err
		}
		t.line, t.cleanups = l, append(t.cleanups, l.Close)
		site.Server, site.Desktop, site.ServerAddr = l.Server, l.Desktop, l.ServerAddr()
	}

	if t.peer != nil {
		tunnel, err := t.peer.Start(ctx, site)
		if err != nil {
			return err
		}
		t.cleanups = append(t.cleanups, tunnel.Close)
		t.client, t.logs = tunnel.Client, tunnel.Logs
		t.url = func(name string) string { return tunnel.URL + name }
	} else if err := r.startOurs(ctx, t, s, site); err != nil {
		return err
	}

	if !s.cold {
		if err := t.warmUp(ctx); err != nil {
			return err
		}
	}
	if s.loss > 0 {
		return t.line.Update(func(c *line.Config) { c.Loss = s.loss })
	}
	return nil
}

func (r *runner) startOurs(ctx context.Context, t *trial, s *scenario, site peer.Site) error {
	server, err := rig.StartServer(ctx, rig.ServerConfig{Binary: r.Binary, Dir: site.Dir, Host: site.Server, Addr: site.ServerAddr})
	if err != nil {
		return err
	}
	t.cleanups = append(t.cleanups, server.Close)
	t.server, t.client, t.logs = server, server.Client, server.Logs

	t.machines = make([]*rig.Machine, 1)
	if s.machines > 0 {
		t.machines = make([]*rig.Machine, min(s.machines, cmp.Or(t.samples, s.machines)))
	}
	var group errgroup.Group
	group.SetLimit(4)
	for i := range t.machines {
		group.Go(func() error {
			machine, err := server.Join(ctx, rig.MachineConfig{
				Name: fmt.Sprint("desk", i+1), Host: site.Desktop, Folder: site.Folder, Flags: []string{"--carrier", t.carrier},
			})
			if err != nil {
				return err
			}
			t.machines[i] = machine
			if err := machine.Start(); err != nil {
				return err
			}
			return machine.AwaitCarrier(ctx, t.expected)
		})
	}
	if err := group.Wait(); err != nil {
		return err
	}
	t.url = t.machines[0].FileURL
	return nil
}

// warmUp makes the first few clicks of a person, after which we have a warm
// link and a peer has an open connection.
func (t *trial) warmUp(ctx context.Context) error {
	const clicks = 4
	defer t.forgetLinks()
	good := 0
	return rig.Await(ctx, func(ctx context.Context) error {
		for good < clicks {
			if _, err := t.readOver(ctx, "warm", click); err != nil {
				good = 0
				return fmt.Errorf("warm up: %w", err)
			}
			good++
		}
		return nil
	})
}
