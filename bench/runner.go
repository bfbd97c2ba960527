package bench

import (
	"context"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/agentteam/agentteam/bench/report"
)

// runner decides who runs when.
type runner struct {
	Options
	folder string
	seed   uint64 // of the lines' losses and jitter; another in each run

	mu sync.Mutex
	// report has all runs, and latest only the present one.
	report, latest report.Report
}

func (r *runner) runAll(ctx context.Context, jobs []job) error {
	var waiting errgroup.Group
	for _, j := range jobs {
		// The cases that wait come last, so they run only beside each other.
		if j.waits && !r.Serial {
			waiting.Go(func() error { return r.run(ctx, j) })
		} else if err := r.run(ctx, j); err != nil {
			return err
		}
	}
	err := waiting.Wait()
	position := func(t report.Table) int {
		return slices.IndexFunc(jobs, func(j job) bool { return j.name == t.Case && j.network.name == t.Line })
	}
	slices.SortFunc(r.report.Tables, func(a, b report.Table) int { return position(a) - position(b) })
	return err
}

func (r *runner) run(ctx context.Context, j job) error {
	began := time.Now()
	table := report.Table{Case: j.name, Title: j.title, Line: j.network.name, Conditions: j.network.String()}
	table.Columns, table.Targets = j.plan(j.network)
	borrowed := r.borrowPeers(j)
	ours, peers := r.ourTrials(j), []*trial(nil)
	if j.peers && borrowed == nil {
		peers = r.peerTrials(j)
	}
	all := slices.Concat(ours, peers)

	// Starting costs processor time, so everyone starts before anyone is timed.
	r.each(ctx, all, len(all), func(t *trial) error {
		dir, err := os.MkdirTemp(r.Logs, strings.Join([]string{j.name, j.network.name, t.slug(), ""}, "-"))
		if err != nil {
			return err
		}
		return r.setUp(ctx, t, j.scenario, dir)
	})
	measure := func(t *trial) error {
		defer t.close()
		return j.measure(ctx, t)
	}
	switch {
	case j.busy > 0 || r.Serial:
		r.each(ctx, ours, 1, measure)
		for _, t := range peers {
			t.hopeless = hopeless(j, ours)
		}
		r.each(ctx, peers, r.width(j), measure)
	default:
		for i, t := range all {
			t.stagger = float64(i) / float64(len(all))
		}
		r.each(ctx, all, len(all), measure)
	}
	for _, t := range all {
		t.close()
		table.Rows = append(table.Rows, t.rows...)
	}
	if err := ctx.Err(); err != nil {
		return err
	}
	table.Rows = append(table.Rows, borrowed...)

	r.mu.Lock()
	defer r.mu.Unlock()
	r.report.Add(table)
	r.latest.Add(table)
	fmt.Fprintf(r.Progress, "run %d: %s on %s took %.1f s\n", r.seed, j.name, j.network.name, time.Since(began).Seconds())
	r.Measured(table)
	return nil
}

// each takes a step with every trial that has not failed, width at a time. A failure becomes the trial's last row.
func (r *runner) each(ctx context.Context, trials []*trial, width int, step func(*trial) error) {
	var group errgroup.Group
	group.SetLimit(width)
	for _, t := range trials {
		if ctx.Err() != nil || t.failed() {
			continue
		}
		group.Go(func() error {
			if err := step(t); err != nil && ctx.Err() == nil {
				r.fail(t, err)
			}
			return nil
		})
	}
	_ = group.Wait()
}

func (r *runner) fail(t *trial, err error) {
	row := t.row()
	row.Error, _, _ = strings.Cut(err.Error(), "\n")
	t.rows = append(t.rows, row)
	r.mu.Lock()
	defer r.mu.Unlock()
	fmt.Fprintf(r.Progress, "%s failed: %v\n", row.Label(), err)
	if t.logs != nil {
		fmt.Fprintln(r.Progress, t.logs())
	}
}

func (t *trial) failed() bool { return len(t.rows) > 0 && t.rows[len(t.rows)-1].Error != "" }

// slug is the contender's label as part of a file name.
func (t *trial) slug() string {
	return strings.NewReplacer(", ", "-", " ", "-", "/", "-", `\`, "-").Replace(t.row().Label())
}

func (r *runner) width(j job) int {
	if r.Serial || j.network == loopback {
		return 1
	}
	return int(max(1, j.busy/j.network.config.Up))
}

// hopeless is how far behind us a peer may fall before it is cut short. The
// home line's figures are the published ones, so they get the most patience.
func hopeless(j job, ours []*trial) time.Duration {
	if j.network == loopback || j.busy == 0 {
		return 0
	}
	factor := 2.0
	if j.network == home {
		factor = 6
	}
	var slowest float64
	for _, t := range ours {
		for _, row := range t.rows {
			slowest = max(slowest, row.Figures[p50].Value)
		}
	}
	return time.Duration(factor * slowest * float64(ms))
}

func (r *runner) newTrial(j job, c contender) *trial {
	return &trial{contender: c, network: j.network, samples: r.Samples, links: map[string]int{}}
}

func (r *runner) ourTrials(j job) (trials []*trial) {
	carriers := j.carriers
	if len(r.Carriers) > 0 && !j.needsAuto {
		carriers = r.Carriers
	}
	if len(carriers) == 0 {
		carriers = []string{auto}
	}
	for _, carrier := range carriers {
		c := contender{carrier: carrier, expected: carrier}
		switch {
		case j.blockUDP && carrier == quic:
			continue
		case j.blockUDP && carrier == auto:
			c.expected = ""
		case carrier == auto:
			c.expected = quic
		}
		if c.expected != quic && j.network != loopback {
			c.congestion = r.Congestions[0]
		}
		trials = append(trials, r.newTrial(j, c))
	}
	return trials
}

func (r *runner) peerTrials(j job) (trials []*trial) {
	for _, p := range r.Peers {
		congestions := r.Congestions
		switch {
		case p.QUIC() && j.blockUDP:
			continue
		case p.QUIC() || j.network == loopback:
			congestions = []string{""}
		}
		for _, congestion := range congestions {
			trials = append(trials, r.newTrial(j, contender{peer: &p, congestion: congestion}))
		}
	}
	return trials
}

// borrowPeers returns the rows of this run that need not be measured again.
func (r *runner) borrowPeers(j job) (rows []report.Row) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, table := range r.latest.Tables {
		if table.Case == j.peersAsIn && table.Line == j.network.name {
			for _, row := range table.Rows {
				if !row.Ours && !row.QUIC {
					rows = append(rows, row)
				}
			}
		}
	}
	return rows
}
