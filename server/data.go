package server

import (
	"context"
	"errors"
	"fmt"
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
)

// ErrNoURL says that an invite cannot tell a machine where the server is.
var ErrNoURL = errors.New("no server has run with this data yet, so its URL is unknown: start it first, or give --url")

// Data is a server's directory, open. Its methods are the operator's, who needs no
// token, and they work beside a running server.
type Data struct {
	dir      string
	store    *store.Store
	auth     *auth.Authority
	identity *quictransport.Identity
}

// HasData reports whether dir holds a server's data.
func HasData(dir string) bool {
	_, err := os.Stat(filepath.Join(dir, databaseFile))
	return err == nil
}

// OpenData opens dir. The first time it makes the database, the identity, the
// first user and the default workspace.
func OpenData(ctx context.Context, dir string) (*Data, error) {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, fmt.Errorf("make the data directory: %w", err)
	}
	// A script may run "server token" while the server is still starting.
	setup := flock.New(filepath.Join(dir, "setup.lock"))
	if _, err := setup.TryLockContext(ctx, 10*time.Millisecond); err != nil {
		return nil, fmt.Errorf("use the data directory: %w", err)
	}
	defer setup.Close()
	if err := os.WriteFile(filepath.Join(dir, endpoint.PrivateMarker), nil, 0o600); err != nil {
		return nil, err
	}
	identity, err := quictransport.LoadIdentity(filepath.Join(dir, "identity.pem"))
	if err != nil {
		return nil, err
	}
	db, err := store.Open(ctx, filepath.Join(dir, databaseFile))
	if err != nil {
		return nil, err
	}
	if _, err = db.FirstUser(ctx); errors.Is(err, store.ErrNotFound) {
		err = db.Found(ctx, firstUser, api.DefaultWorkspace)
	}
	if err != nil {
		return nil, errors.Join(err, db.Close())
	}
	return &Data{dir: dir, store: db, auth: auth.New(db), identity: identity}, nil
}

// Close closes the database. A [Server] on it must have ended.
func (d *Data) Close() error { return d.store.Close() }

// Pin is what clients know the server by.
func (d *Data) Pin() quictransport.Pin { return d.identity.Pin() }

// Token makes an API token of the first user.
func (d *Data) Token(ctx context.Context, kind store.TokenKind) (string, error) {
	user, err := d.store.FirstUser(ctx)
	if err != nil {
		return "", err
	}
	return d.auth.IssueToken(ctx, user, kind)
}

// MachineKey makes a key for the first user's machine of that name, in place of any that it had.
func (d *Data) MachineKey(ctx context.Context, name string) (string, error) {
	user, err := d.store.FirstUser(ctx)
	if err != nil {
		return "", err
	}
	return d.auth.IssueKey(ctx, user, api.DefaultWorkspace, name)
}

// Invite makes a join string for one machine. An empty user is the first user, and
// an empty URL the one with which the server last started.
func (d *Data) Invite(ctx context.Context, userName, serverURL string, lifetime time.Duration) (api.Join, error) {
	user, err := d.user(ctx, userName)
	if err != nil {
		return api.Join{}, err
	}
	if serverURL == "" {
		if serverURL, err = d.URL(ctx); err != nil {
			return api.Join{}, err
		}
	}
	public, err := parsePublicURL(serverURL)
	if err != nil {
		return api.Join{}, err
	}
	token, err := d.auth.Invite(ctx, user, api.DefaultWorkspace, lifetime)
	return api.Join{URL: public.String(), Pin: d.Pin().String(), Token: token}, err
}

// Revoke ends the key of a machine. A running server drops its links within a second.
func (d *Data) Revoke(ctx context.Context, machineRef string) error {
	user, err := d.store.FirstUser(ctx)
	if err != nil {
		return err
	}
	workspace, err := d.auth.Workspace(ctx, user, api.DefaultWorkspace)
	if err != nil {
		return err
	}
	machine, err := d.store.Machine(ctx, workspace.ID, machineRef)
	if errors.Is(err, store.ErrNotFound) {
		return fmt.Errorf(`there is no machine %q: "agentteam machines" lists the names`, machineRef)
	} else if err != nil {
		return err
	}
	return d.store.Revoke(ctx, machine.ID)
}

func (d *Data) user(ctx context.Context, name string) (store.User, error) {
	first, err := d.store.FirstUser(ctx)
	if err != nil || name == "" {
		return first, err
	}
	user, err := d.store.User(ctx, name)
	if errors.Is(err, store.ErrNotFound) {
		err = fmt.Errorf("there is no user %q; without --user the machine becomes %s's", name, first.Name)
	}
	return user, err
}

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
