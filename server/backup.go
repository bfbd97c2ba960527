package server

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/gofrs/flock"

	"github.com/agentteam/agentteam/server/backup"
	"github.com/agentteam/agentteam/server/store"
)

const (
	blobsDir = "blobs"
	acmeDir  = "acme"
	// savedDir has the database as it was before each upgrade.
	savedDir = "before-migration"
	// runningLock is held by the server that runs on a directory.
	runningLock = "server.lock"
)

// Place is where a server's state is, by the flags that it runs with.
type Place struct {
	Dir string
	// Database is a PostgreSQL URL, or "" for SQLite in Dir.
	Database string
	// Blobs is "" for the default in Dir.
	Blobs string
}

// connect migrates nothing, and makes a missing SQLite file.
func (p Place) connect() (*store.Store, error) {
	if p.Database != "" {
		return store.ConnectPostgres(p.Database)
	}
	return store.Connect(filepath.Join(p.Dir, databaseFile))
}

// Backup writes the archive of a server, which may be running, also as an older release.
// It changes nothing there.
func Backup(ctx context.Context, to io.Writer, place Place, version string) (backup.Summary, error) {
	switch node := exists(filepath.Join(place.Dir, nodeFile)); {
	case !HasData(place.Dir):
		return backup.Summary{}, fmt.Errorf("%s holds no server's data: give the --data that the server runs with", place.Dir)
	case node && place.Database == "":
		return backup.Summary{}, errNode(place.Dir)
	case !node && place.Database != "":
		return backup.Summary{}, fmt.Errorf("the server in %s runs on SQLite: leave out --database, and unset AGENTTEAM_DATABASE", place.Dir)
	}
	blobs, err := filepath.Abs(cmp.Or(place.Blobs, filepath.Join(place.Dir, blobsDir)))
	if err != nil {
		return backup.Summary{}, err
	}
	db, err := place.connect()
	if err != nil {
		return backup.Summary{}, err
	}
	defer db.Close()
	return archive(ctx, to, backup.Source{Store: db, Dir: place.Dir, Blobs: blobs, Version: version})
}

func archive(ctx context.Context, to io.Writer, source backup.Source) (backup.Summary, error) {
	pin, err := pinIn(source.Dir)
	if err != nil {
		return backup.Summary{}, err
	}
	if shared, _ := source.Store.Get(ctx, store.Pin); shared != "" && shared != pin {
		return backup.Summary{}, fmt.Errorf("the database belongs to another server than %s does: give the --data of one of its nodes", source.Dir)
	}
	source.Files = []string{identityFile, acmeDir}
	return backup.Write(ctx, to, source)
}

// migrate brings the database up to date, and first saves it in the data directory.
func (d *Data) migrate(ctx context.Context) error {
	return d.store.Migrate(ctx, func(schema int64) error {
		if d.dir == "" {
			return errors.New("start the upgraded server first, which saves it in its --data")
		}
		release, err := holdStopped(d.dir)
		if err != nil {
			return fmt.Errorf("%w, since it is an older version", err)
		}
		defer release()
		dir := filepath.Join(d.dir, savedDir)
		if err := os.MkdirAll(dir, 0o700); err != nil {
			return err
		}
		d.Saved = filepath.Join(dir, fmt.Sprintf("schema-%d.tar.zst", schema))
		return backup.WriteFile(d.Saved, func(to io.Writer) error {
			_, err := archive(ctx, to, backup.Source{Store: d.store, Dir: d.dir})
			return err
		})
	})
}

// holdStopped keeps a server from starting on dir, and fails if one runs there.
func holdStopped(dir string) (release func(), err error) {
	lock := flock.New(filepath.Join(dir, runningLock))
	if locked, err := lock.TryLock(); err != nil {
		return nil, err
	} else if !locked {
		return nil, fmt.Errorf("a server is running with the data in %s: stop it first", dir)
	}
	return func() { _ = lock.Close() }, nil
}
