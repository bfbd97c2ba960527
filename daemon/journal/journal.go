// Package journal is what a daemon remembers about agents: their inboxes, runtime
// sessions, folders, trajectories and usage, and an outbox for each server.
//
// It is one SQLite database, which is made by the first write, so a daemon without
// agents pays nothing for it. A [Book] is one server's part. What [Book.Update]
// has returned from survives a power cut. Trajectories and usage are written a
// moment after [Book.Append], so that no event waits for the disk.
//
// The journal decides nothing: the dispatcher says what changes together.
package journal

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"log/slog"
	"math"
	"net/url"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"

	_ "modernc.org/sqlite" // the driver
)

const (
	// Without fullfsync, a sync on macOS leaves the commit in the drive's cache.
	options = "?_pragma=busy_timeout(10000)&_pragma=fullfsync(ON)&_pragma=journal_mode(WAL)&_pragma=journal_size_limit(8388608)"
	// maxConnections is the writer and the readers. Each has a page cache.
	maxConnections = 4
)

// How long a commit waits for the disk. Either kind survives a kill.
const (
	synced   = "FULL"
	unsynced = "NORMAL"
)

var errClosed = errors.New("the journal is closed")

// Journal is safe for concurrent use.
type Journal struct {
	path   string
	logger *slog.Logger
	db     atomic.Pointer[sql.DB] // nil until there is a file
	events eventQueue
	limit  func() int64

	writing sync.Mutex
	writer  *sql.Conn
	closed  bool
	// staged is set while a change waits for a sync, and is closed by that.
	staged chan struct{}
}

// Open opens the database at path if there is one. The path's directory must be
// one that only its owner can read.
func Open(path string, logger *slog.Logger) (*Journal, error) {
	path, err := filepath.Abs(path)
	j := &Journal{path: path, logger: logger, limit: func() int64 { return math.MaxInt64 }}
	if _, missing := os.Stat(path); err == nil && missing == nil {
		err = j.connect()
	}
	return j, err
}

func (j *Journal) connect() error {
	if err := os.MkdirAll(filepath.Dir(j.path), 0o700); err != nil {
		return err
	}
	db, err := sql.Open("sqlite", "file:"+(&url.URL{Path: filepath.ToSlash(j.path)}).EscapedPath()+options)
	if err != nil {
		return err
	}
	db.SetMaxOpenConns(maxConnections)
	db.SetMaxIdleConns(maxConnections)
	var version int
	err = db.QueryRow("PRAGMA user_version").Scan(&version)
	if version > len(migrations) {
		_ = db.Close()
		return fmt.Errorf("a newer agentteam wrote %s (version %d, and this one reads up to %d): update agentteam", j.path, version, len(migrations))
	}
	if err == nil {
		err = migrate(db, j.path, version)
	}
	if err == nil {
		j.writer, err = db.Conn(context.Background())
	}
	if err != nil {
		_ = db.Close()
		return fmt.Errorf("open %s: %w. To start without the agents' queued messages and history, move that file away", j.path, err)
	}
	j.db.Store(db)
	return nil
}

// Close writes the last events. Nothing may use the journal meanwhile.
func (j *Journal) Close() error {
	j.Flush()
	j.writing.Lock()
	defer j.writing.Unlock()
	j.closed = true
	if j.writer == nil {
		return nil
	}
	return errors.Join(j.writer.Close(), j.db.Load().Close())
}

func (j *Journal) write(synchronous string, change func(*statements)) error {
	j.writing.Lock()
	defer j.writing.Unlock()
	if j.closed {
		return errClosed
	}
	if j.writer == nil {
		if err := j.connect(); err != nil {
			return err
		}
	}
	s := &statements{on: j.writer}
	s.exec("PRAGMA synchronous = " + synchronous + "; BEGIN IMMEDIATE")
	change(s)
	settles := synchronous == synced && j.staged != nil
	if settles {
		s.exec(fmt.Sprint("PRAGMA user_version = ", len(migrations))) // A commit that writes nothing syncs nothing.
	}
	if s.exec("COMMIT"); s.err != nil {
		_, _ = j.writer.ExecContext(context.Background(), "ROLLBACK") // A failure may have done so already.
	} else if settles {
		close(j.staged)
		j.staged = nil
	}
	return s.err
}

// Book is one server's part of a journal. Make one for a server at a time.
type Book struct {
	journal *Journal
	server  string

	mu    sync.Mutex
	grown chan struct{} // closed when the outbox grows
}

// Of returns the book under a name that the server keeps for good.
func (j *Journal) Of(server string) *Book {
	return &Book{journal: j, server: server, grown: make(chan struct{})}
}

// Tx reads and changes a book. After an error its methods do nothing and return
// zero values, and the error comes out of [Book.Update] or [Book.View].
type Tx struct {
	*statements
	server   string
	reported bool
}

// Update makes all of a change durable, or none of it.
func (b *Book) Update(change func(*Tx)) error {
	tx := &Tx{server: b.server}
	err := b.journal.write(synced, func(s *statements) {
		tx.statements = s
		change(tx)
	})
	if err == nil && tx.reported {
		b.mu.Lock()
		defer b.mu.Unlock()
		close(b.grown)
		b.grown = make(chan struct{})
	}
	return err
}

// Stage is an Update that becomes durable with the journal's next one, which closes the
// channel. That is nil after an error. The change must not report anything.
func (b *Book) Stage(change func(*Tx)) (durable <-chan struct{}) {
	j := b.journal
	err := j.write(unsynced, func(s *statements) {
		if j.staged == nil {
			j.staged = make(chan struct{})
		}
		durable = j.staged
		change(&Tx{statements: s, server: b.server})
	})
	if err != nil {
		return nil
	}
	return durable
}

// View reads without waiting for a writer. It does not call look if the journal
// has never been written to.
func (b *Book) View(look func(*Tx)) error {
	db := b.journal.db.Load()
	if db == nil {
		return nil
	}
	tx := &Tx{statements: &statements{on: db}, server: b.server}
	look(tx)
	return tx.err
}
