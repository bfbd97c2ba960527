package bench

import (
	"context"
	"time"

	"github.com/agentteam/agentteam/bench/report"
)

// The cases in this file time small reads, one after another, as a person's clicks.

func planIdle(n network) ([]report.Column, []report.Target) {
	return []report.Column{roundTripColumn(p50, n), roundTripColumn(p99, n)}, []report.Target{ofLimit(p50, 1.1)}
}

func measureIdle(ctx context.Context, t *trial) error {
	clicks, err := t.sample(ctx, effort{samples: 100}, func(ctx context.Context) (time.Duration, error) {
		answer, err := t.readOver(ctx, "warm", click)
		return answer.Took, err
	})
	if err != nil {
		return err
	}
	t.record("", clicks.percentiles())
	return nil
}

func (s series) percentiles() figures { return figures{p50: s.quantile(0.5), p99: s.quantile(0.99)} }

func planLossy(n network) ([]report.Column, []report.Target) {
	return []report.Column{roundTripColumn(p99, n), roundTripColumn(p50, n)}, []report.Target{ofBestPeer(p99, 0.5), ofLimit(p99, 1.35)}
}

func measureLossy(ctx context.Context, t *trial) error {
	clicks, err := t.sample(ctx, effort{samples: 400, budget: 18 * time.Second}, t.timing(click))
	if err != nil {
		return err
	}
	t.record("", clicks.percentiles())
	return nil
}

const downloadShare = "downloads"

var shareColumn = report.Column{Name: downloadShare, Unit: "% of the line", HigherIsBetter: true}

func planBusy(roundTrips float64) func(network) ([]report.Column, []report.Target) {
	return func(n network) ([]report.Column, []report.Target) {
		columns := []report.Column{roundTripColumn(p50, n), roundTripColumn(p99, n), shareColumn}
		if n != home {
			return columns, []report.Target{ofBestPeer(p50, 1), ofBestPeer(p99, 1)}
		}
		return columns, []report.Target{
			ofBestPeer(p50, 0.5), ofBestPeer(p99, 0.5), ofLimit(p50, roundTrips), ofLimit(p99, 1.3), {Column: downloadShare, Factor: 85},
		}
	}
}

func measureBusy(ctx context.Context, t *trial) error {
	config := t.network.config
	downloads := t.startDownloads(ctx, 2)
	defer downloads.cancel()
	// Long enough for any sender to leave slow start and find its pace.
	if err := pause(ctx, min(max(40*config.RTT, time.Second), 3*time.Second)); err != nil {
		return err
	}
	if t.network.halves {
		config.Up /= 2
		if err := t.setUplink(config.Up); err != nil {
			return err
		}
	}
	share := downloads.meter(config.Up)
	clicks, err := t.sample(ctx, effort{samples: 150, budget: max(5*time.Second, 50*config.RTT)}, t.timing(click))
	if err != nil {
		return err
	}
	result := clicks.percentiles()
	result[downloadShare] = share()
	if err := downloads.stop(); err != nil {
		return err
	}
	t.record("", result)
	return nil
}
