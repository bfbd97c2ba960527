// Package search finds passages in the notes of a Memory.
//
// An [Index] is a SQLite FTS5 database that derives from the branch of one repository,
// and this package is its one owner. Each search first brings it in line with that
// branch, reading only the notes whose blobs differ. It holds nothing of its own, so it
// is made anew if it is missing, damaged or of another format.
package search

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"time"

	"modernc.org/sqlite"
	codes "modernc.org/sqlite/lib"

	"github.com/agentteam/agentteam/api"
	"github.com/agentteam/agentteam/internal/notes"
)

// format changes with the schema, and with how text is cut into chunks or terms.
const format = 3

// A note's chunks have the IDs from first to last, and a chunk's terms its ID. Small
// pages of terms let a search skip more of a common word's list.
const schema = `
	CREATE TABLE notes (path TEXT PRIMARY KEY, blob TEXT NOT NULL, first INTEGER NOT NULL, last INTEGER NOT NULL) WITHOUT ROWID;
	CREATE TABLE chunks (id INTEGER PRIMARY KEY, path TEXT NOT NULL, line INTEGER NOT NULL, trail TEXT NOT NULL, title TEXT NOT NULL, zstd BLOB NOT NULL);
	CREATE VIRTUAL TABLE terms USING fts5 (list, content = '', contentless_delete = 1, detail = none, tokenize = 'ascii');
	INSERT INTO terms (terms, rank) VALUES ('hashsize', 8 << 20), ('pgsz', 1000), ('automerge', 8);`

// With the one connection keeping its lock, a query makes no system call but to read.
const options = "?_pragma=page_size(8192)&_pragma=auto_vacuum(INCREMENTAL)&_pragma=locking_mode(EXCLUSIVE)&_pragma=journal_mode(TRUNCATE)&_pragma=journal_size_limit(0)&_pragma=synchronous(NORMAL)"

// idleLimit is how long an unused index keeps its file open and its cache.
const idleLimit = 30 * time.Second

var (
	errDamaged = errors.New("the index is damaged")
	errClosed  = errors.New("the Memory is no longer there")
)

// Index is safe for concurrent use.
type Index struct {
	path       string
	repository *notes.Repository
	// turn is held for all that follows. One can give up waiting for it.
	turn   chan struct{}
	closed bool
	idle   *time.Timer

	// These are set while the file is open.
	db           *sql.DB
	file         fs.FileInfo
	match, chunk *sql.Stmt
	// commit is what the file is known to be in line with, if current is set.
	commit  string
	current bool
	// chunks counts those of that commit, and newest is the highest ID.
	chunks, newest float64
}

// New returns the index in the file at an absolute path, and opens nothing.
func New(path string, repository *notes.Repository) *Index {
	x := &Index{path: path, repository: repository, turn: make(chan struct{}, 1)}
	x.idle = time.AfterFunc(idleLimit, func() {
		x.turn <- struct{}{}
		defer func() { <-x.turn }()
		x.release()
	})
	return x
}

// Update brings the index in line now, which spares the next search the wait. If ctx
// ends, most of what was done is kept.
func (x *Index) Update(ctx context.Context) (indexed int, err error) {
	return x.use(ctx, func() error { return nil })
}

// Search returns the best passages for some words, in which nothing is an operator.
func (x *Index) Search(ctx context.Context, words string, limit int) (found api.NoteHits, err error) {
	q, err := parse(words)
	if err != nil {
		return found, err
	}
	indexed, err := x.use(ctx, func() (err error) {
		found, err = x.find(ctx, q, limit)
		return err
	})
	found.Indexed = indexed
	return found, err
}

func (x *Index) use(ctx context.Context, read func() error) (indexed int, err error) {
	select {
	case x.turn <- struct{}{}:
		defer func() { <-x.turn }()
	case <-ctx.Done():
		return 0, ctx.Err()
	}
	if x.closed {
		return 0, errClosed
	}
	defer x.idle.Reset(idleLimit)
	for rebuilt := false; ; rebuilt = true {
		if err = x.open(); err == nil {
			indexed, err = x.catchUp(ctx)
		}
		if err == nil {
			err = read()
		}
		if rebuilt || !isDamage(err) {
			return indexed, err
		}
		if err := x.discard(); err != nil {
			return 0, err
		}
	}
}

func isDamage(err error) bool {
	if failure, ok := errors.AsType[*sqlite.Error](err); ok {
		code := failure.Code() & 0xff
		return code != codes.SQLITE_FULL && code != codes.SQLITE_BUSY && code != codes.SQLITE_NOMEM
	}
	return errors.Is(err, errDamaged)
}

func (x *Index) open() (err error) {
	if x.db != nil {
		if now, err := os.Stat(x.path); err == nil && os.SameFile(now, x.file) && now.Size() == x.file.Size() && now.ModTime().Equal(x.file.ModTime()) {
			return nil
		}
		x.release()
	}
	if err := os.MkdirAll(filepath.Dir(x.path), 0o700); err != nil {
		return err
	}
	if x.db, err = sql.Open("sqlite", "file:"+(&url.URL{Path: filepath.ToSlash(x.path)}).EscapedPath()+options); err != nil {
		return err
	}
	x.db.SetMaxOpenConns(1)
	if err = x.prepare(); err != nil {
		x.release()
	}
	return err
}

func (x *Index) prepare() (err error) {
	var found int
	switch err = x.db.QueryRow(`PRAGMA user_version`).Scan(&found); {
	case err == nil && found == 0:
		_, err = x.db.Exec(fmt.Sprint(`BEGIN;`, schema, `PRAGMA user_version = `, format, `; COMMIT`))
	case err == nil && found != format:
		err = errDamaged
	}
	if err != nil {
		return err
	}
	if x.match, err = x.db.Prepare(`SELECT group_concat(rowid, ' ') FROM (SELECT rowid FROM terms WHERE terms MATCH ? ORDER BY rowid DESC LIMIT ?)`); err != nil {
		return err
	}
	if x.chunk, err = x.db.Prepare(`SELECT path, line, trail, title, zstd FROM chunks WHERE id = ?`); err != nil {
		return err
	}
	x.file, err = os.Stat(x.path)
	return err
}

func (x *Index) release() {
	if x.db != nil {
		_ = x.db.Close() // All that matters was committed.
	}
	x.db, x.current = nil, false
}

func (x *Index) discard() error {
	x.release()
	return errors.Join(os.RemoveAll(x.path), os.RemoveAll(x.path+"-journal"))
}

// Close waits for the search that is running, and fails all later ones.
func (x *Index) Close() {
	x.turn <- struct{}{}
	defer func() { <-x.turn }()
	x.closed = true
	x.idle.Stop()
	x.release()
}

// Delete is Close, and deletes the file.
func (x *Index) Delete() error {
	x.Close()
	x.turn <- struct{}{}
	defer func() { <-x.turn }()
	return x.discard()
}
