package store

import (
	"database/sql"
	"strings"

	"github.com/pressly/goose/v3"
)

// dialect is all in which the two databases differ.
type dialect struct {
	goose             goose.Dialect
	foreignMigrations string
	// termsValue stores, and termsMatch finds, the terms in $1, which have spaces between.
	termsValue, termsMatch string
	// termsSources are searched in turn, until one gives a whole page. The last is the whole index.
	termsSources []string
	// termsRow is what a load stores for such terms.
	termsRow func(string) any

	// tables lists all, and parents those that the table $1 refers to.
	tables, parents string
	// snapshot is the level at which all of a transaction's reads see one moment.
	snapshot sql.IsolationLevel
	// bulk readies a transaction that reads or fills whole tables, and afterLoad ends the latter.
	bulk, afterLoad string
}

var (
	sqlite = dialect{
		goose: goose.DialectSQLite3, foreignMigrations: "*.postgres.sql",
		termsValue: `$1`, termsMatch: `message_terms MATCH '"' || replace($1, ' ', '" "') || '"'`,
		termsSources: []string{`message_terms`},
		termsRow:     func(terms string) any { return terms },
		tables:       `SELECT name FROM sqlite_schema WHERE type = 'table' AND name NOT GLOB 'sqlite_*' ORDER BY name`,
		parents:      `SELECT DISTINCT "table" FROM pragma_foreign_key_list($1)`,
		bulk:         `PRAGMA defer_foreign_keys = ON; PRAGMA cache_size = -32768`,
		afterLoad:    `PRAGMA shrink_memory`,
	}
	postgres = dialect{
		goose: goose.DialectPostgres, foreignMigrations: "*.sqlite.sql",
		termsValue: `string_to_array($1, ' ')`, termsMatch: `terms @> string_to_array($1, ' ')`,
		termsSources: []string{
			// A GIN index has no order, so it would fetch every match of a common word to
			// find the newest. Those are among the latest messages.
			`(SELECT * FROM message_terms WHERE rowid < $2 ORDER BY rowid DESC LIMIT 2000) AS message_terms`,
			// OFFSET keeps the planner from walking through all messages in order for a rare one.
			`(SELECT * FROM message_terms WHERE terms @> string_to_array($1, ' ') OFFSET 0) AS message_terms`,
		},
		termsRow: func(terms string) any { return strings.Split(terms, " ") },
		tables:   `SELECT tablename FROM pg_tables WHERE schemaname = current_schema() ORDER BY tablename`,
		parents:  `SELECT DISTINCT relname FROM pg_constraint JOIN pg_class c ON c.oid = confrelid WHERE conrelid = quote_ident($1)::regclass`,
		snapshot: sql.LevelRepeatableRead,
		bulk:     `SET LOCAL idle_in_transaction_session_timeout = 0; SET LOCAL statement_timeout = 0`,
		// Counters must go on above the rows that came with their numbers.
		afterLoad: `DO $$ DECLARE c record; BEGIN
			FOR c IN SELECT table_name AS t, column_name AS n FROM information_schema.columns
				WHERE table_schema = current_schema() AND (is_identity = 'YES' OR column_default LIKE 'nextval%') LOOP
				EXECUTE format('SELECT setval(pg_get_serial_sequence(%L, %L), max(%I)) FROM %I', quote_ident(c.t), c.n, c.n, c.t);
			END LOOP;
			FOR c IN SELECT tablename AS t FROM pg_tables WHERE schemaname = current_schema() LOOP
				EXECUTE format('ANALYZE %I', c.t);
			END LOOP; END $$`,
	}
)
