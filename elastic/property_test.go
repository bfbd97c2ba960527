package elastic

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"go.opentelemetry.io/otel/metric/noop"
	"pgregory.net/rapid"

	"github.com/agentteam/agentteam/elastic/grant"
	qt "github.com/agentteam/agentteam/quictransport"
	"github.com/agentteam/agentteam/session"
	"github.com/agentteam/agentteam/session/remote"
)

// idleConn is a connection on which the pool, which sends nothing, can act.
type idleConn struct {
	qt.ServerConn
	ctx    context.Context
	cancel context.CancelFunc
}

func (c *idleConn) Context() context.Context { return c.ctx }

func (c *idleConn) Close() error {
	c.cancel()
	return nil
}

type sentGrant struct {
	grant.Open
	to       *peer
	redeemed bool
}

type poolModel struct {
	Cleanup
	peers    [2]*peer
	retire   [2]context.CancelFunc
	former   []*peer
	conns    []*idleConn
	waiting  []*link
	assigned map[*link]bool

	mu       sync.Mutex
	grants   []*sentGrant
	sendsErr error
}

func (m *poolModel) connect(i int) {
	p := &peer{key: Key{Machine: fmt.Sprint(i), Generation: fmt.Sprint(len(m.former))}, capable: true, protocol: session.Protocol, warm: []remote.Scope{read.Scope()}}
	p.current, m.retire[i] = context.WithCancel(context.Background())
	p.open = func(open grant.Open) error {
		m.mu.Lock()
		defer m.mu.Unlock()
		m.grants = append(m.grants, &sentGrant{Open: open, to: p})
		return m.sendsErr
	}
	m.peers[i], m.former = p, append(m.former, p)
}

// recent picks among the last few, which are the ones likely to be alive.
func recent[T any](t *rapid.T, list []T) T {
	if len(list) == 0 {
		t.Skip()
	}
	return list[len(list)-1-rapid.IntRange(0, min(len(list)-1, 9)).Draw(t, "from the end")]
}

func (m *poolModel) assign(t *rapid.T, l *link) {
	if m.assigned[l] {
		t.Fatal("one link has two assignments")
	}
	m.assigned[l] = true
}

func (m *poolModel) actions() map[string]func(*rapid.T) {
	anyPeer := func(t *rapid.T) int { return rapid.IntRange(0, 1).Draw(t, "machine") }
	request := func(t *rapid.T) {
		p, origin := m.peers[anyPeer(t)], rapid.SampledFrom([]remote.Origin{remote.OriginUserInteractive, remote.OriginBackground}).Draw(t, "origin")
		m.warm.onRequest(remote.WithOrigin(context.Background(), origin, remote.CauseWebAPI), p)
		for range rapid.IntRange(1, 4).Draw(t, "burst") {
			scope := rapid.SampledFrom([]remote.Scope{read.Scope(), mutate.Scope()}).Draw(t, "endpoint")
			if l := m.pool.takeIdle(p, scope, true); l != nil {
				if m.assign(t, l); l.peer != p || !l.covers(scope) {
					t.Fatal("a link of another generation or endpoint")
				}
				m.warm.topUp(p)
			} else if l, err := m.pool.addDemand(p, scope, m.pool.policy.MaxLinks); err == nil {
				m.pool.sendOpen(l)
				m.waiting = append(m.waiting, l)
			}
		}
	}
	dial := func(t *rapid.T) {
		g := recent(t, m.grants)
		hello := must(remote.Encode(grant.Hello{Protocol: session.Protocol, Generation: g.to.key.Generation}))
		l, err := m.pool.redeem(qt.Hello{Bearer: g.Token, Payload: hello})
		if err != nil {
			return
		}
		if g.redeemed || g.to.current.Err() != nil {
			t.Fatal("a grant worked twice, or after its generation")
		}
		g.redeemed = true
		conn := new(idleConn)
		conn.ctx, conn.cancel = context.WithCancel(context.Background())
		m.conns = append(m.conns, conn)
		m.pool.attach(l, conn)
	}
	return map[string]func(*rapid.T){
		"request": request, "another request": request, "dial": dial, "another dial": dial, "a third dial": dial,
		"claim": func(t *rapid.T) { m.claimAll(t) },
		"finish": func(t *rapid.T) {
			settled := rapid.Bool().Draw(t, "settled")
			for l := range m.assigned {
				m.pool.release(l, settled)
			}
			clear(m.assigned)
		},
		"dial fails": func(t *rapid.T) {
			g := recent(t, m.grants)
			m.pool.dialFailed(g.to, grant.Failure{LinkID: g.LinkID, Reason: grant.DialFailed})
		},
		"link breaks": func(t *rapid.T) { recent(t, m.conns).cancel() },
		"sends fail": func(t *rapid.T) {
			m.sendsErr = rapid.SampledFrom([]error{nil, nil, errors.New("down")}).Draw(t, "error")
		},
		"replace": func(t *rapid.T) {
			i := anyPeer(t)
			m.retire[i]()
			if m.Cleanup.retire(m.peers[i], whyReplaced); rapid.Bool().Draw(t, "lost") {
				m.end(m.peers[i])
			}
			m.connect(i)
		},
		"disable": func(t *rapid.T) { m.warm.disabled.Store(rapid.IntRange(0, 3).Draw(t, "switch") == 3) },
		"wait": func(t *rapid.T) {
			time.Sleep(rapid.SampledFrom([]time.Duration{sweepInterval, 6 * time.Second, 11 * time.Second, 80 * time.Second, 11 * time.Minute}).Draw(t, "time"))
			m.sweep()
		},
		"": m.check,
	}
}

func (m *poolModel) claimAll(t *rapid.T) {
	for _, l := range m.waiting {
		if ready, _ := m.pool.claim(l); ready {
			m.assign(t, l)
		}
	}
	m.waiting = nil
}

func (m *poolModel) check(t *rapid.T) {
	synctest.Wait()
	links, warm, inPool := map[string]int{}, map[*peer]int{}, map[qt.ServerConn]bool{}
	m.pool.each(func(l *link) {
		inPool[l.conn] = true
		if links[l.peer.key.Machine]++; l.isWarm() {
			warm[l.peer]++
		}
		switch {
		case links[l.peer.key.Machine] > m.pool.policy.MaxLinks || warm[l.peer] > m.pool.policy.MaxWarm:
			t.Errorf("over a cap: %v, %v", links, warm)
		case l.busy() != m.assigned[l] && !l.reserved:
			t.Errorf("a link is %s, and assigned is %v", l.phase, m.assigned[l])
		case l.peer.current.Err() != nil && l.phase != phaseDraining:
			t.Errorf("an old generation has a link that is %s", l.phase)
		}
	})
	for _, conn := range m.conns {
		if open := conn.ctx.Err() == nil; open != inPool[conn] {
			t.Fatalf("a connection is open: %v; in the pool: %v", open, inPool[conn])
		}
	}
}

func TestPoolKeepsItsInvariantsAndConvergesToNothing(t *testing.T) {
	if seed := flag.Lookup("rapid.seed"); seed.Value.String() == "0" {
		_ = seed.Value.Set("1")
	}
	_ = flag.Set("rapid.steps", "120")
	rapid.Check(t, func(t *rapid.T) {
		rapid.SyncTest(t, func(t *rapid.T) {
			pool := newPool(DefaultPolicy(), "", "", must(newRecorder(noop.NewMeterProvider(), nil)))
			m := &poolModel{Cleanup: Cleanup{pool, newWarmController(pool, remote.DefaultProfile)}, assigned: map[*link]bool{}}
			defer m.shutDown()
			m.connect(0)
			m.connect(1)
			t.Repeat(m.actions())

			m.claimAll(t)
			for l := range m.assigned {
				pool.release(l, true)
			}
			clear(m.assigned)
			for range 40 {
				time.Sleep(5 * time.Second)
				m.sweep()
			}
			if m.check(t); len(pool.machines)+len(m.warm.leases)+pool.authority.Forget() > 0 {
				t.Fatalf("left over: links %v, leases %v, %d tokens", pool.machines, m.warm.leases, pool.authority.Forget())
			}
		})
	})
}
