package bench

import (
	"context"
	"errors"
	"time"

	"github.com/agentteam/agentteam/api"
	"github.com/agentteam/agentteam/bench/line"
	"github.com/agentteam/agentteam/bench/report"
	"github.com/agentteam/agentteam/bench/rig"
)

// The cases in this file break something and time the recovery. A read that
// fails on the way fails the case.

const (
	answersAgain = "answers again"
	quicBack     = "QUIC is back"
	longest      = "longest"
)

// clickUntil reads the small file again and again, until done returns true.
func (t *trial) clickUntil(ctx context.Context, done func(rig.Answer) bool) error {
	for {
		answer, err := t.read(ctx, click)
		if err != nil || done(answer) {
			return err
		}
	}
}

// disturb clicks for a second, makes a change while a read is under way, and
// gives the time from the change until a read that began after it is answered.
func (t *trial) disturb(ctx context.Context, change func() error) (time.Duration, error) {
	began := time.Now()
	if err := t.clickUntil(ctx, func(rig.Answer) bool { return time.Since(began) > time.Second }); err != nil {
		return 0, err
	}
	underWay := make(chan error, 1)
	go func() {
		_, err := t.read(ctx, click)
		underWay <- err
	}()
	err := errors.Join(pause(ctx, t.network.config.RTT/4), change())
	answer, readErr := t.read(ctx, click)
	return answer.Took, errors.Join(err, readErr, <-underWay)
}

func planCut(network) ([]report.Column, []report.Target) {
	return []report.Column{timeColumn(answersAgain), timeColumn(quicBack)},
		[]report.Target{{Column: answersAgain, Factor: 3000}, {Column: quicBack, Factor: 60_000}}
}

func measureCut(ctx context.Context, t *trial) error {
	blockUDP := func(blocked bool) error { return t.line.Update(func(c *line.Config) { c.BlockUDP = blocked }) }
	ctx, cancel := context.WithTimeout(ctx, 3*readTimeout)
	defer cancel()
	gap, err := t.disturb(ctx, func() error { return blockUDP(true) })
	if err != nil {
		return err
	}
	// UDP stays away for a while, so that the daemon's first tries at it fail.
	cut := time.Now()
	if err := t.clickUntil(ctx, func(rig.Answer) bool { return time.Since(cut) > 3*time.Second }); err != nil {
		return err
	}
	if err := blockUDP(false); err != nil {
		return err
	}
	restored := time.Now()
	if err := t.clickUntil(ctx, func(a rig.Answer) bool { return a.Route().Carrier == quic }); err != nil {
		return err
	}
	t.record("", figures{answersAgain: figure(millis(gap), 1), quicBack: figure(millis(time.Since(restored)), 1)})
	return nil
}

func planMove(network) ([]report.Column, []report.Target) {
	return []report.Column{timeColumn(p50), timeColumn(longest)},
		[]report.Target{{Column: p50, Factor: 500, For: report.OnQUIC}, {Column: p50, Factor: 3000, For: report.OnTCP}}
}

func measureMove(ctx context.Context, t *trial) error {
	return t.recordRecoveries(ctx, "", 5, func(ctx context.Context) (time.Duration, error) {
		if err := t.machines[0].AwaitCarrier(ctx, t.expected); err != nil {
			return 0, err
		}
		return t.disturb(ctx, t.line.MoveDesktop)
	})
}

func (t *trial) recordRecoveries(ctx context.Context, part string, samples int, once func(context.Context) (time.Duration, error)) error {
	times, err := t.sample(ctx, effort{samples: samples}, once)
	if err == nil {
		t.record(part, figures{p50: times.quantile(0.5), longest: times.quantile(1)})
	}
	return err
}

func planStart(network) ([]report.Column, []report.Target) {
	return []report.Column{timeColumn(p50), timeColumn(longest)}, []report.Target{{Column: p50, Factor: 1000}}
}

func measureStart(ctx context.Context, t *trial) error {
	return t.recordRecoveries(ctx, "", 5, func(ctx context.Context) (time.Duration, error) {
		// A machine that has never connected cannot remember that UDP is blocked.
		config := t.machines[0].Config
		config.Name = t.machines[len(t.machines)-1].Config.Name + "x"
		machine, err := t.server.Join(ctx, config)
		if err != nil {
			return 0, err
		}
		t.machines = append(t.machines, machine)
		began := time.Now()
		if err := machine.Start(); err != nil {
			return 0, err
		}
		defer machine.Kill()
		err = rig.Await(ctx, func(ctx context.Context) error {
			_, err := t.read(ctx, request{file: smallFile, machine: machine})
			return err
		})
		return time.Since(began), err
	})
}

const stopped, crashed = "stopped", "killed"

func planRestart(network) ([]report.Column, []report.Target) {
	// An idle daemon hears of a crash at its next heartbeat, up to 10 s later.
	return []report.Column{timeColumn(p50), timeColumn(longest)},
		[]report.Target{{Column: longest, Factor: 2000, Part: stopped}, {Column: longest, Factor: 12_000, Part: crashed}}
}

func measureRestart(ctx context.Context, t *trial) error {
	restart := func(end func() error) func(context.Context) (time.Duration, error) {
		return func(ctx context.Context) (time.Duration, error) {
			if err := errors.Join(pause(ctx, time.Second), end(), t.server.Start(ctx)); err != nil {
				return 0, err
			}
			began := time.Now()
			if err := t.machines[0].Await(ctx, func(m api.Machine) bool { return m.Online }); err != nil {
				return 0, err
			}
			took := time.Since(began)
			_, err := t.read(ctx, request{file: smallFile, header: rig.Background()})
			return took, err
		}
	}
	if err := t.recordRecoveries(ctx, stopped, 3, restart(func() error { return t.server.Stop() })); err != nil {
		return err
	}
	return t.recordRecoveries(ctx, crashed, 2, restart(func() error {
		t.server.Kill()
		return nil
	}))
}
