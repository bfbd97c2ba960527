package journal

import (
	"context"
	"database/sql"

	"github.com/agentteam/agentteam/session/remote"
)

// statements runs SQL until the first error, and keeps that.
type statements struct {
	on interface {
		ExecContext(context.Context, string, ...any) (sql.Result, error)
		QueryContext(context.Context, string, ...any) (*sql.Rows, error)
		PrepareContext(context.Context, string) (*sql.Stmt, error)
	}
	err error
}

// exec reports whether the statement changed a row.
func (s *statements) exec(query string, args ...any) bool {
	if s.err != nil {
		return false
	}
	var result sql.Result
	if result, s.err = s.on.ExecContext(context.Background(), query, args...); s.err != nil {
		return false
	}
	changed, _ := result.RowsAffected()
	return changed > 0
}

// rows scans each row into the same fields, and yields after each.
func (s *statements) rows(query string, args []any, fields ...any) func(yield func() bool) {
	return func(yield func() bool) {
		if s.err != nil {
			return
		}
		var rows *sql.Rows
		if rows, s.err = s.on.QueryContext(context.Background(), query, args...); s.err != nil {
			return
		}
		defer rows.Close()
		for rows.Next() {
			if s.err = rows.Scan(fields...); s.err != nil || !yield() || s.err != nil {
				return
			}
		}
		s.err = rows.Err()
	}
}

// row reports whether there was one.
func (s *statements) row(query string, args []any, fields ...any) bool {
	for range s.rows(query, args, fields...) {
		return true
	}
	return false
}

func column[T any](s *statements, query string, args ...any) (all []T) {
	var value T
	for range s.rows(query, args, &value) {
		all = append(all, value)
	}
	return all
}

// Values that no query looks into are stored as a link would carry them.
func (s *statements) encode(value any) (encoded []byte) {
	if s.err == nil {
		encoded, s.err = remote.Encode(value)
	}
	return encoded
}

func decode[T any](s *statements, encoded []byte) (value T) {
	if s.err == nil {
		s.err = remote.Decode(encoded, &value)
	}
	return value
}
