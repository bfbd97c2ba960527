package bench

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/agentteam/agentteam/bench/report"
	"github.com/agentteam/agentteam/bench/rig"
)

// The cases in this file run on loopback, where the processor sets the pace.

const rate = "rate"

func planRequests(network) ([]report.Column, []report.Target) {
	columns := []report.Column{{Name: rate, Unit: "requests/s", HigherIsBetter: true}, timeColumn(p50), timeColumn(p99)}
	return columns, []report.Target{ofBestPeer(rate, 1)}
}

func measureRequests(ctx context.Context, t *trial) error {
	if _, err := t.crowd(ctx, 500*ms); err != nil {
		return err
	}
	t.forgetLinks()
	began := time.Now()
	reads, err := t.crowd(ctx, time.Duration(cmp.Or(t.samples, 2))*time.Second)
	if err != nil {
		return err
	}
	result := reads.percentiles()
	result[rate] = figure(float64(len(reads.times))/time.Since(began).Seconds(), len(reads.times))
	t.record("", result)
	return nil
}

// crowd has 32 clients read the small file as fast as they can.
func (t *trial) crowd(ctx context.Context, duration time.Duration) (series, error) {
	ctx, cancel := context.WithTimeout(ctx, duration+readTimeout)
	defer cancel()
	group, ctx := errgroup.WithContext(ctx)
	times, began := make([][]float64, 32), time.Now()
	for i := range times {
		group.Go(func() error {
			for len(times[i]) == 0 || time.Since(began) < duration {
				answer, err := t.read(ctx, click)
				if err != nil {
					return err
				}
				times[i] = append(times[i], millis(answer.Took))
			}
			return nil
		})
	}
	err := group.Wait()
	return series{times: slices.Concat(times...)}, err
}

var throughputColumn = report.Column{Name: rate, Unit: "MB/s", HigherIsBetter: true}

func planThroughput(network) ([]report.Column, []report.Target) {
	return []report.Column{throughputColumn}, []report.Target{
		{Column: rate, Factor: 1.35, Of: report.BestPeer, For: report.OnQUIC, Among: report.OnQUIC},
		{Column: rate, Factor: 1, Of: report.BestPeer, For: report.OnTCP},
	}
}

func megabytesPerSecond(answer rig.Answer) float64 {
	return float64(answer.Bytes) / 1e6 / answer.Took.Seconds()
}

func measureThroughput(ctx context.Context, t *trial) error {
	const budget = 2500 * ms
	var rates []float64
	_, err := t.sample(ctx, effort{samples: 5, budget: budget}, func(ctx context.Context) (time.Duration, error) {
		if t.peer != nil {
			// A slow peer shows its rate on part of the file.
			var cancel context.CancelFunc
			ctx, cancel = context.WithTimeout(ctx, budget)
			defer cancel()
		}
		answer, err := t.read(ctx, request{file: randomFile, download: true})
		rates = append(rates, megabytesPerSecond(answer))
		if t.peer != nil && errors.Is(err, context.DeadlineExceeded) {
			err = nil
		}
		return answer.Took, err
	})
	if err != nil {
		return err
	}
	t.record("", figures{rate: figure(report.Quantile(rates, 0.5), len(rates))})
	return nil
}
