package bench

import (
	"context"
	"errors"
	"fmt"
	"math"
	"time"

	"github.com/agentteam/agentteam/bench/flood"
	"github.com/agentteam/agentteam/bench/line"
	"github.com/agentteam/agentteam/bench/report"
)

const (
	medianColumn, startColumn, handshakeColumn = "p50 to quiet", "a daemon's start", "their handshakes"

	quietPart, stallingPart, sendingPart = "quiet", "strangers stall", "strangers send"
)

func planStrangers(n network) ([]report.Column, []report.Target) {
	columns := []report.Column{
		timeColumn(p50), timeColumn(p99), {Name: medianColumn, Unit: "×"}, timeColumn(startColumn),
		{Name: handshakeColumn, Unit: "/s"}, {Name: serverMemory, Unit: "MiB"}, processorShareColumn,
	}
	factor := 1.1
	if n == loopback {
		factor = 2 // A handshake takes as long as a read does.
	}
	return columns, []report.Target{{Column: medianColumn, Factor: factor, Part: stallingPart}, {Column: medianColumn, Factor: factor, Part: sendingPart}}
}

func measureStrangers(ctx context.Context, t *trial) error {
	quiet, err := t.serviceFigures(ctx)
	if err != nil {
		return err
	}
	t.record(quietPart, quiet)
	beside := func(part string, bitsPerSecond int) error {
		strangers, err := flood.Start(t.server, bitsPerSecond/8)
		if err != nil {
			return err
		}
		defer strangers.Kill()
		if err := pause(ctx, 6*time.Second); err != nil { // for the seats to fill
			return err
		}
		began, before := time.Now(), len(strangers.Log())
		beset, err := t.serviceFigures(ctx)
		if err != nil {
			return err
		}
		handshakes := len(strangers.Log()) - before
		if handshakes == 0 || strangers.Exited() {
			return fmt.Errorf("the flood dried up\n%s", strangers.Tail())
		}
		beset[handshakeColumn] = figure(float64(handshakes)/time.Since(began).Seconds(), handshakes)
		beset[medianColumn] = figure(beset[p50].Value/quiet[p50].Value, beset[p50].Samples)
		t.record(part, beset)
		return nil
	}
	if err := beside(stallingPart, 0); err != nil {
		return err
	}
	return beside(sendingPart, 100*line.Mbit)
}

// serviceFigures says how the server treats those who are in, and one who comes with a key.
func (t *trial) serviceFigures(ctx context.Context) (figures, error) {
	if err := t.warmUp(ctx); err != nil {
		return nil, err
	}
	var reads series
	share, err := processorShare(t.server.Process, func() (err error) {
		reads, err = t.sample(ctx, effort{samples: math.MaxInt, budget: 10 * time.Second}, t.timing(click))
		return err
	})
	machine := t.machines[0]
	if err = errors.Join(err, machine.Stop()); err != nil {
		return nil, err
	}
	began := time.Now()
	if err := errors.Join(machine.Start(), machine.AwaitCarrier(ctx, t.expected)); err != nil {
		return nil, err
	}
	result := reads.percentiles()
	result[startColumn], result[processorColumn] = figure(millis(time.Since(began)), 1), share
	_, peak, err := t.memory()
	result[serverMemory] = peak[serverMemory]
	return result, err
}
