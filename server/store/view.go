package store

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"encoding/json"
	"time"

	"github.com/agentteam/agentteam/api"
)

// View reads for one caller, until that caller's context ends. Every string that it
// gives the database has been through [api.CleanText].
type View struct {
	ctx     context.Context
	dialect *dialect
	db      interface {
		QueryContext(context.Context, string, ...any) (*sql.Rows, error)
		ExecContext(context.Context, string, ...any) (sql.Result, error)
	}
}

// View returns a view in which each read sees what is committed by then.
func (s *Store) View(ctx context.Context) View { return View{ctx, s.dialect, s.db} }

// Tx changes one workspace, and sees its own changes.
type Tx struct {
	View
	workspace string
	cursor    int64
	notice    Notice
	published []Published
}

// Update runs work in a transaction. Those of one workspace run one at a time on
// either database, so what work has read stays true, and cursors grow in the order
// of commits: a reader who has seen one can never miss a lower one.
func (s *Store) Update(ctx context.Context, workspaceID string, work func(*Tx) error) error {
	return s.Change(ctx, func(tx *Tx) error {
		first, err := one(tx.View, scanValue[int64], `UPDATE workspaces SET last_cursor = last_cursor WHERE id = $1 RETURNING last_cursor`, workspaceID)
		if err != nil {
			return err
		}
		tx.workspace, tx.cursor = workspaceID, first
		if err := work(tx); err != nil || tx.cursor == first {
			return err
		}
		tx.notice.Workspace, tx.notice.Cursor = workspaceID, tx.cursor
		return tx.exec(`UPDATE workspaces SET last_cursor = $2 WHERE id = $1`, workspaceID, tx.cursor)
	})
}

// Change runs work in a transaction that is about no workspace, such as one on an account.
func (s *Store) Change(ctx context.Context, work func(*Tx) error) error {
	revoked := false
	var tx *Tx
	err := s.transact(ctx, func(inner *sql.Tx) error {
		// The transaction ends with ctx, so its statements need not each watch that.
		tx = &Tx{View: View{context.WithoutCancel(ctx), s.dialect, inner}}
		if err := work(tx); err != nil {
			return err
		}
		if err := tx.notify(tx.notice); err != nil || !tx.notice.Revoked {
			return err
		}
		revoked = true
		return tx.exec(putSetting, LastRevocation, NewID("r"))
	})
	if revoked { // A commit that reported an error may still have happened.
		s.listeners.tell()
	}
	if err == nil {
		s.announce(tx.published)
	}
	return err
}

// Cursor is the workspace's counter, as far as this transaction has moved it.
func (tx *Tx) Cursor() int64 { return tx.cursor }

func (tx *Tx) tick() int64 {
	tx.cursor++
	return tx.cursor
}

func (v View) exec(query string, args ...any) error {
	_, err := v.db.ExecContext(v.ctx, query, texts(args)...)
	return err
}

func all[T any](v View, scan func(row) (T, error), query string, args ...any) ([]T, error) {
	rows, err := v.db.QueryContext(v.ctx, query, texts(args)...)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	items := []T{}
	for rows.Next() {
		item, err := scan(rows)
		if err != nil {
			return nil, err
		}
		items = append(items, item)
	}
	return items, rows.Err()
}

func one[T any](v View, scan func(row) (T, error), query string, args ...any) (item T, err error) {
	items, err := all(v, scan, query, args...)
	if err != nil {
		return item, err
	}
	if len(items) == 0 {
		return item, ErrNotFound
	}
	return items[0], nil
}

func scanValue[T any](r row) (value T, err error) {
	err = r.Scan(&value)
	return value, err
}

func texts(args []any) []any {
	for i, arg := range args {
		if s, ok := arg.(string); ok {
			args[i] = api.CleanText(s)
		}
	}
	return args
}

// asJSON is a column that holds a value as JSON text. To scan, give it a pointer.
type asJSON struct{ value any }

func (j asJSON) Value() (driver.Value, error) {
	text, err := json.Marshal(j.value)
	return string(text), err
}

func (j asJSON) Scan(column any) error {
	var text sql.NullString
	if err := text.Scan(column); err != nil {
		return err
	}
	return json.Unmarshal([]byte(text.String), j.value)
}

// asTime is a column of Unix milliseconds, in which 0 is the zero time.
type asTime struct{ time *time.Time }

func (t asTime) Value() (driver.Value, error) {
	if t.time.IsZero() {
		return int64(0), nil
	}
	return t.time.UnixMilli(), nil
}

func (t asTime) Scan(column any) error {
	var milli sql.NullInt64
	err := milli.Scan(column)
	if milli.Int64 != 0 {
		*t.time = time.UnixMilli(milli.Int64).UTC()
	}
	return err
}

// Now is the present time, as it will read back from the store.
func Now() time.Time { return time.UnixMilli(now()).UTC() }
