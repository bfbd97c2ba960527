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
	// launch, if set, is stored in place of an event.
	launch *api.Launch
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
	b.queue(queuedEvent{agent: agent, shown: shown, whole: whole})
}

// PutLaunch adds or changes the launch with that ID, with the next events.
func (b *Book) PutLaunch(agent Key, launch api.Launch) {
	b.queue(queuedEvent{agent: agent, launch: &launch})
}

func (b *Book) queue(e queuedEvent) {
	q := &b.journal.events
	q.mu.Lock()
	q.queued, q.bytes = append(q.queued, e), q.bytes+e.whole.Size()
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
	if err := j.write(unsynced, func(s *statements) { j.insert(s, batch) }); err != nil {
		j.logger.Error("events are missing from a trajectory", "events", len(batch), "error", err)
	}
}

func (j *Journal) insert(s *statements, batch []queuedEvent) {
	if s.err != nil {
		return
	}
	var insert *sql.Stmt
	if insert, s.err = s.on.PrepareContext(context.Background(), "INSERT INTO trajectory VALUES (?, ?, ?, ?, ?, ?)"); s.err != nil {
		return
	}
	defer insert.Close()
	added := map[Key]int64{}
	for _, e := range batch {
		if l := e.launch; l != nil {
			s.exec("INSERT INTO launches VALUES (NULL, ?, ?, ?, ?) ON CONFLICT DO UPDATE SET value = excluded.value", l.ID, e.agent, l.Started.Unix(), s.encode(l))
			continue
		}
		var whole []byte
		if e.shown.Cut {
			whole = s.encode(e.whole)
		}
		if shown := s.encode(e.shown); s.err == nil {
			_, s.err = insert.Exec(e.agent, e.shown.Cursor, e.shown.Conversation, e.shown.Turn, shown, whole)
			added[e.agent] += int64(len(shown) + len(whole) + rowOverhead)
		}
		if used := e.whole.Usage; used != nil {
			s.count(e.agent, e.shown.Time, Count{TokenUsage: *used})
		}
	}
	for agent, bytes := range added {
		s.grow(agent, bytes, j.limit())
	}
}
