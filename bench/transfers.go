package bench

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"sync"
	"time"

	"github.com/agentteam/agentteam/bench/report"
	"github.com/agentteam/agentteam/bench/rig"
)

// The cases in this file time whole files of source code.

var (
	mediumGzipped = sync.OnceValue(mediumFile.gzipped)
	sourceGzipped = sync.OnceValue(sourceFile.gzipped)
)

func transferColumn(n network, gzipped int) report.Column {
	return report.Column{Name: p50, Unit: "ms", Limit: millis(n.ideal(gzipped))}
}

// transfer reads a file. A halving line slows down when half of it could have been sent.
func (t *trial) transfer(ctx context.Context, f file, gzipped int) (rig.Answer, error) {
	if !t.network.halves {
		return t.read(ctx, request{file: f})
	}
	config := t.network.config
	halved := make(chan error, 1)
	timer := time.AfterFunc(config.RTT/2+t.network.sending(gzipped/2), func() { halved <- t.setUplink(config.Up / 2) })
	answer, err := t.read(ctx, request{file: f})
	if !timer.Stop() {
		err = errors.Join(err, <-halved)
	}
	return answer, errors.Join(err, t.setUplink(config.Up))
}

const unchanged = "unchanged"

func planMedium(n network) ([]report.Column, []report.Target) {
	columns := []report.Column{transferColumn(n, mediumGzipped()), roundTripColumn(unchanged, n)}
	if n != home {
		return columns, []report.Target{ofBestPeer(p50, 1)}
	}
	return columns, []report.Target{ofBestPeer(p50, 1), ofLimit(unchanged, 1.1)}
}

func measureMedium(ctx context.Context, t *trial) error {
	const quiet = 1500 * ms
	if err := pause(ctx, time.Duration(t.stagger*float64(quiet))); err != nil {
		return err
	}
	var etag string
	reads, err := t.sample(ctx, effort{samples: 5}, func(ctx context.Context) (time.Duration, error) {
		if err := pause(ctx, quiet); err != nil {
			return 0, err
		}
		answer, err := t.transfer(ctx, mediumFile, mediumGzipped())
		etag = answer.Header.Get("ETag")
		return answer.Took, err
	})
	if err != nil {
		return err
	}
	result := figures{p50: reads.quantile(0.5)}
	if t.peer == nil {
		again, err := t.sample(ctx, effort{samples: 5}, func(ctx context.Context) (time.Duration, error) {
			answer, err := t.client.Get(ctx, t.url(mediumFile.name), http.Header{"If-None-Match": {etag}}, io.Discard)
			if err == nil && answer.Status != http.StatusNotModified {
				err = fmt.Errorf("asked again with its ETag, the file came with status %d", answer.Status)
			}
			return answer.Took, err
		})
		if err != nil {
			return err
		}
		result[unchanged] = again.quantile(0.5)
	}
	t.record("", result)
	return nil
}

const firstRead = "first read"

func largeColumns(n network) []report.Column {
	return []report.Column{transferColumn(n, sourceGzipped()), timeColumn(firstRead)}
}

func planLarge(n network) ([]report.Column, []report.Target) {
	if n != home {
		return largeColumns(n), []report.Target{ofBestPeer(p50, 1)}
	}
	return largeColumns(n), []report.Target{ofBestPeer(p50, 1/1.1)}
}

func planLargeLossy(n network) ([]report.Column, []report.Target) {
	fiveTimes := report.Target{Column: p50, Factor: 0.2, Of: report.BestPeer, Among: report.WithoutBBR}
	return largeColumns(n), []report.Target{ofBestPeer(p50, 1), fiveTimes}
}

func measureLarge(samples int) func(context.Context, *trial) error {
	return func(ctx context.Context, t *trial) error {
		budget := max(time.Second, time.Duration(samples)*t.network.ideal(sourceGzipped()))
		reads, err := t.sample(ctx, effort{samples, budget}, func(ctx context.Context) (time.Duration, error) {
			answer, err := t.transfer(ctx, sourceFile, sourceGzipped())
			return answer.Took, err
		})
		if err != nil {
			return err
		}
		first := series{times: reads.times[:1], cutShort: reads.cutShort && len(reads.times) == 1}
		t.record("", figures{p50: reads.quantile(0.5), firstRead: first.quantile(0.5)})
		return nil
	}
}
