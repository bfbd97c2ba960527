package server

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/agentteam/agentteam/quictransport"
	"github.com/agentteam/agentteam/server/store"
)

// nodeFile marks a node's directory. It keeps a start without --database from
// making an empty server under the identity that machines trust.
const nodeFile = "node"

// ErrNeverRun says that a database has no server's data, and that there is no directory to found one with.
var ErrNeverRun = errors.New(`no server has run on this database: give the one that the nodes run with, or start "agentteam server" first`)

// OpenNode is [OpenData] for one of the nodes that share the PostgreSQL database at a URL.
// The operator's methods need no directory, so for them dir may be "".
func OpenNode(ctx context.Context, dir, database string) (_ *Data, err error) {
	if dir != "" {
		unlock, err := claimDir(ctx, dir)
		if err != nil {
			return nil, err
		}
		defer unlock()
	}
	d := &Data{dir: dir}
	if d.store, err = store.ConnectPostgres(database); err != nil {
		return nil, err
	}
	if err := d.checkFounder(ctx); err != nil {
		return nil, errors.Join(err, d.Close())
	}
	if err := d.store.Alone(ctx, func() error { return d.migrate(ctx) }); err != nil {
		return nil, errors.Join(fmt.Errorf("open the database: %w", err), d.Close())
	}
	if err := d.store.Alone(ctx, func() error { return d.joinNodes(ctx) }); err != nil {
		return nil, errors.Join(err, d.Close())
	}
	return d, nil
}

// checkFounder refuses before any table is made, since a move or a restore needs a database that has none.
func (d *Data) checkFounder(ctx context.Context) error {
	switch err := d.store.CheckEmpty(ctx); {
	case errors.Is(err, store.ErrNotEmpty):
		return nil
	case err != nil:
		return fmt.Errorf("open the database: %w", err)
	case d.dir == "":
		return ErrNeverRun
	case HasData(d.dir):
		return errServedElsewhere(d.dir)
	}
	return nil
}

func (d *Data) joinNodes(ctx context.Context) error {
	shared, err := d.store.Get(ctx, store.Pin)
	switch {
	case err != nil:
		return err
	case d.dir != "":
		if shared, err = d.enrolDir(ctx, shared); err != nil {
			return err
		}
	case shared == "":
		return ErrNeverRun
	}
	pin, err := quictransport.ParsePin(shared)
	if err != nil {
		return err
	}
	return d.found(ctx, pin)
}

// enrolDir makes the directory a node's, and returns the pin of all. The first node's becomes that.
func (d *Data) enrolDir(ctx context.Context, shared string) (_ string, err error) {
	if _, err := d.store.FirstUser(ctx); errors.Is(err, store.ErrNotFound) && HasData(d.dir) {
		return "", errServedElsewhere(d.dir)
	}
	if path := filepath.Join(d.dir, identityFile); shared == "" || exists(path) {
		if d.identity, err = quictransport.LoadIdentity(path); err != nil {
			return "", err
		}
		own := d.identity.Pin().String()
		if shared, err = d.store.SetOnce(ctx, store.Pin, own); err != nil {
			return "", err
		} else if shared != own {
			return "", fmt.Errorf("%s is another identity (%s) than the nodes on this database have (%s): move the file away, and this node takes theirs", path, own, shared)
		}
	}
	return shared, markNode(d.dir)
}

func markNode(dir string) error { return os.WriteFile(filepath.Join(dir, nodeFile), nil, 0o600) }

func errServedElsewhere(dir string) error {
	return fmt.Errorf("the database is empty, but %s has served with another: give that one, run \"agentteam server move-to-postgres\" first, or use a new --data", dir)
}

func errNode(dir string) error {
	return fmt.Errorf("%s belongs to a node whose state is in PostgreSQL: give --database, or set AGENTTEAM_DATABASE", dir)
}
