package auth

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/binary"
	"sync"
	"time"

	"github.com/agentteam/agentteam/server/store"
)

// sharedGuesses counts again, for all nodes together, what one node's own count has let through.
type sharedGuesses struct {
	// mu keeps a flood of sign-ins to one connection.
	mu    sync.Mutex
	store *store.Store
	seed  string
}

// ShareGuesses makes failed sign-ins count on every node that shares the database. Call it before the first request.
func (a *Authority) ShareGuesses(ctx context.Context) error {
	seed, err := a.store.SetOnce(ctx, store.GuessSeed, rand.Text())
	a.guesses.shared = &sharedGuesses{store: a.store, seed: seed}
	return err
}

func (s *sharedGuesses) change(ctx context.Context, charges []charge, change func(now int64, paidOff []*int64)) error {
	slots := make([]int64, len(charges))
	for i, c := range charges {
		sum := sha256.Sum256([]byte(s.seed + c.key))
		slots[i] = c.table<<32 | int64(binary.BigEndian.Uint64(sum[:])%uint64(len(c.paidOff)))
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.store.ChangeGuesses(ctx, slots, func(now int64, values []int64) {
		paidOff := make([]*int64, len(values))
		for i := range values {
			paidOff[i] = &values[i]
		}
		change(now, paidOff)
	})
}

func (s *sharedGuesses) take(ctx context.Context, charges []charge) (wait time.Duration, err error) {
	err = s.change(ctx, charges, func(now int64, paidOff []*int64) { wait = book(charges, paidOff, now) })
	return wait, err
}

// refund leaves the charges to run out by themselves if the database fails.
func (s *sharedGuesses) refund(ctx context.Context, charges []charge) {
	_ = s.change(context.WithoutCancel(ctx), charges, func(_ int64, paidOff []*int64) { unbook(charges, paidOff) })
}
