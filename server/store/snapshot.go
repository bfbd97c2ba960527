package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"iter"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5"
	"github.com/pressly/goose/v3"

	"github.com/agentteam/agentteam/api"
)

// A page ends at one of these.
const (
	pageRows  = 10_000
	pageBytes = 1 << 20
)

// ErrEmpty says that a database has no server's data.
var ErrEmpty = errors.New("no server has run on this database")

// Page is some rows of a table, in a form that is the same for both databases: a value is
// nil, an int64, a float64, a string or a []byte, and a boolean is 0 or 1.
type Page struct {
	Table   string
	Columns []string
	Rows    [][]any
}

// Snapshot is the whole database as it was at one moment. It holds up no writer.
type Snapshot struct {
	// Schema is the version of its tables, which may be an older one.
	Schema int64
	view   View
	tables []string
}

// Snapshot gives one to read.
func (s *Store) Snapshot(ctx context.Context, read func(*Snapshot) error) error {
	tx, err := s.db.BeginTx(ctx, &sql.TxOptions{ReadOnly: true, Isolation: s.dialect.snapshot})
	if err != nil {
		return err
	}
	defer tx.Rollback() //nolint:errcheck // it has changed nothing
	// The transaction ends with ctx, so its statements need not each watch that.
	snapshot := &Snapshot{view: View{context.WithoutCancel(ctx), s.dialect, tx}}
	if err := snapshot.view.exec(s.dialect.bulk); err != nil {
		return err
	}
	if snapshot.Schema, err = snapshot.view.schema(); err != nil {
		return err
	} else if snapshot.Schema == 0 {
		return ErrEmpty
	}
	if snapshot.tables, err = snapshot.view.copiedTables(); err != nil {
		return err
	}
	return read(snapshot)
}

// transient tables are about one database, or the processes that run on it.
var transient = []string{goose.DefaultTablename, "nodes", "seats", "guesses"}

// copiedTables asks the database for its tables, and puts each after those that it refers
// to. It leaves out the search index, which a load makes anew, and what is transient.
func (v View) copiedTables() (ordered []string, err error) {
	tables, err := all(v, scanValue[string], v.dialect.tables)
	if err != nil {
		return nil, err
	}
	seen := map[string]bool{}
	var visit func(table string) error
	visit = func(table string) error {
		if seen[table] || slices.Contains(transient, table) || strings.HasPrefix(table, "message_terms") {
			return nil
		}
		seen[table] = true
		parents, err := all(v, scanValue[string], v.dialect.parents, table)
		for _, parent := range parents {
			err = errors.Join(err, visit(parent))
		}
		ordered = append(ordered, table)
		return err
	}
	for _, table := range tables {
		err = errors.Join(err, visit(table))
	}
	return ordered, err
}

// Pages yields every row of every table, in an order in which [Store.Load] can take them.
// An error is the last item.
func (s *Snapshot) Pages() iter.Seq2[Page, error] {
	return func(yield func(Page, error) bool) {
		for _, table := range s.tables {
			err := s.view.pagesOf(table, nil, func(page Page) bool { return yield(page, nil) })
			if err != nil {
				if !errors.Is(err, errEnough) {
					yield(Page{}, fmt.Errorf("read the table %s: %w", table, err))
				}
				return
			}
		}
	}
}

var errEnough = errors.New("no more pages are wanted")

// pagesOf reads some columns of a table, or with nil all.
func (v View) pagesOf(table string, columns []string, take func(Page) bool) error {
	list := "*"
	if columns != nil {
		list = quoted(columns...)
	}
	rows, err := v.db.QueryContext(v.ctx, `SELECT `+list+` FROM `+quoted(table))
	if err != nil {
		return err
	}
	defer rows.Close()
	if columns, err = rows.Columns(); err != nil {
		return err
	}
	page, size, fields := Page{Table: table, Columns: columns}, 0, make([]any, len(columns))
	for rows.Next() {
		values := make([]any, len(columns))
		for i := range values {
			fields[i] = &values[i]
		}
		if err := rows.Scan(fields...); err != nil {
			return err
		}
		for i, value := range values {
			switch value := value.(type) {
			case nil, int64, float64:
			case bool:
				if values[i] = int64(0); value {
					values[i] = int64(1)
				}
			case string:
				values[i], size = api.CleanText(value), size+len(value)
			case []byte:
				size += len(value)
			default:
				return fmt.Errorf("the column %s holds a %T, which the two databases do not share", columns[i], value)
			}
		}
		if page.Rows = append(page.Rows, values); len(page.Rows) == pageRows || size >= pageBytes {
			if !take(page) {
				return errEnough
			}
			page.Rows, size = nil, 0
		}
	}
	if err := rows.Err(); err != nil || len(page.Rows) == 0 || take(page) {
		return err
	}
	return errEnough
}

func quoted(names ...string) string {
	list := make([]string, len(names))
	for i, name := range names {
		list[i] = pgx.Identifier{name}.Sanitize()
	}
	return strings.Join(list, ", ")
}

// Blob is something under the blobs directory that a row needs.
type Blob struct {
	// Path has slashes.
	Path string
	// Size is the least that a file must have.
	Size int64
	// Revision is above 0 for a git repository, and moves when that has.
	Revision int64
}

// blobQueries have what each table needs at the time NOW. An upload that is [Unfinished] needs nothing.
var blobQueries = []struct{ table, query string }{
	{"attachments", `SELECT 'attachments/' || id, size, 0 FROM attachments WHERE expires_at = 0 OR size >= 0 AND expires_at > NOW`},
	{"skills", `SELECT 'skills/' || workspace_id || '/' || version, 0, 0 FROM skills UNION
		SELECT 'skills/' || workspace_id || '/' || version, 0, 0 FROM agent_skills
		JOIN agents a ON a.id = agent_id JOIN machines m ON m.id = machine_id WHERE NOT removed`},
	{"memories", `SELECT 'memory/' || id || '.git', 0, revision + 1 FROM memories`},
}

// Blobs lists all that the snapshot's rows need.
func (s *Snapshot) Blobs() (blobs []Blob, err error) {
	for _, source := range blobQueries {
		if !slices.Contains(s.tables, source.table) {
			continue
		}
		found, err := all(s.view, func(r row) (b Blob, err error) {
			err = r.Scan(&b.Path, &b.Size, &b.Revision)
			return b, err
		}, strings.ReplaceAll(source.query, "NOW", fmt.Sprint(now())))
		if err != nil {
			return nil, err
		}
		blobs = append(blobs, found...)
	}
	return blobs, nil
}
