package journal

import (
	"context"
	"database/sql"
	"sync"
	"time"

	"github.com/agentteam/agentteam/api"
)

const (
	// flushAfter gathers a stream of small events into one commit.
	flushAfter = 100 * time.Millisecond
	// Past either bound, whoever appends does the writing, which slows its runtime.
	maxQueued      = 1024
	maxQueuedBytes = 8 << 20
)

// MaxLost is more events than a kill can take from one agent's trajectory: a batch
// that is being written, and the next.
const MaxLost = 4 * maxQueued

type queuedEvent struct {
	agent Key
	shown api.Output
	whole api.AgentEvent
}

type eventQueue struct {
	// flushing makes a Flush wait for the batch that another has taken.
	flushing sync.Mutex

	mu     sync.Mutex
	queued []queuedEvent
	bytes  int
}

// Append adds an event to a trajectory, and to the usage if it tells of that. shown
// is the event as pages give it.
func (b *Book) Append(agent Key, shown api.Output, whole api.AgentEvent) {
	q := &b.journal.events
	q.mu.Lock()
	q.queued, q.bytes = append(q.queued, queuedEvent{agent, shown, whole}), q.bytes+whole.Size()
	first, full := len(q.queued) == 1, len(q.queued) >= maxQueued || q.bytes >= maxQueuedBytes
	q.mu.Unlock()
	if full {
		b.journal.Flush()
	} else if first {
		time.AfterFunc(flushAfter, b.journal.Flush)
	}
}

// Flush writes what has been appended. If the disk refuses, those events are lost:
// a turn is worth more than its history.
func (j *Journal) Flush() {
	q := &j.events
	q.flushing.Lock()
	defer q.flushing.Unlock()
	q.mu.Lock()
	batch := q.queued
	q.queued, q.bytes = nil, 0
	q.mu.Unlock()
	if len(batch) == 0 {
		return
	}
	if err := j.write(unsynced, func(s *statements) { insertEvents(s, batch) }); err != nil {
		j.logger.Error("events are missing from a trajectory", "events", len(batch), "error", err)
	}
}

func insertEvents(s *statements, batch []queuedEvent) {
	if s.err != nil {
		return
	}
	var insert *sql.Stmt
	if insert, s.err = s.on.PrepareContext(context.Background(), "INSERT INTO trajectory VALUES (?, ?, ?, ?, ?, ?)"); s.err != nil {
		return
	}
	defer insert.Close()
	for _, e := range batch {
		var whole any
		if e.shown.Cut {
			whole = s.encode(e.whole)
		}
		if shown := s.encode(e.shown); s.err == nil {
			_, s.err = insert.Exec(e.agent, e.shown.Cursor, e.shown.Conversation, e.shown.Turn, shown, whole)
		}
		if used := e.whole.Usage; used != nil {
			s.exec(`INSERT INTO usage VALUES (?, ?, ?, ?, ?, ?) ON CONFLICT DO UPDATE
				SET input = input + excluded.input, cached = cached + excluded.cached, output = output + excluded.output`,
				e.agent, e.shown.Time.UTC().Format(time.DateOnly), used.Model, used.Input, used.Cached, used.Output)
		}
	}
}
