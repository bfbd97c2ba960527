package bench

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"sync"
	"time"

	"github.com/agentteam/agentteam/bench/line"
	"github.com/agentteam/agentteam/bench/report"
	"github.com/agentteam/agentteam/bench/rig"
)

// readTimeout ends a read that nothing else would end.
const readTimeout = time.Minute

// trial is one contender in one case, on a line of its own.
type trial struct {
	contender
	network network
	samples int // overrides every effort, if set
	daemons int // the size of a fleet, if not the default
	// stagger, from 0 to 1, lets contenders that run side by side spread their bursts.
	stagger float64
	// hopeless is the headline figure past which a peer is not worth more samples; 0 is never.
	hopeless time.Duration

	line   *line.Line // nil on loopback
	client *rig.Client
	url    func(name string) string
	logs   func() string
	// server and machines are ours only.
	server   *rig.Server
	machines []*rig.Machine
	cleanups []func()

	mu    sync.Mutex
	links map[string]int
	rows  []report.Row
}

// request is one way of asking for a file.
type request struct {
	file     file
	download bool
	header   http.Header
	machine  *rig.Machine // if not the first
}

var click = request{file: smallFile}

func (t *trial) address(r request) string {
	url := t.url(r.file.name)
	if r.machine != nil {
		url = r.machine.FileURL(r.file.name)
	}
	if r.download {
		url += "?download=1"
	}
	return url
}

// read fetches a whole file and checks every byte.
func (t *trial) read(ctx context.Context, r request) (rig.Answer, error) {
	body := r.file.verifier()
	answer, err := t.client.Get(ctx, t.address(r), r.header, body)
	if err != nil {
		return answer, err
	}
	if t.server != nil {
		t.mu.Lock()
		t.links[answer.Route().Link]++
		t.mu.Unlock()
	}
	return answer, body.complete()
}

// readOver is read, and for us it also insists on a kind of link and on our carrier.
func (t *trial) readOver(ctx context.Context, link string, r request) (rig.Answer, error) {
	answer, err := t.read(ctx, r)
	if route := answer.Route(); err == nil && t.server != nil && (route.Link != link || t.expected != "" && route.Carrier != t.expected) {
		err = fmt.Errorf("a read meant for a %s link on %s went over a %q link on %q", link, t.expected, route.Link, route.Carrier)
	}
	return answer, err
}

// effort says how much sampling a figure is worth.
type effort struct {
	samples int
	// budget, once spent, allows no further sample; 0 is no limit.
	budget time.Duration
}

// series is the times of like requests, in milliseconds.
type series struct {
	times []float64
	// cutShort says that the last was given up.
	cutShort bool
}

func millis(d time.Duration) float64 { return float64(d) / float64(ms) }

func (s *series) add(d time.Duration) { s.times = append(s.times, millis(d)) }

func (s series) quantile(q float64) report.Figure {
	f := figure(report.Quantile(s.times, q), len(s.times))
	f.CutShort = s.cutShort && f.Value >= s.times[len(s.times)-1]
	return f
}

func figure(value float64, samples int) report.Figure {
	return report.Figure{Value: value, Runs: []float64{value}, Samples: samples}
}

// sample repeats once, which times one request, for as long as it is worth it.
func (t *trial) sample(ctx context.Context, e effort, once func(context.Context) (time.Duration, error)) (series, error) {
	if t.samples > 0 {
		e = effort{samples: t.samples}
	}
	// One slow answer among many says little; among a few, it decides.
	enough := max(1, e.samples/15)
	timeout := readTimeout
	if t.hopeless > 0 {
		timeout = max(time.Second, t.hopeless*time.Duration(enough))
	}
	var s series
	for began := time.Now(); len(s.times) < e.samples && (e.budget == 0 || time.Since(began) < e.budget); {
		limited, cancel := context.WithTimeout(ctx, timeout)
		took, err := once(limited)
		cancel()
		s.add(took)
		if t.hopeless > 0 && errors.Is(err, context.DeadlineExceeded) {
			s.cutShort = true
			break
		}
		if err != nil {
			return s, err
		}
		if t.hopeless > 0 && len(s.times) > enough && report.Quantile(s.times, 0.5) > millis(t.hopeless) {
			break
		}
	}
	return s, nil
}

// timing makes a request into something to sample.
func (t *trial) timing(r request) func(context.Context) (time.Duration, error) {
	return func(ctx context.Context) (time.Duration, error) {
		answer, err := t.read(ctx, r)
		return answer.Took, err
	}
}

// figures are by column name.
type figures = map[string]report.Figure

// record adds a row, with the links that were used since the last.
func (t *trial) record(part string, f figures) {
	t.mu.Lock()
	defer t.mu.Unlock()
	row := t.row()
	row.Part, row.Figures, row.Links = part, f, t.links
	t.rows, t.links = append(t.rows, row), map[string]int{}
}

// forgetLinks keeps the requests so far out of the next row.
func (t *trial) forgetLinks() {
	t.mu.Lock()
	defer t.mu.Unlock()
	clear(t.links)
}

func (t *trial) setUplink(rate int64) error {
	return t.line.Update(func(c *line.Config) { c.Up = rate })
}

func (t *trial) close() {
	for _, cleanup := range slices.Backward(t.cleanups) {
		cleanup()
	}
	t.cleanups = nil
}

func pause(ctx context.Context, d time.Duration) error {
	select {
	case <-ctx.Done():
		return ctx.Err()
	case <-time.After(d):
		return nil
	}
}
