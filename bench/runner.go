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

	progress sync.Mutex // keeps the logs of failures apart
	// report has all runs, and latest only the present one.
	report, latest report.Report
}

// heat is the contenders of one job.
type heat struct {
	job
	table       report.Table
	ours, peers []*trial
	borrowed    []report.Row
}

func (r *runner) runAll(ctx context.Context, jobs []job) (err error) {
	for _, batch := range r.batches(jobs) {
		if err = r.run(ctx, batch); err != nil {
			break
		}
	}
	position := func(t report.Table) int {
		return slices.IndexFunc(jobs, func(j job) bool { return j.name == t.Case && j.network.name == t.Line })
	}
	slices.SortFunc(r.report.Tables, func(a, b report.Table) int { return position(a) - position(b) })
	return err
}

// batches puts the jobs that mostly wait into one batch, and every other into its own.
func (r *runner) batches(jobs []job) (batches [][]job) {
	var waiting []job
	for _, j := range jobs {
		if j.waits && !r.Serial {
			waiting = append(waiting, j)
		} else {
			batches = append(batches, []job{j})
		}
	}
	if waiting != nil {
		batches = append(batches, waiting)
	}
	return batches
}

func (r *runner) run(ctx context.Context, batch []job) error {
	began, load := time.Now(), processorLoad(ctx)
	// Starting costs processor time, so everyone starts before anyone is timed.
	var heats []*heat
	var all []*trial
	for _, j := range batch {
		h := r.start(ctx, j)
		h.table.OtherLoad = load
		heats, all = append(heats, h), slices.Concat(all, h.ours, h.peers)
	}
	var measuring sync.WaitGroup
	for _, h := range heats {
		measuring.Go(func() { r.measure(ctx, h) })
	}
	measuring.Wait()
	for _, t := range all {
		t.close()
	}
	if err := context.Cause(ctx); err != nil {
		return err
	}
	var names []string
	for _, h := range heats {
		for _, t := range slices.Concat(h.ours, h.peers) {
			h.table.Rows = append(h.table.Rows, t.rows...)
		}
		h.table.Rows = append(h.table.Rows, h.borrowed...)
		r.report.Add(h.table)
		r.latest.Add(h.table)
		r.Measured(h.table)
		names = append(names, h.name+" on "+h.network.name)
	}
	fmt.Fprintf(r.Progress, "run %d: %s took %.1f s\n\n", r.seed, strings.Join(names, ", "), time.Since(began).Seconds())
	return nil
}

func (r *runner) start(ctx context.Context, j job) *heat {
	h := &heat{job: j, ours: r.ourTrials(j), borrowed: r.borrowPeers(j)}
	h.table = report.Table{Case: j.name, Title: j.title, Line: j.network.name, Conditions: j.network.String()}
	h.table.Columns, h.table.Targets = j.plan(j.network)
	if j.withPeers && h.borrowed == nil {
		h.peers = r.peerTrials(j)
	}
	all := slices.Concat(h.ours, h.peers)
	r.each(ctx, all, len(all), func(t *trial) error {
		dir, err := os.MkdirTemp(r.Logs, strings.Join([]string{j.name, j.network.name, t.slug(), ""}, "-"))
		if err != nil {
			return err
		}
		t.daemons = r.Daemons
		return r.setUp(ctx, t, j.scenario, dir)
	})
	return h
}

func (r *runner) measure(ctx context.Context, h *heat) {
	step := func(t *trial) error {
		defer t.close()
		return h.measure(ctx, t)
	}
	if h.busy == 0 && !r.Serial {
		all := slices.Concat(h.ours, h.peers)
		for i, t := range all {
			t.stagger = float64(i) / float64(len(all))
		}
		r.each(ctx, all, len(all), step)
		return
	}
	r.each(ctx, h.ours, 1, step)
	for _, t := range h.peers {
		t.hopeless = h.hopeless()
	}
	r.each(ctx, h.peers, r.width(h.job), step)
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
	r.progress.Lock()
	defer r.progress.Unlock()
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
func (h *heat) hopeless() time.Duration {
	if h.network == loopback || h.busy == 0 {
		return 0
	}
	factor := 2.0
	if h.network == home {
		factor = 6
	}
	var slowest float64
	for _, t := range h.ours {
		for _, row := range t.rows {
			slowest = max(slowest, row.Figures[p50].Value)
		}
	}
	return time.Duration(factor * slowest * float64(ms))
}
