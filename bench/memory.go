package bench

import (
	"context"
	"errors"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/agentteam/agentteam/bench/report"
)

const (
	daemonMemory, serverMemory = "daemon", "server"

	idlePart    = "idle"
	hugePart    = "peak over 4 GiB"
	stalledPart = "50 stalled readers"
)

func planMemory(network) ([]report.Column, []report.Target) {
	columns := []report.Column{
		{Name: daemonMemory, Unit: "MiB"}, {Name: serverMemory, Unit: "MiB"}, processorShareColumn, throughputColumn, timeColumn(p50), timeColumn(p99),
	}
	return columns, []report.Target{
		{Column: daemonMemory, Factor: 40, Part: idlePart},
		{Column: processorColumn, Factor: 0.5, Part: idlePart},
		{Column: daemonMemory, Factor: 100, Part: hugePart},
		{Column: serverMemory, Factor: 100, Part: hugePart},
	}
}

func measureMemory(ctx context.Context, t *trial) error {
	if err := pause(ctx, time.Second); err != nil {
		return err
	}
	share, err := processorShare(t.machines[0].Process, func() error { return pause(ctx, 3*heartbeat) })
	if err != nil {
		return err
	}
	idle, _, err := t.memory()
	if err != nil {
		return err
	}
	idle[processorColumn] = share
	if err := t.warmUp(ctx); err != nil {
		return err
	}
	if err := t.recordWithClicks(ctx, idlePart, idle); err != nil {
		return err
	}

	limited, cancel := context.WithTimeout(ctx, 10*readTimeout)
	defer cancel()
	answer, err := t.read(limited, request{file: hugeFile, download: true})
	if err != nil {
		return err
	}
	_, peak, err := t.memory()
	if err != nil {
		return err
	}
	peak[rate] = figure(megabytesPerSecond(answer), 1)
	t.record(hugePart, peak)

	return t.besideStalledReaders(ctx)
}

func (t *trial) besideStalledReaders(ctx context.Context) error {
	ctx, hangUp := context.WithTimeout(ctx, readTimeout)
	defer hangUp()
	var group errgroup.Group
	for i := range 50 {
		group.Go(func() error {
			response, err := t.client.Open(ctx, t.address(request{file: randomFile, download: i%2 == 0}), nil)
			if err == nil {
				context.AfterFunc(ctx, func() { response.Body.Close() })
			}
			return err
		})
	}
	// The pause lets every buffer on the way fill up.
	if err := errors.Join(group.Wait(), pause(ctx, 3*time.Second)); err != nil {
		return err
	}
	resident, _, err := t.memory()
	if err != nil {
		return err
	}
	return t.recordWithClicks(ctx, stalledPart, resident)
}

func (t *trial) recordWithClicks(ctx context.Context, part string, result figures) error {
	clicks, err := t.sample(ctx, effort{samples: 500, budget: 3 * time.Second}, t.timing(click))
	if err == nil {
		result[p50], result[p99] = clicks.quantile(0.5), clicks.quantile(0.99)
		t.record(part, result)
	}
	return err
}

func (t *trial) memory() (resident, peak figures, err error) {
	mebibytes := func(n int64) report.Figure { return figure(float64(n)/(1<<20), 1) }
	daemonNow, daemonPeak, daemonErr := t.machines[0].Memory()
	serverNow, serverPeak, serverErr := t.server.Memory()
	return figures{daemonMemory: mebibytes(daemonNow), serverMemory: mebibytes(serverNow)},
		figures{daemonMemory: mebibytes(daemonPeak), serverMemory: mebibytes(serverPeak)},
		errors.Join(daemonErr, serverErr)
}
