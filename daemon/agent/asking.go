package agent

import (
	"context"
	"sync"
)

// Asking handles a runtime's requests, each off the reading goroutine, and lets the
// runtime take one back. Its zero value is ready.
type Asking struct {
	running sync.WaitGroup
	cancels sync.Map
}

// Go runs handle until it returns. id is the runtime's own for the request.
func (a *Asking) Go(id string, handle func(ctx context.Context)) {
	ctx, cancel := context.WithCancel(context.Background())
	a.cancels.Store(id, cancel)
	a.running.Go(func() {
		defer a.Withdraw(id)
		handle(ctx)
	})
}

// Withdraw ends the context of a request's handler, if that still runs.
func (a *Asking) Withdraw(id string) {
	if cancel, ok := a.cancels.LoadAndDelete(id); ok {
		cancel.(context.CancelFunc)()
	}
}

// Wait returns when all handlers have.
func (a *Asking) Wait() { a.running.Wait() }
