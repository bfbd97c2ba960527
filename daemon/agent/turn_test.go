//go:build unix

package agent

import (
	"context"
	"errors"
	"testing"
	"testing/synctest"
	"time"

	"github.com/agentteam/agentteam/api"
)

// funcDriver starts no program, so that it runs on a simulated clock.
type funcDriver struct {
	shellDriver
	host *Host
	turn func(context.Context, *Host) error
}

func (d funcDriver) Open(_ context.Context, host *Host) (Session, error) {
	d.host = host
	return d, nil
}

func (d funcDriver) Turn(ctx context.Context, _ string) error { return d.turn(ctx, d.host) }
func (funcDriver) ID() string                                 { return "id" }
func (funcDriver) Close()                                     {}

func simulate(t *testing.T, turn func(context.Context, *Host) error, test func(*testing.T, *Process)) {
	m := newMachine(t, "")
	m.config.Drivers, m.config.Env = []Driver{funcDriver{turn: turn}}, Env{}
	m.config.Settings = func() Settings {
		return Settings{Runtimes: []RuntimeSettings{{Name: "fake", Command: []string{m.bin + "/fake"}}}}
	}
	synctest.Test(t, func(t *testing.T) {
		m.T = t
		test(t, m.start())
	})
}

func TestSilentRuntimeIsReportedAndThenStopped(t *testing.T) {
	simulate(t, func(ctx context.Context, _ *Host) error {
		<-ctx.Done()
		return nil
	}, func(t *testing.T, p *Process) {
		began := time.Now()
		events, end := play(t, p)
		if len(events) != 1 || events[0].Kind != api.AgentNotice || end.Code != api.CodeRuntimeSilent || time.Since(began) != 10*time.Minute {
			t.Errorf("after %s: %+v, then %+v", time.Since(began), events, end)
		}
	})
}

func TestLongToolIsNotSilence(t *testing.T) {
	simulate(t, func(_ context.Context, h *Host) error {
		h.ToolCall(api.ToolCall{ID: "build"})
		time.Sleep(3 * time.Hour)
		h.ToolResult("build", "", false)
		return nil
	}, func(t *testing.T, p *Process) {
		if _, end := play(t, p); end.Outcome != api.OutcomeCompleted {
			t.Errorf("ended as %+v", end)
		}
	})
}

func TestRequestIsNeverSettledByTime(t *testing.T) {
	simulate(t, func(ctx context.Context, h *Host) error {
		h.Text(h.Ask(ctx, api.AgentRequest{Kind: api.RequestPermission, Command: "rm\x00"}).Reason)
		return nil
	}, func(t *testing.T, p *Process) {
		_ = p.Send("go")
		request := (<-p.Events()).Request
		time.Sleep(72 * time.Hour)
		if len(p.Events()) > 0 || !errors.Is(p.Send("more"), ErrBusy) || request.Command != "rm\uFFFD" {
			t.Fatalf("the turn did not wait on %+v", request)
		}
		denial := api.Decision{Verdict: api.Deny, Reason: "no"}
		if first, second := p.Answer(request.ID, denial), p.Answer(request.ID, denial); first != nil || !errors.Is(second, ErrNoRequest) {
			t.Errorf("answering twice: %v, %v", first, second)
		}
		if events, end := finish(t, p); len(events) != 1 || events[0].Text != "no" || end.Outcome != api.OutcomeCompleted {
			t.Errorf("%+v, then %+v", events, end)
		}
	})
}

func TestWithdrawnRequestIsDenied(t *testing.T) {
	simulate(t, func(ctx context.Context, h *Host) error {
		ctx, cancel := context.WithTimeout(ctx, time.Second)
		defer cancel()
		h.Text(string(h.Ask(ctx, api.AgentRequest{Kind: api.RequestPermission}).Verdict))
		return nil
	}, func(t *testing.T, p *Process) {
		events, _ := play(t, p)
		if len(events) != 3 || events[1].Kind != api.AgentWithdraws || events[1].Request.ID != events[0].Request.ID || events[2].Text != "deny" {
			t.Errorf("got %+v", events)
		}
	})
}

func TestRuntimeThatIgnoresInterruptIsEnded(t *testing.T) {
	simulate(t, func(_ context.Context, h *Host) error {
		<-h.Context().Done()
		return errors.New("killed")
	}, func(t *testing.T, p *Process) {
		_ = p.Send("go")
		began := time.Now()
		p.Interrupt()
		if _, end := finish(t, p); end.Outcome != api.OutcomeInterrupted || time.Since(began) != interruptGrace {
			t.Errorf("after %s: %+v", time.Since(began), end)
		}
		if _, open := <-p.Events(); open {
			t.Error("the process lives on")
		}
	})
}
