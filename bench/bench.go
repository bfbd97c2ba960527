// Package bench measures AgentTeam beside other reverse tunnels.
//
// Each contender in each case gets fresh processes on an emulated line of its
// own (package line). AgentTeam runs as its real binary (package rig), the
// others in front of a plain file server (package peer), and the same HTTP
// client checks every byte from all of them. Package report judges the figures.
// docs/performance.md describes the cases; scenario.go lists them.
package bench

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/agentteam/agentteam/bench/line"
	"github.com/agentteam/agentteam/bench/peer"
	"github.com/agentteam/agentteam/bench/report"
	"github.com/agentteam/agentteam/bench/rig"
)

// Options choose what to measure. An empty list of cases, lines or carriers means each case's own.
type Options struct {
	// Cases are names or numbers.
	Cases, Lines, Carriers []string
	// Congestions are tried for each peer on TCP. We run under the first.
	Congestions []string
	// Against names built-in peers; Peers are further ones.
	Against []string
	Peers   []peer.Peer
	// Samples replaces each case's own count and time budget.
	Samples int
	Runs    int
	// Daemons replaces [DefaultDaemons].
	Daemons int
	// Serial runs one contender at a time in every case.
	Serial bool
	// Binary is agentteam. By default it is built from the checkout.
	Binary string
	// Logs is a directory in which to keep every process's state and output.
	Logs string
	// Progress gets the duration of each case and the logs of failures.
	Progress io.Writer
	// Measured is called with each table of each run. It and Progress must be set.
	Measured func(report.Table)
}

// Case describes one case.
type Case struct {
	Name, Number, Title string
	Lines               []string
}

// Cases lists all cases.
func Cases() (cases []Case) {
	for _, s := range scenarios {
		cases = append(cases, Case{Name: s.name, Number: s.number, Title: s.title, Lines: names(s.networks)})
	}
	return cases
}

func names(networks []network) (names []string) {
	for _, n := range networks {
		names = append(names, n.name)
	}
	return names
}

// Chart draws the cases in which tunnels differ most, on the home line.
func Chart(r *report.Report) (string, error) {
	return r.Chart(home.name, "busy", "busy-tcp", "lossy", "medium", "large", "large-lossy")
}

// Run measures. When it is interrupted, it returns the finished tables beside the error.
func Run(ctx context.Context, options Options) (*report.Report, error) {
	jobs, err := options.jobs()
	if err != nil {
		return nil, err
	}
	dir, err := os.MkdirTemp("", "agentteam-bench-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(dir)
	r := &runner{Options: options, folder: filepath.Join(dir, "files")}
	if err := r.prepare(ctx, dir, jobs); err != nil {
		return nil, err
	}
	r.report.Machine = describeMachine(ctx)
	for run := range max(1, options.Runs) {
		r.seed, r.latest = uint64(run+1), report.Report{}
		if err := r.runAll(ctx, jobs); err != nil {
			return &r.report, err
		}
	}
	return &r.report, nil
}

// job is one case on one line.
type job struct {
	*scenario
	network network
}

func (o Options) jobs() (jobs []job, err error) {
	var cases []string
	for _, s := range scenarios {
		cases = append(cases, s.name)
		chosen := len(o.Cases) == 0 || slices.Contains(o.Cases, s.name) || s.number != "" && slices.Contains(o.Cases, s.number)
		for _, n := range s.networks {
			if chosen && (len(o.Lines) == 0 || slices.Contains(o.Lines, n.name)) {
				jobs = append(jobs, job{s, n})
			}
		}
	}
	unnumbered := slices.DeleteFunc(slices.Clone(o.Cases), func(name string) bool {
		return name != "" && slices.ContainsFunc(scenarios, func(s *scenario) bool { return s.number == name })
	})
	err = cmp.Or(
		checkChoice("case", unnumbered, cases...),
		checkChoice("line", o.Lines, append(names(emulated), loopback.name)...),
		checkChoice("carrier", o.Carriers, auto, quic, websocket, http2),
		checkChoice("congestion control", o.Congestions, line.Cubic, line.BBR),
		checkChoice("built-in peer", o.Against, peer.BuiltIn...),
	)
	if err == nil && len(jobs) == 0 {
		err = fmt.Errorf("none of these cases runs on %s; --list shows the lines of each", strings.Join(o.Lines, " or "))
	}
	return jobs, err
}

func checkChoice(kind string, chosen []string, known ...string) error {
	for _, name := range chosen {
		if !slices.Contains(known, name) {
			return fmt.Errorf("there is no %s %q; choose from %s", kind, name, strings.Join(known, ", "))
		}
	}
	return nil
}

// prepare makes the programs and files that the jobs need.
func (r *runner) prepare(ctx context.Context, dir string, jobs []job) error {
	if slices.ContainsFunc(jobs, func(j job) bool { return j.network != loopback }) {
		l, err := line.New(line.Config{})
		if err != nil {
			return fmt.Errorf("%w; --line loopback runs without it", err)
		}
		l.Close()
	}
	if len(r.Congestions) == 0 {
		r.Congestions = []string{line.Cubic, line.BBR}
	}
	logs, err := filepath.Abs(cmp.Or(r.Logs, filepath.Join(dir, "logs")))
	if err != nil {
		return err
	}
	r.Logs = logs
	if err := cmp.Or(os.MkdirAll(r.Logs, 0o700), os.Mkdir(r.folder, 0o700)); err != nil {
		return err
	}
	var group errgroup.Group
	if r.Binary == "" {
		group.Go(func() (err error) {
			r.Binary, err = rig.Build(ctx, dir)
			return err
		})
	}
	group.Go(func() error {
		for _, j := range jobs {
			for _, f := range append([]file{smallFile}, j.files...) {
				if err := f.create(ctx, r.folder); err != nil {
					return err
				}
			}
		}
		return nil
	})
	if slices.ContainsFunc(jobs, func(j job) bool { return j.withPeers }) {
		r.Peers = append(make([]peer.Peer, len(r.Against)), r.Peers...)
		for i, name := range r.Against {
			group.Go(func() (err error) {
				r.Peers[i], err = peer.Prepare(ctx, name, dir)
				return err
			})
		}
	}
	return group.Wait()
}
