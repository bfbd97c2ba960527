package store

import (
	"context"
	"database/sql"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"

	"github.com/pressly/goose/v3"
	"github.com/pressly/goose/v3/database"
)

// A migration is plain SQL that goes up only, and can run inside a transaction.
//
//go:embed migrations/*.sql
var migrations embed.FS

type migration struct {
	version int64
	file    string
}

// migrations lists the dialect's in order.
func (d *dialect) migrations() (list []migration) {
	files, _ := fs.Glob(migrations, "migrations/*.sql")
	for _, file := range files {
		if foreign, _ := path.Match(d.foreignMigrations, path.Base(file)); !foreign {
			version, _ := goose.NumericComponent(file)
			list = append(list, migration{version, file})
		}
	}
	return list
}

// Schema is the version to which this binary migrates a database.
func Schema() int64 {
	all := slices.Concat(sqlite.migrations(), postgres.migrations())
	return slices.MaxFunc(all, func(a, b migration) int { return int(a.version - b.version) }).version
}

// CheckSchema refuses a version that only a newer binary can read.
func CheckSchema(version int64) error {
	if version > Schema() {
		return fmt.Errorf("a newer agentteam wrote this data (schema %d, and this one reads up to %d): update agentteam, or restore a backup from before the upgrade", version, Schema())
	}
	return nil
}

// schema returns the version of a database, which is 0 for one that has had no migration.
func (v View) schema() (int64, error) {
	tables, err := all(v, scanValue[string], v.dialect.tables)
	if err != nil || !slices.Contains(tables, goose.DefaultTablename) {
		return 0, err
	}
	version, err := one(v, scanValue[int64], `SELECT coalesce(max(version_id), 0) FROM `+goose.DefaultTablename)
	if err == nil {
		err = CheckSchema(version)
	}
	return version, err
}

// Migrate brings the database to [Schema], wholly or not at all. Before it changes one that
// has data it calls save, unless that is nil. Only one process at a time may call it.
func (s *Store) Migrate(ctx context.Context, save func(schema int64) error) error {
	version, err := s.View(ctx).schema()
	if list := s.dialect.migrations(); err != nil || version >= list[len(list)-1].version {
		return err
	}
	return s.transact(ctx, func(tx *sql.Tx) error {
		if err := (View{ctx, s.dialect, tx}).keepNodesOut(); err != nil {
			return err
		}
		if version > 0 && save != nil {
			if err := save(version); err != nil {
				return fmt.Errorf("save the database before its migration: %w", err)
			}
		}
		return s.dialect.migrate(ctx, tx, version, Schema())
	})
}

// keepNodesOut keeps tables from changing under an older release, until the transaction ends.
// A running node holds an advisory lock, which can be seen whatever the schema. One that
// takes it later finds this transaction's in [View.checkNoMigration].
func (v View) keepNodesOut() error {
	if v.dialect != &postgres {
		return nil
	}
	// The transaction is idle while the database is saved.
	if err := v.exec(fmt.Sprintf(`%s; SELECT pg_advisory_xact_lock(%d)`, v.dialect.bulk, migrationLock)); err != nil {
		return err
	}
	running, err := one(v, scanValue[bool], `SELECT EXISTS (SELECT 1 FROM pg_locks JOIN pg_stat_activity USING (pid)
		WHERE locktype = 'advisory' AND datname = current_database() AND application_name = current_setting('application_name')
			AND (classid::bigint << 32 | objid::bigint) NOT IN ($1, $2))`, setupLock, migrationLock)
	if running {
		return errors.New("it needs a migration, but nodes of an older version are running on it: stop them all first")
	}
	return err
}

// checkNoMigration refuses a database that a newer release is migrating, or has migrated.
func (v View) checkNoMigration() error {
	if free, err := one(v, scanValue[bool], `SELECT pg_try_advisory_xact_lock_shared($1)`, migrationLock); err != nil {
		return err
	} else if !free {
		return errors.New("a newer agentteam is migrating the database: update this node too")
	}
	_, err := v.schema()
	return err
}

// migrate runs the files itself, since goose would commit each, and a load must be one
// transaction with the migrations around it.
func (d *dialect) migrate(ctx context.Context, tx *sql.Tx, from, to int64) error {
	ledger, err := database.NewStore(d.goose, goose.DefaultTablename)
	if err == nil && from == 0 {
		err = ledger.CreateVersionTable(ctx, tx)
	}
	for _, m := range d.migrations() {
		if err != nil || m.version <= from || m.version > to {
			continue
		}
		text, _ := migrations.ReadFile(m.file)
		if _, err := tx.ExecContext(ctx, string(text)); err != nil {
			return fmt.Errorf("%s: %w", m.file, err)
		}
		err = ledger.Insert(ctx, tx, database.InsertRequest{Version: m.version})
	}
	return err
}
