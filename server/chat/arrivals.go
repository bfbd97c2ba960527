package chat

import (
	"context"
	"sync"

	"github.com/agentteam/agentteam/api/command"
)

// arrival has one field set.
type arrival struct {
	ack      *command.Work
	record   *command.Record
	standing *command.Standing
}

// arrivals is a bounded queue that, unlike a channel, takes no memory while it is empty.
type arrivals struct {
	places chan struct{}

	mu      sync.Mutex
	waiting []arrival
}

// add waits for a place, or drops a when ctx ends.
func (q *arrivals) add(ctx context.Context, a arrival) {
	select {
	case q.places <- struct{}{}:
		q.mu.Lock()
		defer q.mu.Unlock()
		q.waiting = append(q.waiting, a)
	case <-ctx.Done():
	}
}

// take removes the oldest, n at most.
func (q *arrivals) take(n int) (batch []arrival) {
	q.mu.Lock()
	defer q.mu.Unlock()
	if len(q.waiting) > n {
		batch, q.waiting = q.waiting[:n], q.waiting[n:]
	} else {
		batch, q.waiting = q.waiting, nil
	}
	for range batch {
		<-q.places
	}
	return batch
}
