package elastic

import (
	"crypto/rand"
	"errors"
	"slices"
	"sync"
	"time"

	"github.com/agentteam/agentteam/elastic/grant"
	"github.com/agentteam/agentteam/session/remote"
)

var (
	errCapacity = errors.New("the machine has all the links that it may")
	errRetired  = errors.New("the Session Generation has ended")
)

// Pool holds every grant and request link of one node. Warm and demand links are in
// one list for each machine, so there is one count and nothing can get past the cap.
type Pool struct {
	policy    Policy
	authority *grant.Authority
	nodeURL   string
	metrics   *Recorder
	// warmClosed is called outside the lock.
	warmClosed func(p *peer, why string, failed bool)
	closing    sync.WaitGroup

	mu       sync.Mutex
	machines map[string][]*link
	// removed holds links until unlock finishes them off.
	removed []*link
	shut    bool
}

func newPool(policy Policy, node, nodeURL string, metrics *Recorder) *Pool {
	return &Pool{policy: policy, authority: grant.NewAuthority(node), nodeURL: nodeURL, metrics: metrics, machines: map[string][]*link{}}
}

// remove takes a link out, once. It must be called with mu held.
func (p *Pool) remove(l *link, why string) {
	if l.phase == phaseClosed {
		return
	}
	if l.pending() {
		close(l.settled)
	}
	l.phase, l.why = phaseClosed, why
	machine := l.peer.key.Machine
	// A copy, because callers range over the list as they remove from it.
	if p.machines[machine] = slices.DeleteFunc(slices.Clone(p.machines[machine]), func(other *link) bool { return other == l }); len(p.machines[machine]) == 0 {
		delete(p.machines, machine)
	}
	p.removed = append(p.removed, l)
	p.closing.Add(1)
}

// unlock releases mu, and only then closes sockets: that can block, and every
// request of every machine needs the lock.
func (p *Pool) unlock() {
	removed := p.removed
	p.removed = nil
	p.mu.Unlock()
	for _, l := range removed {
		p.metrics.cleanup(l.spec.Purpose, l.why)
		if l.isWarm() {
			p.warmClosed(l.peer, l.why, l.failed())
		}
		go func() {
			defer p.closing.Done()
			if l.conn != nil {
				_ = l.conn.Close()
			}
		}()
	}
}

// count is the number of a machine's links that match. It needs mu.
func (p *Pool) count(machine string, match func(*link) bool) (n int) {
	for _, l := range p.machines[machine] {
		if match(l) {
			n++
		}
	}
	return n
}

// add takes a place under the cap, from an idle demand link if need be. It needs mu.
func (p *Pool) add(to *peer, spec grant.Spec) (*link, error) {
	if p.shut || to.current.Err() != nil {
		return nil, errRetired
	}
	if links := p.machines[to.key.Machine]; len(links) >= p.policy.MaxLinks {
		i := slices.IndexFunc(links, func(l *link) bool { return l.phase == phaseIdle && !l.isWarm() })
		if i < 0 {
			return nil, errCapacity
		}
		p.remove(links[i], whySlotNeeded)
	}
	spec.DialTimeout, spec.MaxAge = p.policy.DialTimeout, p.policy.MaxAge
	l := &link{id: rand.Text(), peer: to, spec: spec, created: time.Now(), phase: phaseGrantCreated, settled: make(chan struct{})}
	p.machines[to.key.Machine] = append(p.machines[to.key.Machine], l)
	return l, nil
}

// addWarm makes a warm grant if the peer is below its floor. Otherwise it returns
// the event that says why not.
func (p *Pool) addWarm(to *peer, profile string) (*link, warmEvent) {
	p.mu.Lock()
	defer p.unlock()
	machine := to.key.Machine
	if p.count(machine, func(l *link) bool { return l.peer == to && l.isWarm() && !l.busy() }) >= p.policy.IdleFloor {
		return nil, eventExists
	}
	if p.count(machine, func(l *link) bool { return l.peer == to && l.isWarm() }) >= p.policy.MaxWarm {
		return nil, eventSkippedWarmCap
	}
	l, err := p.add(to, grant.Spec{Purpose: grant.Warm, Profile: profile, Allowed: to.warm, IdleTimeout: p.policy.WarmIdle})
	if err != nil {
		return nil, eventSkippedCapacity
	}
	return l, eventGrantCreated
}

// addDemand makes a grant for one endpoint, unless atMost demand links are in use.
// The link is the caller's from the moment that it connects.
func (p *Pool) addDemand(to *peer, scope remote.Scope, atMost int) (*link, error) {
	p.mu.Lock()
	defer p.unlock()
	if p.count(to.key.Machine, func(l *link) bool { return !l.isWarm() && l.phase != phaseIdle }) >= atMost {
		return nil, errCapacity
	}
	l, err := p.add(to, grant.Spec{Purpose: grant.Demand, Allowed: []remote.Scope{scope}, Primary: &scope, IdleTimeout: p.policy.DemandIdle})
	if err == nil {
		l.reserved = true
	}
	return l, err
}

// takeIdle assigns an idle link that covers scope, or returns nil. A warm link comes
// first, and then the one last used, whose congestion window is widest.
func (p *Pool) takeIdle(from *peer, scope remote.Scope, warmToo bool) *link {
	p.mu.Lock()
	defer p.unlock()
	var best *link
	for _, l := range p.machines[from.key.Machine] {
		if l.peer != from || l.phase != phaseIdle || !l.covers(scope) || l.isWarm() && !warmToo || l.conn.Context().Err() != nil {
			continue
		}
		if best == nil || l.isWarm() && !best.isWarm() || l.isWarm() == best.isWarm() && l.idleSince.After(best.idleSince) {
			best = l
		}
	}
	if best != nil {
		best.phase = phaseAssigned
	}
	return best
}

// claim reports whether a reserved link is ready for its request. If it is not, the
// reservation lapses, and why says what became of the link.
func (p *Pool) claim(l *link) (ready bool, why string) {
	p.mu.Lock()
	defer p.unlock()
	l.reserved = false
	return l.busy(), l.why
}

// release ends an assignment. The link is used again only if the daemon's status
// arrived: otherwise it may still be busy, and one link never carries two.
func (p *Pool) release(l *link, settled bool) {
	p.mu.Lock()
	defer p.unlock()
	switch {
	case !l.busy():
	case !settled:
		p.remove(l, whyUnsettled)
	case l.phase == phaseDraining:
		p.remove(l, l.why)
	default:
		l.phase, l.idleSince = phaseIdle, time.Now()
	}
}

// LinkCounts are the connected request links of one machine.
type LinkCounts struct{ Warm, Demand int }

func (p *Pool) counts(machine string) LinkCounts {
	p.mu.Lock()
	defer p.unlock()
	return LinkCounts{
		Warm:   p.count(machine, func(l *link) bool { return l.conn != nil && l.isWarm() }),
		Demand: p.count(machine, func(l *link) bool { return l.conn != nil && !l.isWarm() }),
	}
}

// each calls visit, under the lock, for every link.
func (p *Pool) each(visit func(*link)) {
	p.mu.Lock()
	defer p.unlock()
	for _, links := range p.machines {
		for _, l := range links {
			visit(l)
		}
	}
}

// eachOf is each for the links of one peer.
func (p *Pool) eachOf(of *peer, visit func(*link)) {
	p.mu.Lock()
	defer p.unlock()
	for _, l := range p.machines[of.key.Machine] {
		if l.peer == of {
			visit(l)
		}
	}
}

// drain closes a link now if it is free, and else after its assignment. It needs mu.
func (p *Pool) drain(l *link, why string) {
	if !l.busy() {
		p.remove(l, why)
	} else if l.phase == phaseAssigned {
		l.phase, l.why = phaseDraining, why
	}
}
