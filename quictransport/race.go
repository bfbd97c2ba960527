package quictransport

import (
	"context"
	"io"
	"time"
)

// entrant is one way to get a T. It starts this long after the one before it, or
// as soon as that one fails.
type entrant[T io.Closer] struct {
	after time.Duration
	run   func(context.Context) (T, error)
}

// race returns the first entrant to succeed and its index, or -1. errs holds the
// error of each that failed by itself. After a failure for which final is true no
// more are started. Nothing is left running or open but the winner.
func race[T io.Closer](ctx context.Context, entrants []entrant[T], final func(error) bool) (won T, winner int, errs []error) {
	type result struct {
		index int
		value T
		err   error
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	results := make(chan result)
	errs, winner = make([]error, len(entrants)), -1
	next, running := 0, 0
	due := time.NewTimer(0)
	defer due.Stop()
	for running > 0 || next < len(entrants) {
		select {
		case <-due.C:
			if next == len(entrants) {
				continue
			}
			go func(i int) {
				value, err := entrants[i].run(ctx)
				results <- result{i, value, err}
			}(next)
			running++
			if next++; next < len(entrants) {
				due.Reset(entrants[next].after)
			}
		case r := <-results:
			running--
			switch {
			case r.err == nil && winner < 0:
				won, winner, next = r.value, r.index, len(entrants)
				cancel()
			case r.err == nil:
				_ = r.value.Close()
			case winner < 0:
				errs[r.index] = r.err
				if ctx.Err() != nil || final != nil && final(r.err) {
					next = len(entrants)
				} else if r.index == next-1 {
					due.Reset(0)
				}
			}
		}
	}
	return won, winner, errs
}
