package cluster

import (
	"context"
	"encoding/json"
	"sync"

	"github.com/agentteam/agentteam/server/store"
)

// maxQueued is how many bytes of live output may wait for the database.
const maxQueued = 8 << 20

// relay gathers live output while the batch before it is on its way.
type relay struct {
	wake chan struct{}

	mu     sync.Mutex
	queued []json.RawMessage
	bytes  int
	gap    bool
	// left is closed once the last batch, queued or on its way, has been sent or lost.
	left chan struct{}
}

// Relay queues a value for the other nodes' viewers. It never waits: if the database is too
// slow, the oldest are dropped, and viewers are told of a gap.
func (n *Node) Relay(live any) {
	if !n.company.Load() {
		return
	}
	text, _ := json.Marshal(live) // it holds nothing that JSON cannot
	r := &n.relay
	r.mu.Lock()
	defer r.mu.Unlock()
	if len(r.queued) == 0 {
		r.left = make(chan struct{})
	}
	if r.bytes > maxQueued {
		r.queued, r.bytes, r.gap = nil, 0, true
	}
	r.queued, r.bytes = append(r.queued, text), r.bytes+len(text)
	raise(r.wake)
}

// Flush waits until what has been queued is ahead of any later commit.
func (n *Node) Flush(ctx context.Context) {
	n.relay.mu.Lock()
	left := n.relay.left
	n.relay.mu.Unlock()
	if left != nil {
		select {
		case <-left:
		case <-ctx.Done():
		}
	}
}

func (n *Node) keepRelaying(ctx context.Context) {
	r := &n.relay
	for lost := false; ; {
		select {
		case <-r.wake:
		case <-ctx.Done():
			return
		}
		r.mu.Lock()
		notice, left := store.Notice{From: n.URL, Live: r.queued, Gap: r.gap || lost}, r.left
		r.queued, r.bytes, r.gap = nil, 0, false
		r.mu.Unlock()
		if len(notice.Live) > 0 {
			lost = n.Store.Notify(ctx, notice) != nil
			close(left)
		}
	}
}
