package auth

import (
	"context"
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
	// table tells it from the others in the database.
	table  int64
	burst  int64
	period time.Duration
	// paidOff is when each slot will owe nothing, in Unix nanoseconds.
	paidOff []int64
}

func newAllowance(table int64, slots int, burst int64, period time.Duration) allowance {
	return allowance{table, burst, period, make([]int64, slots)}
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
	// shared is nil on a server that is alone.
	shared *sharedGuesses
}

func newGuesses() *guesses {
	const slots = 1 << 15
	return &guesses{
		pair: newAllowance(1, slots, 5, 2*time.Minute), network: newAllowance(2, slots, 30, 10*time.Second), account: newAllowance(3, slots, 30, 10*time.Second),
		noise: newAllowance(4, slots, 30, 10*time.Second), allNoise: newAllowance(5, 1, 600, time.Second),
	}
}

// book makes all of the charges on their slots or, if it returns a wait, none.
func book(charges []charge, paidOff []*int64, now int64) (wait time.Duration) {
	for i, c := range charges {
		wait = max(wait, time.Duration(*paidOff[i]-now)-time.Duration(c.burst-1)*c.period)
	}
	if wait == 0 {
		for i, c := range charges {
			*paidOff[i] = max(*paidOff[i], now) + int64(c.period)
		}
	}
	return wait
}

func unbook(charges []charge, paidOff []*int64) {
	for i, c := range charges {
		*paidOff[i] -= int64(c.period)
	}
}

func slotsOf(charges []charge) []*int64 {
	slots := make([]*int64, len(charges))
	for i, c := range charges {
		slots[i] = c.slot()
	}
	return slots
}

func (g *guesses) take(charges ...charge) (wait time.Duration) {
	g.mu.Lock()
	defer g.mu.Unlock()
	return book(charges, slotsOf(charges), time.Now().UnixNano())
}

func (g *guesses) refund(charges []charge) {
	g.mu.Lock()
	defer g.mu.Unlock()
	unbook(charges, slotsOf(charges))
}

// try charges an attempt before it is judged, so that many at once are no more than many in a row.
func (g *guesses) try(ctx context.Context, charges ...charge) (refund func(), err error) {
	wait := g.take(charges...)
	if wait == 0 && g.shared != nil {
		if wait, err = g.shared.take(ctx, charges); wait > 0 || err != nil {
			g.refund(charges)
		}
	}
	if wait > 0 {
		return nil, throttled(wait, "There were too many failed sign-ins.")
	}
	return func() {
		if g.refund(charges); g.shared != nil {
			g.shared.refund(ctx, charges)
		}
	}, err
}

func (g *guesses) tryPassword(ctx context.Context, name, network string, known bool) (refund func(), err error) {
	name = strings.ToLower(name)
	if known {
		// Not even a neighbour who guesses at other accounts is in this person's way.
		return g.try(ctx, charge{g.pair, network + " " + name})
	}
	return g.try(ctx, charge{g.pair, network + " " + name}, charge{g.network, network}, charge{g.account, name})
}

func networkOf(address netip.Addr) string { return lobby.NetworkOf(address).String() }
