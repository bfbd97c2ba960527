package bench

import (
	"context"
	"errors"
	"io"
	"net"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/agentteam/agentteam/bench/line"
	"github.com/agentteam/agentteam/bench/report"
)

// downloads keep a line full of verified random bytes until they are stopped.
type downloads struct {
	received atomic.Int64
	cancel   context.CancelFunc
	group    errgroup.Group
}

func (t *trial) startDownloads(ctx context.Context, n int) *downloads {
	d := new(downloads)
	ctx, d.cancel = context.WithCancel(ctx)
	url := t.address(request{file: randomFile, download: true})
	for range n {
		d.group.Go(func() error {
			for {
				body := randomFile.verifier()
				_, err := t.client.Get(ctx, url, nil, io.MultiWriter(body, d))
				if ctx.Err() != nil && !errors.Is(err, errWrongBytes) {
					return nil
				}
				if err := errors.Join(err, body.complete()); err != nil {
					return err
				}
			}
		})
	}
	return d
}

func (d *downloads) Write(data []byte) (int, error) {
	d.received.Add(int64(len(data)))
	return len(data), nil
}

// meter returns a function that gives the share of rate that the files' own bytes have had since now.
func (d *downloads) meter(rate int64) func() report.Figure {
	began, before := time.Now(), d.received.Load()
	return func() report.Figure {
		bits := float64(d.received.Load()-before) * 8
		return figure(100*bits/time.Since(began).Seconds()/float64(rate), 1)
	}
}

// stop ends the downloads and reports whether one had failed.
func (d *downloads) stop() error {
	d.cancel()
	return d.group.Wait()
}

const recovery = "clicks quick again"

func planShared(network) ([]report.Column, []report.Target) {
	return []report.Column{shareColumn, timeColumn(recovery)},
		[]report.Target{{Column: downloadShare, Factor: 20}, {Column: recovery, Factor: 5000}}
}

func measureShared(ctx context.Context, t *trial) error {
	const settling, window = 2 * time.Second, 8 * time.Second
	stopUpload, err := startUpload(ctx, t.line)
	if err != nil {
		return err
	}
	defer stopUpload()
	download := t.startDownloads(ctx, 1)
	defer download.cancel()
	if err := pause(ctx, settling); err != nil {
		return err
	}
	share := download.meter(t.network.config.Up)
	if err := pause(ctx, window); err != nil {
		return err
	}
	result := figures{downloadShare: share()}
	stopUpload()
	if result[recovery], err = t.awaitQuickClicks(ctx); err != nil {
		return err
	}
	if err := download.stop(); err != nil {
		return err
	}
	t.record("", result)
	return nil
}

// awaitQuickClicks gives the time until a second begins in which nine clicks of ten take at most 1.3 round trips.
func (t *trial) awaitQuickClicks(ctx context.Context) (report.Figure, error) {
	const streak, giveUp = 20, 10 * time.Second
	var starts, clicks series
	for began := time.Now(); time.Since(began) < giveUp; {
		starts.add(time.Since(began))
		answer, err := t.read(ctx, click)
		if err != nil {
			return report.Figure{}, err
		}
		clicks.add(answer.Took)
		if first := len(clicks.times) - streak; first >= 0 && report.Quantile(clicks.times[first:], 0.9) <= 1.3*millis(t.network.config.RTT) {
			return figure(starts.times[first], 1), nil
		}
	}
	never := figure(millis(giveUp), 1)
	never.CutShort = true
	return never, nil
}

// startUpload plays another program on the desktop that sends as fast as CUBIC lets it.
func startUpload(ctx context.Context, l *line.Line) (stop func(), err error) {
	congestion := l.Config().Congestion
	if err := l.Update(func(c *line.Config) { c.Congestion = line.Cubic }); err != nil {
		return nil, err
	}
	listener, err := l.Server.Listen("tcp", l.ServerAddr().String()+":0")
	if err != nil {
		return nil, err
	}
	defer listener.Close()
	sender, err := l.Desktop.DialContext(ctx, "tcp", listener.Addr().String())
	if err != nil {
		return nil, err
	}
	receiver, err := listener.Accept()
	// Without lingering, closing discards what is unsent, so the upload ends when it is stopped.
	err = errors.Join(err, sender.(*net.TCPConn).SetLinger(0), l.Update(func(c *line.Config) { c.Congestion = congestion }))
	if err != nil {
		sender.Close()
		return nil, err
	}
	var group errgroup.Group
	group.Go(func() error {
		_, err := io.Copy(io.Discard, receiver)
		return err
	})
	group.Go(func() (err error) {
		for block := make([]byte, 64<<10); err == nil; {
			_, err = sender.Write(block)
		}
		return err
	})
	return func() {
		sender.Close()
		receiver.Close()
		_ = group.Wait() // both end with the error of a closed connection
	}, nil
}
