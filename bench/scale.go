package bench

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"strings"
	"time"

	"github.com/agentteam/agentteam/bench/fleet"
	"github.com/agentteam/agentteam/bench/report"
	"github.com/agentteam/agentteam/bench/rig"
)

const (
	// DefaultDaemons is the size of the fleet in the case "fleet".
	DefaultDaemons = 10_000
	// heartbeat is the period in which every idle daemon is heard from once.
	heartbeat = 10 * time.Second
	// fullReading takes in about two collections of a full server's garbage.
	fullReading = time.Minute

	eachColumn, processorColumn, slowdownColumn, backColumn = "each daemon", "processor", "p99 to empty", "all online"

	emptyPart, fleetPart     = "empty", "with the fleet"
	stoppedPart, crashedPart = "after a restart", "after a crash"
)

var processorShareColumn = report.Column{Name: processorColumn, Unit: "% of a core"}

func planFleet(network) ([]report.Column, []report.Target) {
	columns := []report.Column{
		{Name: eachColumn, Unit: "KiB"}, {Name: serverMemory, Unit: "MiB"}, processorShareColumn,
		timeColumn(p50), timeColumn(p99), {Name: slowdownColumn, Unit: "×"}, {Name: backColumn, Unit: "s"},
	}
	return columns, []report.Target{
		{Column: eachColumn, Factor: 200, Part: fleetPart},
		{Column: slowdownColumn, Factor: 2, Part: fleetPart},
		{Column: backColumn, Factor: 60, Part: stoppedPart},
		{Column: backColumn, Factor: 60, Part: crashedPart},
	}
}

func measureFleet(ctx context.Context, t *trial) error {
	size := cmp.Or(t.daemons, DefaultDaemons)
	empty, err := t.serverFigures(ctx, fullReading/3)
	if err != nil {
		return err
	}
	t.record(emptyPart, empty)

	daemons, err := fleet.Start(ctx, t.server, t.machines[0].Config.Host, t.carrier, size)
	if err != nil {
		return err
	}
	defer daemons.Close()
	if err := t.awaitOnline(ctx, size+1, t.expected); err != nil {
		return err
	}
	losses := func() int { return strings.Count(t.server.Log(), "machine disconnected") }
	before := losses()
	idle, err := processorShare(t.server.Process, func() error { return pause(ctx, heartbeat) })
	if err != nil {
		return err
	}
	full, err := t.serverFigures(ctx, fullReading)
	if err != nil {
		return err
	}
	if lost := losses() - before; lost > 0 {
		return fmt.Errorf("%d idle daemons lost their links", lost)
	}
	full[processorColumn] = idle
	full[eachColumn] = figure((full[serverMemory].Value-empty[serverMemory].Value)*1024/float64(size), size)
	full[slowdownColumn] = figure(full[p99].Value/empty[p99].Value, full[p99].Samples)
	t.record(fleetPart, full)

	if err := t.timeReturn(ctx, stoppedPart, size+1, t.server.Stop); err != nil {
		return err
	}
	// A fleet that is at rest has heard how large it is.
	if err := pause(ctx, heartbeat); err != nil {
		return err
	}
	return t.timeReturn(ctx, crashedPart, size+1, func() error { t.server.Kill(); return nil })
}

// serverFigures reads without a pause. That also makes garbage, so the peak of the
// server's memory afterwards includes the room that its collector takes.
func (t *trial) serverFigures(ctx context.Context, duration time.Duration) (figures, error) {
	if err := t.warmUp(ctx); err != nil {
		return nil, err
	}
	reads, err := t.sample(ctx, effort{samples: math.MaxInt, budget: duration}, t.timing(click))
	if err != nil {
		return nil, err
	}
	_, peak, err := t.memory()
	result := reads.percentiles()
	result[serverMemory] = peak[serverMemory]
	return result, err
}

func processorShare(of *rig.Process, during func() error) (report.Figure, error) {
	began := time.Now()
	before, beforeErr := of.ProcessorTime()
	err := during()
	after, afterErr := of.ProcessorTime()
	return figure(100*float64(after-before)/float64(time.Since(began)), 1), errors.Join(err, beforeErr, afterErr)
}

// timeReturn counts from the moment that the server is told to end.
func (t *trial) timeReturn(ctx context.Context, part string, machines int, end func() error) error {
	began := time.Now()
	if err := errors.Join(end(), t.server.Start(ctx)); err != nil {
		return err
	}
	share, err := processorShare(t.server.Process, func() error { return t.awaitOnline(ctx, machines, "") })
	if err != nil {
		return err
	}
	took := time.Since(began)
	_, peak, err := t.memory()
	t.record(part, figures{backColumn: figure(took.Seconds(), 1), processorColumn: share, serverMemory: peak[serverMemory]})
	return err
}

// awaitOnline takes the server's word. A carrier of "" is any.
func (t *trial) awaitOnline(ctx context.Context, want int, carrier string) error {
	ctx, cancel := context.WithTimeout(ctx, 3*time.Minute)
	defer cancel()
	for online := 0; online < want; {
		err := pause(ctx, time.Second)
		machines, listErr := t.server.API().Machines(ctx)
		if err = cmp.Or(err, listErr); err != nil {
			return fmt.Errorf("%d of %d machines are online: %w", online, want, err)
		}
		online = 0
		for _, machine := range machines {
			if machine.Online && (carrier == "" || machine.Carrier == carrier) {
				online++
			}
		}
	}
	return nil
}
