package auth

import (
	"hash/maphash"
	"net/netip"
	"strings"
	"sync"
	"time"

	"github.com/agentteam/agentteam/api"
	"github.com/agentteam/agentteam/quictransport/lobby"
	"github.com/agentteam/agentteam/session/remote"
)

// ThrottledError is a refusal that says when to come back.
type ThrottledError struct {
	error
	Wait time.Duration
}

func (e ThrottledError) Unwrap() error { return e.error }

func throttled(wait time.Duration, cause string) error {
	wait = wait.Truncate(time.Second) + time.Second
	return ThrottledError{remote.Errorf(api.CodeThrottled, "%s Try again in %v.", cause, wait), wait}
}

// allowance lets each key do something burst times at once, and then once in each period.
//
// Keys share a fixed table, so made-up names and addresses take no memory and push no
// count out. A key that meets another in its slot is only held to less, and the secret
// seed keeps anyone from arranging that.
type allowance struct {
	burst  int64
	period time.Duration
	// paidOff is when each slot will owe nothing, in Unix nanoseconds.
	paidOff []int64
}

func newAllowance(slots int, burst int64, period time.Duration) allowance {
	return allowance{burst, period, make([]int64, slots)}
}

var slotSeed = maphash.MakeSeed()

type charge struct {
	allowance
	key string
}

func (c charge) slot() *int64 {
	return &c.paidOff[maphash.String(slotSeed, c.key)%uint64(len(c.paidOff))]
}

// guesses counts what strangers can try.
type guesses struct {
	mu sync.Mutex
	// One network cannot use up an account's allowance, which also does not bind the
	// networks that its person has signed in from. So nobody can lock that person out.
	pair, network, account allowance
	// These keep refusals from filling the audit trail.
	noise, allNoise allowance
}

func newGuesses() *guesses {
	const slots = 1 << 15
	return &guesses{
		pair: newAllowance(slots, 5, 2*time.Minute), network: newAllowance(slots, 30, 10*time.Second), account: newAllowance(slots, 30, 10*time.Second),
		noise: newAllowance(slots, 30, 10*time.Second), allNoise: newAllowance(1, 600, time.Second),
	}
}

// take makes all of the charges or, if it returns a wait, none.
func (g *guesses) take(charges ...charge) (wait time.Duration) {
	g.mu.Lock()
	defer g.mu.Unlock()
	now := time.Now().UnixNano()
	for _, c := range charges {
		wait = max(wait, time.Duration(*c.slot()-now)-time.Duration(c.burst-1)*c.period)
	}
	if wait == 0 {
		for _, c := range charges {
			*c.slot() = max(*c.slot(), now) + int64(c.period)
		}
	}
	return wait
}

// try charges an attempt before it is judged, so that many at once are no more than many in a row.
func (g *guesses) try(charges ...charge) (refund func(), err error) {
	if wait := g.take(charges...); wait > 0 {
		return nil, throttled(wait, "There were too many failed sign-ins.")
	}
	return func() {
		g.mu.Lock()
		defer g.mu.Unlock()
		for _, c := range charges {
			*c.slot() -= int64(c.period)
		}
	}, nil
}

func (g *guesses) tryPassword(name, network string, known bool) (refund func(), err error) {
	name = strings.ToLower(name)
	if known {
		// Not even a neighbour who guesses at other accounts is in this person's way.
		return g.try(charge{g.pair, network + " " + name})
	}
	return g.try(charge{g.pair, network + " " + name}, charge{g.network, network}, charge{g.account, name})
}

func networkOf(address netip.Addr) string { return lobby.NetworkOf(address).String() }
