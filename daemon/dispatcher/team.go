package dispatcher

import (
	"context"
	"log/slog"
	"slices"
	"sync"
	"time"

	"github.com/agentteam/agentteam/api/command"
	"github.com/agentteam/agentteam/daemon/folder"
	"github.com/agentteam/agentteam/daemon/journal"
	"github.com/agentteam/agentteam/daemon/workdir"
)

// closingGrace is how long a daemon that stops waits for the last recovery points.
const closingGrace = 5 * time.Second

// Team is one server's agents on this machine. It is safe for concurrent use.
type Team struct {
	machine *Dispatcher
	server  string
	book    *journal.Book
	source  Source
	folders *folder.Set
	logger  *slog.Logger

	// life ends when Close begins, and afterlife a little later.
	life, afterlife context.Context
	end             context.CancelCauseFunc
	endAfterlife    context.CancelFunc
	work            sync.WaitGroup
	loaded          sync.Once

	// The locks are taken in this order. changing is held while an agent or a folder
	// is made or removed, and taking while the journal and memory may disagree about
	// an agent or its inboxes.
	changing sync.Mutex
	taking   latch
	mu       sync.Mutex

	allowed bool
	shares  []folder.Share
	own     []workdir.Dir
	members map[string]*member // by ID
}

// latch is a lock that one can give up waiting for.
type latch chan struct{}

func (l latch) Lock()   { l <- struct{}{} }
func (l latch) Unlock() { <-l }

// Team returns the team of the server that has that lasting name. It reads and starts
// nothing before [Team.Serve], and from then on decides what is in folders.
func (d *Dispatcher) Team(server string, source Source, folders *folder.Set, logger *slog.Logger) *Team {
	t := &Team{machine: d, server: server, book: d.journal.Of(server), source: source, folders: folders, logger: logger, taking: make(latch, 1), members: map[string]*member{}}
	t.life, t.end = context.WithCancelCause(context.Background())
	t.afterlife, t.endAfterlife = context.WithCancel(context.Background())
	return t
}

// Outbox holds what the server has yet to store.
func (t *Team) Outbox() *journal.Book { return t.book }

// Serve takes what the profile grants the server. An agent that has lost its folder,
// or the right to run, is stopped.
func (t *Team) Serve(shares []folder.Share, allowed bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.shares, t.allowed = shares, allowed
	t.loaded.Do(t.load)
	t.review()
}

// load picks up where the last daemon left off.
func (t *Team) load() {
	err := t.book.View(func(tx *journal.Tx) {
		t.own = tx.Folders()
		for _, a := range tx.Agents() {
			m, pending := t.add(a, tx.LastCursor(a.Key)), tx.Pending(a.Key)
			if len(pending) > 0 {
				m.cursor += journal.MaxLost // Viewers may have seen events that were never written.
			}
			for _, conversation := range pending {
				m.wake(conversation)
			}
		}
	})
	if err != nil {
		t.logger.Error("cannot read the agents' journal", "error", err)
	}
	for _, dir := range t.own {
		t.expireLater(dir)
	}
}

// review needs mu. It brings the served folders and the running turns in line with
// what has changed.
func (t *Team) review() {
	t.folders.Replace(slices.Concat(t.shares, t.ownShares(t.own...)))
	for _, m := range t.members {
		for _, c := range m.conversations {
			if err := c.barred(); err != nil {
				c.cancel("", err)
				m.wake(c.id)
			}
		}
	}
}

// Configure takes an agent's settings, which hold from its next turn on.
func (t *Team) Configure(ctx context.Context, settings command.Agent) error {
	_, err := t.enlist(ctx, settings, nil)
	return err
}

// enlist also makes the change that with is for, in the same transaction.
func (t *Team) enlist(ctx context.Context, settings command.Agent, with func(*journal.Tx, journal.Key)) (*member, error) {
	t.taking.Lock()
	defer t.taking.Unlock()
	m := t.member(settings.ID)
	record, cursor := journal.Agent{ID: settings.ID, Name: settings.Name, Folder: settings.Folder, Listed: true}, int64(0)
	if m != nil {
		record.Key = m.key
	}
	if m == nil || m.record != record || with != nil {
		err := t.commit(ctx, func(tx *journal.Tx) {
			record.Key = tx.PutAgent(record)
			if cursor = tx.LastCursor(record.Key); with != nil {
				with(tx, record.Key)
			}
		})
		if err != nil {
			return nil, err
		}
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	if m == nil {
		m = t.add(record, cursor)
	}
	if !m.settings.Equal(settings) {
		m.crashes = crashes{}
	}
	m.record, m.settings = record, settings
	m.markHeard()
	return m, nil
}

// Retain stops every agent but these. It leaves their files and sessions, since a
// list may cross the making of an agent, which [Team.Configure] then brings back.
func (t *Team) Retain(ctx context.Context, ids []string) error {
	sorted := slices.Sorted(slices.Values(ids))
	return t.unlist(ctx, func(id string) bool {
		_, listed := slices.BinarySearch(sorted, id)
		return !listed
	})
}

func (t *Team) unlist(ctx context.Context, gone func(id string) bool) error {
	t.taking.Lock()
	defer t.taking.Unlock()
	var records []journal.Agent
	t.mu.Lock()
	for id, m := range t.members {
		if gone(id) {
			if m.record.Listed {
				m.record.Listed = false
				records = append(records, m.record)
			}
			m.markHeard()
		}
	}
	t.review()
	t.mu.Unlock()
	if len(records) == 0 {
		return nil
	}
	return t.commit(ctx, func(tx *journal.Tx) {
		for _, record := range records {
			tx.PutAgent(record)
		}
	})
}

func (t *Team) member(id string) *member {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.members[id]
}

// commit keeps trying while the disk refuses, as a full one does, because to go on
// without the change would lose a message or run one twice. It fails only once ctx
// has ended. change may run several times.
func (t *Team) commit(ctx context.Context, change func(*journal.Tx)) error {
	for tries := 0; ; tries++ {
		err := t.book.Update(change)
		if err == nil {
			return nil
		}
		if tries == 0 {
			t.logger.Error("cannot write the agents' journal; agents wait until that works", "error", err)
		}
		select {
		case <-ctx.Done():
			return err
		case <-time.After(time.Second):
		}
	}
}

// spawn needs mu. It does nothing once the team is closing.
func (t *Team) spawn(task func()) bool {
	if t.life.Err() != nil {
		return false
	}
	t.work.Go(task)
	return true
}

// Close ends every process, and reports the turns that this cuts. Messages that wait,
// and those that still come, stay in their inboxes for the next daemon.
func (t *Team) Close() {
	t.mu.Lock()
	t.end(errStopping)
	t.mu.Unlock()
	defer t.endAfterlife()
	defer time.AfterFunc(closingGrace, t.endAfterlife).Stop()
	t.work.Wait()
}
