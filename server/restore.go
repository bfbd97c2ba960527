package server

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/agentteam/agentteam/quictransport"
	"github.com/agentteam/agentteam/server/backup"
	"github.com/agentteam/agentteam/server/store"
)

// Restore makes a server's state from an archive, in a place that is empty. Either kind of
// database takes an archive of either. After an error the place is as it was.
func Restore(ctx context.Context, from io.Reader, place Place) (_ backup.Summary, err error) {
	archive, err := backup.Open(from)
	if err != nil {
		return backup.Summary{}, err
	}
	defer archive.Close()
	if exists(filepath.Join(place.Dir, runningLock)) {
		release, err := holdStopped(place.Dir)
		if err != nil {
			return backup.Summary{}, fmt.Errorf("%w, and restore into a new directory", err)
		}
		release()
	}
	data, err := backup.NewStage(place.Dir)
	if err != nil {
		return backup.Summary{}, err
	}
	defer func() { data.Close(err == nil) }()
	commit, blobsAt := data.Commit, filepath.Join(data.Dir, blobsDir)
	if filepath.Clean(place.Blobs) == filepath.Clean(place.Dir) && place.Blobs != "" {
		blobsAt = data.Dir
	} else if place.Blobs != "" && archive.Blobs {
		blobs, refused := backup.NewStage(place.Blobs)
		if refused != nil {
			return backup.Summary{}, refused
		}
		defer func() { blobs.Close(err == nil) }()
		commit, blobsAt = func() error { return errors.Join(blobs.Commit(), data.Commit()) }, blobs.Dir
	}
	err = restoreInto(ctx, archive, Place{data.Dir, place.Database, blobsAt}, commit)
	return archive.Summary, err
}

// restoreInto has one last step that makes a server of the parts. On SQLite that is the
// commit of the staged files, and on PostgreSQL that of the transaction.
func restoreInto(ctx context.Context, archive *backup.Reader, staged Place, commit func() error) error {
	db, err := staged.connect()
	if err != nil {
		return err
	}
	defer db.Close()
	if err := db.CheckEmpty(ctx); err != nil {
		return err
	}
	if err := archive.Unpack(ctx, staged.Dir, staged.Blobs); err != nil {
		return archive.Blame(err)
	}
	archive.Rows, err = db.Load(ctx, archive.Schema, archive.Pages(), func(tx *store.Tx) error {
		pin, err := pinIn(staged.Dir)
		if err == nil {
			err = tx.MarkRestored()
		}
		if err != nil || staged.Database == "" {
			return err
		}
		if err := errors.Join(tx.Set(store.Pin, pin), markNode(staged.Dir)); err != nil {
			return err
		}
		return commit()
	})
	if err != nil {
		return archive.Blame(err)
	}
	if err := db.Close(); err != nil || staged.Database != "" {
		return err
	}
	return commit()
}

// pinIn never makes an identity.
func pinIn(dir string) (string, error) {
	path := filepath.Join(dir, identityFile)
	if !exists(path) {
		return "", fmt.Errorf("%s is missing, without which no machine would trust the server", path)
	}
	identity, err := quictransport.LoadIdentity(path)
	if err != nil {
		return "", err
	}
	return identity.Pin().String(), nil
}

// Moved is the result of [MoveToPostgres].
type Moved struct {
	Rows int64
	// Former is where the SQLite database is kept.
	Former string
}

// MoveToPostgres copies the SQLite database of a stopped server into an empty PostgreSQL
// one, and makes dir that of its first node. Nothing is lost, so nobody is signed out.
func MoveToPostgres(ctx context.Context, dir, database string) (moved Moved, err error) {
	file := filepath.Join(dir, databaseFile)
	if exists(filepath.Join(dir, nodeFile)) {
		return moved, fmt.Errorf("the server in %s is on PostgreSQL already: to change its database, back it up and restore it", dir)
	} else if !exists(file) {
		return moved, fmt.Errorf("%s holds no server's data: give the --data that the server runs with", dir)
	}
	unlock, err := claimDir(ctx, dir)
	if err != nil {
		return moved, err
	}
	defer unlock()
	release, err := holdStopped(dir)
	if err != nil {
		return moved, err
	}
	defer release()
	if moved.Rows, err = copyToPostgres(ctx, dir, database); err != nil {
		return moved, err
	}
	moved.Former = file + ".moved"
	return moved, errors.Join(markNode(dir), os.Rename(file, moved.Former))
}

func copyToPostgres(ctx context.Context, dir, database string) (rows int64, err error) {
	pin, err := pinIn(dir)
	if err != nil {
		return 0, err
	}
	to, err := store.ConnectPostgres(database)
	if err != nil {
		return 0, err
	}
	defer to.Close()
	from, err := Place{Dir: dir}.connect()
	if err != nil {
		return 0, err
	}
	defer from.Close()
	err = from.Snapshot(ctx, func(s *store.Snapshot) (err error) {
		rows, err = to.Load(ctx, s.Schema, s.Pages(), func(tx *store.Tx) error { return tx.Set(store.Pin, pin) })
		return err
	})
	return rows, err
}
