package server

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"

	"github.com/agentteam/agentteam/api"
	"github.com/agentteam/agentteam/api/endpoint"
	"github.com/agentteam/agentteam/quictransport"
	"github.com/agentteam/agentteam/server/auth"
	"github.com/agentteam/agentteam/server/store"
)

const (
	firstUser    = "admin"
	databaseFile = "agentteam.db"
	identityFile = "identity.pem"
)

// ErrNoURL says that an invite cannot tell a machine where the server is.
var ErrNoURL = errors.New("no server has run with this data yet, so its URL is unknown: start it first, or give --url")

// Data is a server's directory, open. Its methods are the operator's, who needs no
// token, and they work beside a running server.
type Data struct {
	// Saved is the archive of the database as it was, if opening it has migrated it.
	Saved string

	dir   string
	store *store.Store
	auth  *auth.Authority
	pin   quictransport.Pin
	// identity is nil for a node that has yet to take it from the others.
	identity *quictransport.Identity
}

// HasData reports whether dir holds a server's data.
func HasData(dir string) bool {
	return exists(filepath.Join(dir, databaseFile)) || exists(filepath.Join(dir, nodeFile))
}

// OpenData opens dir. The first time it makes the database, the identity, the
// first user and the default workspace.
func OpenData(ctx context.Context, dir string) (*Data, error) {
	unlock, err := claimDir(ctx, dir)
	if err != nil {
		return nil, err
	}
	defer unlock()
	if exists(filepath.Join(dir, nodeFile)) {
		return nil, errNode(dir)
	}
	d := &Data{dir: dir}
	if d.identity, err = quictransport.LoadIdentity(filepath.Join(dir, identityFile)); err != nil {
		return nil, err
	}
	if d.store, err = store.Connect(filepath.Join(dir, databaseFile)); err != nil {
		return nil, err
	}
	if err := d.migrate(ctx); err != nil {
		return nil, errors.Join(fmt.Errorf("open the database in %s: %w", dir, err), d.Close())
	}
	if err := d.found(ctx, d.identity.Pin()); err != nil {
		return nil, errors.Join(err, d.Close())
	}
	return d, nil
}

// claimDir makes dir and locks it, since a script may run "server token" while the server is still starting.
func claimDir(ctx context.Context, dir string) (unlock func(), err error) {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, fmt.Errorf("make the data directory: %w", err)
	}
	if err := os.WriteFile(filepath.Join(dir, endpoint.PrivateMarker), nil, 0o600); errors.Is(err, fs.ErrPermission) {
		return nil, fmt.Errorf(`use the data directory: %w: run this as the user who owns its files, or give them to this one with "chown -R"`, err)
	} else if err != nil {
		return nil, fmt.Errorf("use the data directory: %w", err)
	}
	setup := flock.New(filepath.Join(dir, "setup.lock"))
	if _, err := setup.TryLockContext(ctx, 10*time.Millisecond); err != nil {
		return nil, fmt.Errorf("use the data directory: %w", err)
	}
	return func() { _ = setup.Close() }, nil
}

func (d *Data) found(ctx context.Context, pin quictransport.Pin) error {
	d.pin, d.auth = pin, auth.New(d.store)
	d.auth.Pin = pin.String()
	_, err := d.store.FirstUser(ctx)
	if errors.Is(err, store.ErrNotFound) {
		return d.store.Found(ctx, firstUser, api.DefaultWorkspace)
	}
	return err
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

// Close closes the database. A [Server] on it must have ended.
func (d *Data) Close() error { return d.store.Close() }

// Pin is what clients know the server by.
func (d *Data) Pin() quictransport.Pin { return d.pin }

// URL returns the URL with which the server last started, or [ErrNoURL].
func (d *Data) URL(ctx context.Context) (string, error) {
	recorded, err := d.store.Get(ctx, store.PublicURL)
	if err == nil && recorded == "" {
		err = ErrNoURL
	}
	return recorded, err
}

// WarmPool reports whether the server may keep links warm.
func (d *Data) WarmPool(ctx context.Context) (bool, error) {
	disabled, err := d.store.Get(ctx, store.WarmPoolDisabled)
	return disabled == "", err
}

// SetWarmPool is the emergency switch. A running server follows it within a second.
func (d *Data) SetWarmPool(ctx context.Context, on bool) error {
	if on {
		return d.store.Set(ctx, store.WarmPoolDisabled, "")
	}
	return d.store.Set(ctx, store.WarmPoolDisabled, "yes")
}
