package search

import (
	"cmp"
	"context"
	"database/sql"
	"os"
	"path"
	"strings"
	"sync"

	"github.com/klauspost/compress/zstd"
	"golang.org/x/sync/errgroup"

	"github.com/agentteam/agentteam/internal/notes"
)

// batchSize is how many bytes of notes one transaction takes in.
const batchSize = 16 << 20

var (
	packer = sync.OnceValue(func() *zstd.Encoder {
		encoder, _ := zstd.NewWriter(nil, zstd.WithEncoderLevel(zstd.SpeedFastest), zstd.WithEncoderConcurrency(1), zstd.WithWindowSize(8<<10), zstd.WithLowerEncoderMem(true)) // The options are constant.
		return encoder
	})
	unpacker = sync.OnceValue(func() *zstd.Decoder {
		decoder, _ := zstd.NewReader(nil, zstd.WithDecoderLowmem(true), zstd.WithDecoderMaxMemory(1<<20))
		return decoder
	})
)

// row is a chunk as it is stored.
type row struct {
	chunk
	terms  string
	packed []byte
}

type prepared struct {
	notes.Entry
	rows []row
}

// catchUp makes the index that of the repository's branch.
func (x *Index) catchUp(ctx context.Context) (indexed int, err error) {
	commit, err := x.repository.Ref(notes.Branch)
	if err != nil || x.current && commit == x.commit {
		return 0, err
	}
	x.current = false
	all, err := x.repository.List(ctx, commit)
	if err != nil {
		return 0, err
	}
	fresh, stale, err := x.compare(all)
	if err == nil && len(fresh)+len(stale) > 0 {
		err = x.replace(ctx, fresh, stale)
	}
	// One segment answers twice as fast as the dozens that a bulk leaves.
	if err == nil && len(fresh) > len(all)/4 {
		_, err = x.db.ExecContext(ctx, `INSERT INTO terms (terms) VALUES ('optimize')`)
		err = cmp.Or(ctx.Err(), err)
	}
	if err == nil && len(fresh)+len(stale) > 0 {
		_, err = x.db.Exec(`PRAGMA incremental_vacuum`)
	}
	if err == nil {
		err = x.db.QueryRow(`SELECT coalesce(sum(last - first + 1), 0), coalesce(max(last), 0) FROM notes`).Scan(&x.chunks, &x.newest)
	}
	if err != nil {
		return 0, err
	}
	x.file, err = os.Stat(x.path)
	x.commit, x.current = commit, err == nil
	return len(fresh), err
}

// compare returns the notes that the index lacks, and the paths that it has in vain.
func (x *Index) compare(all []notes.Entry) (fresh []notes.Entry, stale map[string]string, err error) {
	rows, err := x.db.Query(`SELECT path, blob FROM notes`)
	if err != nil {
		return nil, nil, err
	}
	defer rows.Close()
	stale = make(map[string]string, len(all))
	for rows.Next() {
		var path, blob string
		if rows.Scan(&path, &blob) != nil {
			return nil, nil, errDamaged
		}
		stale[path] = blob
	}
	for _, note := range all {
		if stale[note.Path] == note.Blob {
			delete(stale, note.Path)
		} else {
			fresh = append(fresh, note)
		}
	}
	return fresh, stale, rows.Err()
}

// replace cuts up notes on one core while SQLite takes them in on another.
func (x *Index) replace(ctx context.Context, fresh []notes.Entry, stale map[string]string) error {
	ready := make(chan prepared, 8)
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error {
		defer close(ready)
		var w weigher
		return x.repository.Read(ctx, fresh, func(note notes.Entry, content []byte) error {
			select {
			case ready <- prepared{note, w.rowsOf(note.Path, content)}:
				return nil
			case <-ctx.Done():
				return ctx.Err()
			}
		})
	})
	group.Go(func() (err error) {
		for more := true; more && err == nil; stale = nil {
			more, err = x.write(stale, ready)
		}
		return err
	})
	return group.Wait()
}

// write drops the stale notes and adds a batch of others, in one transaction.
func (x *Index) write(stale map[string]string, ready <-chan prepared) (more bool, err error) {
	tx, err := x.db.Begin()
	if err != nil {
		return false, err
	}
	defer tx.Rollback() //nolint:errcheck // fails after a commit
	statements := map[string]*sql.Stmt{}
	run := func(query string, args ...any) {
		if err == nil && statements[query] == nil {
			statements[query], err = tx.Prepare(query)
		}
		if err == nil {
			_, err = statements[query].Exec(args...)
		}
	}
	const ofNote = ` BETWEEN (SELECT first FROM notes WHERE path = ?1) AND (SELECT last FROM notes WHERE path = ?1)`
	var id, size int64
	err = tx.QueryRow(`SELECT coalesce(max(id), 0) FROM chunks`).Scan(&id)
	for path := range stale {
		run(`DELETE FROM terms WHERE rowid`+ofNote, path)
		run(`DELETE FROM chunks WHERE id`+ofNote, path)
		run(`DELETE FROM notes WHERE path = ?`, path)
	}
	for note := range ready {
		run(`INSERT INTO notes VALUES (?, ?, ?, ?)`, note.Path, note.Blob, id+1, id+int64(len(note.rows)))
		for _, r := range note.rows {
			id++
			run(`INSERT INTO chunks VALUES (?, ?, ?, ?, ?, ?)`, id, note.Path, r.line, r.trail, r.title, r.packed)
			run(`INSERT INTO terms (rowid, list) VALUES (?, ?)`, id, r.terms)
		}
		if size += note.Size; size >= batchSize || err != nil {
			more = true
			break
		}
	}
	if err == nil {
		err = tx.Commit()
	}
	return more, err
}

func (w *weigher) rowsOf(file string, content []byte) (rows []row) {
	text, isText := notes.Text(content)
	if !isText {
		text = ""
	}
	for i, c := range chunksOf(text) {
		if i == 0 {
			c.title = strings.TrimSuffix(path.Base(file), path.Ext(file)) + " " + c.title
		}
		if !isText {
			c.line = 0
		}
		rows = append(rows, row{c, w.termsOf(file, c), packer().EncodeAll([]byte(c.text), []byte{})})
	}
	return rows
}
