package elastic

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"sync/atomic"
	"testing"
	"testing/iotest"
	"time"

	"github.com/agentteam/agentteam/elastic/desktop"
	"github.com/agentteam/agentteam/elastic/grant"
	qt "github.com/agentteam/agentteam/quictransport"
	"github.com/agentteam/agentteam/session"
	"github.com/agentteam/agentteam/session/remote"
)

// scripted is a daemon whose request links are served by the test.
func scripted(serve func(qt.Stream)) setup {
	s := plain
	s.daemon = func(w *world) {
		w.client.Announce(grant.Capability)
		grant.OpenLink.Handle(w.client, func(g *session.Generation, open grant.Open) {
			w.client.Go(func() {
				hello, _ := remote.Encode(grant.Hello{Protocol: session.Protocol, Registry: open.Registry, Generation: g.ID()})
				link, err := w.client.Config().Dialer.DialRequest(g.Context(), qt.Hello{Bearer: open.Token, Payload: hello}, rtt)
				if err != nil {
					return
				}
				defer link.Close()
				defer context.AfterFunc(g.Context(), func() { _ = link.Close() })()
				link.Serve(serve)
			})
		})
	}
	return s
}

// handled serves the endpoint newer with a handler of the test's.
func handled(h func(context.Context, job, io.Reader) (remote.Answer[int], error)) setup {
	s := plain
	s.daemon = func(w *world) {
		remote.Handle(w.client.Config().Executor, newer, h)
		w.links = desktop.Attach(w.client)
	}
	return s
}

func answerWith(s qt.Stream, head remote.Head) {
	_, _, _ = remote.NewFrameReader(s).Next()
	head.Output, _ = remote.Encode(1)
	b, _ := remote.AppendFrame([]byte{2, 0, 0, 0}, 3, head)
	_, _ = s.Write(b)
}

func TestStripedHeadThatWasNotAskedForIsRefused(t *testing.T) {
	simulate(t, scripted(func(s qt.Stream) {
		answerWith(s, remote.Head{Striped: true, Length: 1 << 20})
		_, _ = s.Write([]byte{7, 0, 0, 0})
	}), func(w *world) {
		_, err := w.call(w.Context(), isolated, job{})
		w.wantCode(err, remote.CodeProtocol)
	})
}

type panicky struct{}

func (panicky) Read([]byte) (int, error) { panic("in a body") }

func TestPanicInABodyIsAnError(t *testing.T) {
	simulate(t, handled(func(context.Context, job, io.Reader) (remote.Answer[int], error) {
		return remote.Answer[int]{Body: io.NopCloser(panicky{}), Size: 1 << 20}, nil
	}), func(w *world) {
		reply := must(w.call(w.Context(), newer, job{}))
		defer reply.Body.Close()
		_, err := io.ReadAll(reply.Body)
		w.wantCode(err, remote.CodeInternal)
	})
}

func TestCancelCauseIsNeverTakenForTheEndOfABody(t *testing.T) {
	simulate(t, plain, func(w *world) {
		ctx, cancel := context.WithCancelCause(w.Context())
		reply := must(w.call(ctx, read, job{Size: 8 << 20}))
		defer reply.Body.Close()
		cancel(io.EOF)
		if got, err := io.ReadAll(reply.Body); err == nil {
			w.Errorf("%d of %d bytes and no error", len(got), 8<<20)
		}
	})
}

func TestUploadErrorThatWrapsEOFIsNoEnd(t *testing.T) {
	simulate(t, plain, func(w *world) {
		body := io.MultiReader(bytes.NewReader(noise[:1000]), iotest.ErrReader(fmt.Errorf("read frame header: %w", io.EOF)))
		if reply, err := w.call(w.Context(), mutate, job{}, Options{Body: body}); err == nil {
			w.Errorf("a broken upload was committed with %d bytes", reply.Output)
		}
	})
}

func TestPausedReaderKeepsItsLink(t *testing.T) {
	onEveryCarrier(t, plain, func(w *world) {
		reply := must(w.call(w.Context(), list, job{Size: 300 << 10}, Options{Bulk: true}))
		defer reply.Body.Close()
		time.Sleep(20 * time.Second)
		if got, err := io.ReadAll(reply.Body); err != nil {
			w.Errorf("%s link: %d bytes, %v", reply.Route.Link, len(got), err)
		}
	})
}

func TestWaitingForAMachineEndsAtTheDeadline(t *testing.T) {
	s := plain
	s.carrier = qt.QUIC
	simulate(t, s, func(w *world) {
		d, _ := w.inv.config.Registry.Lookup(mutate.Scope())
		d.Timeout = 2 * time.Second
		w.line.Change(func(c *conditions) { c.BlockUDP = true })
		_ = w.sessions.Link(machineID).Streams().Conn().Close()
		time.Sleep(time.Millisecond)
		time.AfterFunc(4*time.Second, func() { w.line.Change(func(c *conditions) { c.BlockUDP = false }) })
		began := time.Now()
		_, err := w.call(w.Context(), mutate, job{})
		if took := time.Since(began); took > d.Timeout+time.Second/2 || remote.CodeOf(err) == remote.CodeOutcomeUnknown {
			w.Errorf("timeout %v, took %v, %s, runs %d", d.Timeout, took, remote.CodeOf(err), w.runs.Load())
		}
	})
}

func TestDaemonThatDoesNotReadMeetsTheDeadline(t *testing.T) {
	simulate(t, scripted(func(s qt.Stream) { <-s.Context().Done() }), func(w *world) {
		ctx, cancel := context.WithTimeout(w.Context(), 5*time.Minute)
		defer cancel()
		began := time.Now()
		_, err := w.call(ctx, mutate, job{Fail: strings.Repeat("x", 900<<10)})
		if took := time.Since(began); took > 31*time.Second {
			w.Errorf("took %v: %v", took, err)
		}
	})
}

func TestMutationThatRanIsNeverAPlainFailure(t *testing.T) {
	simulate(t, plain, func(w *world) {
		d, _ := w.inv.config.Registry.Lookup(mutate.Scope())
		d.Limits.ResponseBody = 10
		_, err := w.call(w.Context(), mutate, job{Size: 100})
		if code := remote.CodeOf(err); err != nil && code != remote.CodeOutcomeUnknown {
			w.Errorf("%s (%v) after %d successful run", code, err, w.runs.Load())
		}
	})
}

func TestTricklingBodyArrivesAsItComes(t *testing.T) {
	simulate(t, handled(func(context.Context, job, io.Reader) (remote.Answer[int], error) {
		r, out := io.Pipe()
		go func() { _, _ = out.Write([]byte("first line\n")) }()
		return remote.Answer[int]{Body: r, Size: remote.UnknownSize}, nil
	}), func(w *world) {
		reply := must(w.call(w.Context(), newer, job{}))
		defer reply.Body.Close()
		began := time.Now()
		if n, err := reply.Body.Read(make([]byte, 64)); n == 0 {
			w.Errorf("nothing after %v: %v", time.Since(began), err)
		}
	})
}

func TestCancelClosesABodyThatBlocks(t *testing.T) {
	var writer atomic.Pointer[io.PipeWriter]
	simulate(t, handled(func(context.Context, job, io.Reader) (remote.Answer[int], error) {
		r, out := io.Pipe()
		writer.Store(out)
		return remote.Answer[int]{Body: r, Size: 100}, nil
	}), func(w *world) {
		ctx, cancel := context.WithTimeout(w.Context(), time.Second)
		defer cancel()
		_, _ = w.call(ctx, newer, job{})
		time.Sleep(time.Minute)
		out := writer.Load()
		if _, err := out.Write([]byte{1}); !errors.Is(err, io.ErrClosedPipe) {
			w.Error("the body is still being read a minute after the cancel")
		}
		_ = out.Close()
	})
}

func TestWarm_LinkThatDiesAtOnceEntersCooldown(t *testing.T) {
	simulate(t, plain, func(w *world) {
		w.fetch(w.person(), search, job{})
		for range 160 {
			time.Sleep(500 * time.Millisecond)
			if conn := w.onlyLink(); conn != nil {
				_ = conn.Close()
			}
		}
		if n := w.metric("warm.events", "warm_event=grant_created"); n > 5 {
			w.Errorf("%d grants after one click", n)
		}
	})
}

func TestSilentLanesEndWithTheirBody(t *testing.T) {
	var streams atomic.Int32
	s := scripted(func(s qt.Stream) {
		if streams.Add(1) == 1 {
			answerWith(s, remote.Head{HasBody: true, Striped: true, Length: 8 << 20})
		}
		<-s.Context().Done()
	})
	s.conditions.Jitter = 10 * time.Millisecond
	simulate(t, s, func(w *world) {
		reply := must(w.call(w.Context(), read, job{}, Options{Bulk: true}))
		time.Sleep(time.Second)
		w.wantLinks(0, 5)
		_ = reply.Body.Close()
		time.Sleep(3 * time.Second)
		w.wantLinks(0, 0)
	})
}

func TestCancelledCallSendsNothing(t *testing.T) {
	s := plain
	s.daemon = func(*world) {}
	simulate(t, s, func(w *world) {
		w.fetch(w.Context(), search, job{})
		ctx, cancel := context.WithCancel(w.Context())
		cancel()
		_, err := w.call(ctx, mutate, job{})
		time.Sleep(time.Second)
		if w.runs.Load() > 1 || remote.CodeOf(err) != remote.CodeCancelled {
			w.Errorf("%s, mutation ran %d times", remote.CodeOf(err), w.runs.Load()-1)
		}
	})
}
