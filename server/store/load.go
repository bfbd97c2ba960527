package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"hash/maphash"
	"iter"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/stdlib"

	"github.com/agentteam/agentteam/api"
)

// ErrNotEmpty refuses a load.
var ErrNotEmpty = errors.New("the database is not empty, and a server may be using it: make a new one with CREATE DATABASE")

// CheckEmpty returns [ErrNotEmpty] if the database has any table.
func (s *Store) CheckEmpty(ctx context.Context) error { return s.View(ctx).checkEmpty() }

func (v View) checkEmpty() error {
	tables, err := all(v, scanValue[string], v.dialect.tables)
	if len(tables) > 0 {
		return ErrNotEmpty
	}
	return err
}

// Load fills an empty database with the pages of a snapshot from either kind, and returns
// how many rows they had. It reads each table back to compare it, migrates, builds the
// search index and calls finish, all in one transaction: after an error it is still empty.
func (s *Store) Load(ctx context.Context, schema int64, pages iter.Seq2[Page, error], finish func(*Tx) error) (rows int64, err error) {
	if err := CheckSchema(schema); err != nil {
		return 0, err
	}
	conn, err := s.db.Conn(ctx)
	if err != nil {
		return 0, err
	}
	defer conn.Close()
	tx, err := conn.BeginTx(ctx, nil)
	if err != nil {
		return 0, err
	}
	defer tx.Rollback() //nolint:errcheck // fails after a commit, or if the connection is gone
	l := &loader{View: View{context.WithoutCancel(ctx), s.dialect, tx}, conn: conn, tx: tx, seed: maphash.MakeSeed(), loaded: map[string]*tally{}}
	for _, step := range []func() error{
		func() error { return l.exec(l.dialect.bulk) },
		l.checkEmpty,
		func() error { return l.dialect.migrate(ctx, tx, 0, schema) },
		func() error { return l.fill(pages) },
		l.verify,
		func() error { return l.dialect.migrate(ctx, tx, schema, Schema()) },
		l.index,
		func() error { return l.exec(l.dialect.afterLoad) },
		func() error { return finish(&Tx{View: l.View}) },
		tx.Commit,
	} {
		if err := step(); err != nil {
			return 0, errors.Join(ctx.Err(), err)
		}
	}
	for _, t := range l.loaded {
		rows += t.rows
	}
	return rows, nil
}

type loader struct {
	View
	conn   *sql.Conn
	tx     *sql.Tx
	seed   maphash.Seed
	loaded map[string]*tally // by table
}

// tally stands for a table's rows, in any order.
type tally struct {
	columns []string
	rows    int64
	sum     uint64
}

func (t *tally) add(seed maphash.Seed, rows [][]any) {
	var h maphash.Hash
	for _, values := range rows {
		h.SetSeed(seed)
		for _, value := range values {
			if bytes, ok := value.([]byte); ok {
				value = string(bytes)
			}
			maphash.WriteComparable(&h, value)
		}
		t.rows, t.sum = t.rows+1, t.sum+h.Sum64()
	}
}

func (l *loader) fill(pages iter.Seq2[Page, error]) error {
	tables, err := l.copiedTables()
	for _, table := range slices.Backward(tables) { // A migration may have added rows.
		err = errors.Join(err, l.exec(`DELETE FROM `+quoted(table)))
	}
	if err != nil {
		return err
	}
	for page, err := range pages {
		if err != nil {
			return err
		}
		if !slices.Contains(tables, page.Table) || !page.wellFormed() {
			return fmt.Errorf("the rows of %.80q fit no table of this database", page.Table)
		}
		if l.loaded[page.Table] == nil {
			l.loaded[page.Table] = &tally{columns: page.Columns}
		}
		l.loaded[page.Table].add(l.seed, page.Rows)
		if err := l.insert(page); err != nil {
			return fmt.Errorf("fill the table %s: %w", page.Table, err)
		}
	}
	return nil
}

func (p Page) wellFormed() bool {
	foreign := func(value any) bool {
		switch value.(type) {
		case nil, int64, float64, string, []byte:
			return false
		}
		return true
	}
	return !slices.ContainsFunc(p.Rows, func(values []any) bool { return len(values) != len(p.Columns) || slices.ContainsFunc(values, foreign) })
}

// insert may change the page's values.
func (l *loader) insert(page Page) error {
	if l.dialect == &postgres {
		return l.copyIn(page)
	}
	insert, err := l.tx.PrepareContext(l.ctx, `INSERT INTO `+quoted(page.Table)+` (`+quoted(page.Columns...)+`) VALUES (?`+strings.Repeat(`, ?`, max(len(page.Columns)-1, 0))+`)`)
	if err != nil {
		return err
	}
	defer insert.Close()
	for _, values := range page.Rows {
		if _, err := insert.ExecContext(l.ctx, values...); err != nil {
			return err
		}
	}
	return nil
}

func (l *loader) copyIn(page Page) error {
	booleans, err := all(l.View, scanValue[string], `SELECT attname FROM pg_attribute WHERE attrelid = quote_ident($1)::regclass AND atttypid = 'boolean'::regtype`, page.Table)
	if err != nil {
		return err
	}
	for i, column := range page.Columns {
		if !slices.Contains(booleans, column) {
			continue
		}
		for _, values := range page.Rows {
			if values[i] != nil {
				values[i] = values[i] != int64(0)
			}
		}
	}
	return l.conn.Raw(func(conn any) error {
		_, err := conn.(*stdlib.Conn).Conn().CopyFrom(l.ctx, pgx.Identifier{page.Table}, page.Columns, pgx.CopyFromRows(page.Rows))
		return err
	})
}

func (l *loader) verify() error {
	for table, given := range l.loaded {
		var stored tally
		err := l.pagesOf(table, given.columns, func(page Page) bool {
			stored.add(l.seed, page.Rows)
			return true
		})
		if err != nil {
			return err
		}
		if stored.rows != given.rows || stored.sum != given.sum {
			return fmt.Errorf("the table %s does not read back as it was written (%d rows of %d)", table, stored.rows, given.rows)
		}
	}
	return nil
}

// index adds the messages oldest first, since searches list the last added first.
func (l *loader) index() error {
	if err := l.exec(`CREATE TEMPORARY TABLE unindexed AS SELECT row_number() OVER (ORDER BY created_at, seq, id) AS place, id FROM messages WHERE NOT withdrawn;
		CREATE INDEX unindexed_place ON unindexed (place)`); err != nil {
		return err
	}
	const batch = 500
	for after := 0; ; after += batch {
		rows, err := all(l.View, func(r row) ([]any, error) {
			var workspace string
			var m api.Message
			err := r.Scan(&workspace, &m.ID, &m.Conversation, asJSON{&m.Attachments}, &m.Text)
			return []any{l.dialect.termsRow(termsOf(workspace, &m)), m.ID}, err
		}, `SELECT (SELECT workspace_id FROM conversations WHERE id = conversation_id), m.id, conversation_id, attachments, text
			FROM unindexed u CROSS JOIN messages m WHERE m.id = u.id AND place > $1 AND place <= $2 ORDER BY place`, after, after+batch)
		if err != nil {
			return err
		} else if len(rows) == 0 {
			return l.exec(`DROP TABLE unindexed`)
		}
		if err := l.insert(Page{"message_terms", []string{"terms", "message_id"}, rows}); err != nil {
			return fmt.Errorf("build the search index: %w", err)
		}
	}
}
