// Package store keeps the server's state in a SQL database.
//
// It holds no rules about who may do what, and sees secrets only as hashes. Its
// SQL keeps to what SQLite and PostgreSQL have in common, but for search and
// for what only several nodes need: notices, nodes, seats and guesses. Several
// processes may have one database open, but only one at a time may call [Open].
//
// Agents and conversations are read through a [View] and changed in a [Tx].
package store

import (
	"context"
	"crypto/rand"
	"database/sql"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"time"

	"github.com/jackc/pgx/v5"
	_ "modernc.org/sqlite" // the driver
)

// Transactions take the write lock at their start: one that took it later could
// fail at once instead of waiting its turn.
const sqliteOptions = "?_txlock=immediate&_pragma=busy_timeout(10000)&_pragma=fullfsync(ON)&_pragma=journal_mode(WAL)&_pragma=foreign_keys(ON)"

// maxConnections bounds the page caches, of which each connection has its own.
const maxConnections = 8

// Store is an open database. It is safe for concurrent use.
type Store struct {
	db      *sql.DB
	dialect *dialect
	// postgres is nil on SQLite.
	postgres *pgx.ConnConfig
	sockets  sockets
	// writer queues this process's transactions on SQLite. Its own way is to sleep and
	// try again, each waiter holding a connection that a reader could use.
	writer  chan struct{}
	watcher atomic.Pointer[func(Published)]

	listeners revocationListeners
}

// Open opens or makes the SQLite database at path and migrates it.
func Open(ctx context.Context, path string) (*Store, error) {
	s, err := Connect(path)
	if err != nil {
		return nil, err
	}
	if err := s.Migrate(ctx, nil); err != nil {
		return nil, errors.Join(fmt.Errorf("open the database %s: %w", path, err), s.Close())
	}
	return s, nil
}

// Connect is [Open] without [Store.Migrate].
func Connect(path string) (*Store, error) {
	// SQLite would make the file readable by all, and gives its journal the same mode.
	if err := createPrivate(path); err != nil {
		return nil, err
	}
	path, err := filepath.Abs(path)
	if err != nil {
		return nil, err
	}
	db, err := sql.Open("sqlite", "file:"+(&url.URL{Path: filepath.ToSlash(path)}).EscapedPath()+sqliteOptions)
	if err != nil {
		return nil, err
	}
	return &Store{db: pooled(db), dialect: &sqlite, writer: make(chan struct{}, 1)}, nil
}

func pooled(db *sql.DB) *sql.DB {
	db.SetMaxOpenConns(maxConnections)
	db.SetMaxIdleConns(maxConnections)
	return db
}

// createPrivate never opens a file that exists, because closing it would drop
// the locks that SQLite holds on it in this process.
func createPrivate(path string) error {
	file, err := os.OpenFile(path, os.O_CREATE|os.O_EXCL|os.O_WRONLY, 0o600)
	if errors.Is(err, fs.ErrExist) {
		return nil
	} else if err != nil {
		return err
	}
	return file.Close()
}

// Close waits for running queries and closes the database.
func (s *Store) Close() error { return s.db.Close() }

func (s *Store) transact(ctx context.Context, work func(*sql.Tx) error) error {
	if s.writer != nil {
		select {
		case s.writer <- struct{}{}:
			defer func() { <-s.writer }()
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	tx, err := s.db.BeginTx(ctx, nil)
	if err != nil {
		return err
	}
	defer tx.Rollback() //nolint:errcheck // fails after a commit, or if the connection is gone
	if err := work(tx); err != nil {
		return err
	}
	return tx.Commit()
}

// row is what *sql.Row and *sql.Rows share.
type row interface{ Scan(...any) error }

func scan(r row, fields ...any) error {
	err := r.Scan(fields...)
	if errors.Is(err, sql.ErrNoRows) {
		return ErrNotFound
	}
	return err
}

// NewID makes an ID whose prefix tells what it names.
func NewID(prefix string) string { return prefix + "_" + strings.ToLower(rand.Text()[:20]) }

func now() int64 { return time.Now().UnixMilli() }
