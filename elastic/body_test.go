package elastic

import (
	"bytes"
	"context"
	"errors"
	"io"
	"runtime"
	"strings"
	"testing"
	"testing/iotest"
	"time"

	qt "github.com/agentteam/agentteam/quictransport"
	"github.com/agentteam/agentteam/quictransport/transporttest"
	"github.com/agentteam/agentteam/session/remote"
)

var home = setup{conditions: conditions{RoundTrip: rtt, Uplink: 2.5e6, Queue: 100 * time.Millisecond}}

func TestBodiesArriveExactOnRealSockets(t *testing.T) {
	for _, carrier := range transporttest.Carriers {
		t.Run(string(carrier), func(t *testing.T) {
			w := newWorld(t, setup{carrier: carrier}, nil)
			for w.fetch(w.person(), read, job{}).Link != Warm {
				runtime.Gosched()
			}
			for _, size := range []int{1, 4096, remote.BulkSize, remote.BulkSize + 1, 2 << 20} {
				for _, e := range []endpoint{read, search, isolated} {
					w.fetch(w.person(), e, job{Size: size, Text: size%2 == 0})
				}
				if reply, err := w.call(w.Context(), mutate, job{}, Options{Body: bytes.NewReader(prose[:size])}); err != nil || reply.Output != size {
					t.Errorf("an upload of %d bytes: %d, %v", size, reply.Output, err)
				}
			}
		})
	}
}

func TestSelection(t *testing.T) {
	simulate(t, plain, func(w *world) {
		ask := func(s remote.Selection) (Reply[int], error) {
			return w.call(w.Context(), read, job{Size: 100}, Options{Selection: s})
		}
		for _, c := range []struct{ offset, length, from, to int64 }{{10, 5, 10, 15}, {90, 50, 90, 100}, {99, 0, 99, 100}, {-7, 0, 93, 100}, {-500, 0, 0, 100}} {
			reply := must(ask(remote.Selection{Offset: c.offset, Length: c.length, Validator: "0"}))
			if got := must(io.ReadAll(reply.Body)); !bytes.Equal(got, noise[c.from:c.to]) || reply.Offset != c.from || reply.Size != 100 {
				w.Errorf("%+v gave %+v", c, reply)
			}
		}
		reply, err := ask(remote.Selection{Offset: 100})
		if w.wantCode(err, remote.CodeBadRange); reply.Size != 100 || reply.Route.Link == "" {
			w.Errorf("out of range: %+v", reply)
		}
		_, err = ask(remote.Selection{Validator: "1"})
		w.wantCode(err, remote.CodeChanged)
		if reply := must(ask(remote.Selection{Unless: []string{"x", "0"}})); !reply.Unchanged || reply.Body != nil {
			w.Errorf("unless: %+v", reply)
		}
		if reply := must(ask(remote.Selection{HeadOnly: true})); reply.Length != 100 || reply.Body != nil || w.openBodies.Load() != 0 {
			w.Errorf("head only: %+v", reply)
		}
	})
}

func TestOnlyPublicErrorsCrossTheLink(t *testing.T) {
	simulate(t, plain, func(w *world) {
		for fail, want := range map[string]remote.Code{"public": "NOT_FOUND", "private": remote.CodeInternal, "panic": remote.CodeInternal} {
			_, err := w.call(w.Context(), mutate, job{Fail: fail})
			if w.wantCode(err, want); fail != "public" && strings.Contains(err.Error(), "secret") {
				w.Errorf("%q leaks", err)
			}
		}
	})
}

func TestResumableBodyGoesOnFromItsLastByte(t *testing.T) {
	for name, cut := range map[string]func(*world){
		"its link breaks":         (*world).breakBusyLinks,
		"the Session Link breaks": func(w *world) { _ = w.machine().session.Streams().Conn().Close() },
		"UDP is cut":              func(w *world) { w.line.Change(func(c *conditions) { c.BlockUDP = true }) },
		"large packets vanish":    func(w *world) { w.line.Change(func(c *conditions) { c.MaxPacket = 1300 }) },
		"all is cut for 15 s": func(w *world) {
			w.line.Change(func(c *conditions) { c.BlockUDP, c.BlockTCP = true, true })
			time.Sleep(15 * time.Second)
			w.line.Change(func(c *conditions) { c.BlockUDP, c.BlockTCP = false, false })
		},
	} {
		t.Run(name, func(t *testing.T) {
			simulate(t, home, func(w *world) {
				time.AfterFunc(time.Second, func() { cut(w) })
				w.fetch(w.Context(), read, job{Size: 4 << 20}, Options{Bulk: true})
				if sent := w.line.UplinkBytes(); sent > 5<<20 || w.runs.Load() < 2 {
					w.Errorf("%d bytes were sent in %d runs", sent, w.runs.Load())
				}
			})
		})
	}
}

func TestCutBodyIsAnErrorAndNeverShort(t *testing.T) {
	for want, e := range map[remote.Code]endpoint{remote.CodeChanged: read, remote.CodeLinkFailed: list} {
		onEveryCarrier(t, home, func(w *world) {
			reply := must(w.call(w.Context(), e, job{Size: 4 << 20}, Options{Bulk: true}))
			defer reply.Body.Close()
			w.version.Add(1)
			time.AfterFunc(time.Second, w.breakBusyLinks)
			_, err := io.Copy(io.Discard, reply.Body)
			w.wantCode(err, want)
		})
	}
}

func TestCutUploadIsAnErrorToTheHandler(t *testing.T) {
	onEveryCarrier(t, plain, func(w *world) {
		body := io.MultiReader(bytes.NewReader(noise[:500_000]), iotest.ErrReader(errors.New("hung up")))
		_, err := w.call(w.Context(), mutate, job{}, Options{Body: body})
		w.wantCode(err, remote.CodeBadRequest)
	})
}

type trickle int

func (n *trickle) Read(p []byte) (int, error) {
	if *n--; *n < 0 {
		return 0, io.EOF
	}
	time.Sleep(10 * time.Second)
	return copy(p, "x"), nil
}

func TestDeadlineRunsToTheHeadAndThenOnlyWithoutProgress(t *testing.T) {
	onEveryCarrier(t, plain, func(w *world) {
		began := time.Now()
		_, err := w.call(w.Context(), read, job{Wait: time.Hour})
		if w.wantCode(err, remote.CodeDeadline); time.Since(began) != remote.DefaultTimeout {
			w.Errorf("after %v", time.Since(began))
		}
		slow := trickle(20)
		if reply, err := w.call(w.Context(), mutate, job{}, Options{Body: &slow}); err != nil || reply.Output != 20 {
			w.Errorf("a slow upload: %d, %v", reply.Output, err)
		}
		reply := must(w.call(w.Context(), read, job{Size: 1 << 20}))
		defer reply.Body.Close()
		if time.Sleep(10 * time.Minute); !bytes.Equal(must(io.ReadAll(reply.Body)), noise[:1<<20]) {
			w.Error("a reader that paused got other bytes")
		}
	})
}

func TestCallerThatLeavesStopsTheDaemon(t *testing.T) {
	onEveryCarrier(t, home, func(w *world) {
		for _, options := range []Options{{}, {Bulk: true}} {
			ctx, cancel := context.WithTimeout(w.Context(), time.Second)
			_, err := w.call(ctx, read, job{Wait: time.Minute}, options)
			w.wantCode(err, remote.CodeDeadline)
			cancel()
			_ = must(w.call(w.Context(), read, job{Size: 20 << 20}, options)).Body.Close()
		}
		if time.Sleep(time.Second); w.cancelled.Load() != 2 || w.openBodies.Load() != 0 || w.line.UplinkBytes() > 2<<20 {
			w.Errorf("%d cancelled, %d bodies open, %d bytes sent", w.cancelled.Load(), w.openBodies.Load(), w.line.UplinkBytes())
		}
	})
}

func TestDeadIdleLinkCostsASecondAndNoFailure(t *testing.T) {
	simulate(t, plain, func(w *world) {
		w.warmUp()
		w.line.Change(func(c *conditions) { c.BlockUDP = true })
		began := time.Now()
		if route := w.fetch(w.person(), read, job{Size: 100}); route.Carrier != qt.WebSocket || time.Since(began) > 3*time.Second {
			w.Errorf("%+v after %v", route, time.Since(began))
		}
	})
}

func TestOfflineMachineIsRefusedAtOnce(t *testing.T) {
	simulate(t, plain, func(w *world) {
		w.stop()
		began := time.Now()
		_, err := w.call(w.Context(), read, job{})
		if w.wantCode(err, remote.CodeMachineOffline); time.Since(began) > 0 {
			w.Errorf("after %v", time.Since(began))
		}
	})
}

func TestRequestsPastTheLimitQueueBrieflyAndAreThenRefused(t *testing.T) {
	onEveryCarrier(t, plain, func(w *world) {
		for range maxInFlight {
			defer background(func() { w.fetch(w.Context(), search, job{Wait: 2 * time.Second}) })()
		}
		time.Sleep(500 * time.Millisecond)
		_, err := w.call(w.Context(), search, job{})
		if w.wantCode(err, remote.CodeMachineBusy); w.runs.Load() != maxInFlight {
			w.Errorf("%d are running", w.runs.Load())
		}
		w.fetch(w.Context(), search, job{})
	})
}
