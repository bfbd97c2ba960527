package store

import (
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
}

var (
	sqlite = dialect{
		goose: goose.DialectSQLite3, foreignMigrations: "*.postgres.sql",
		termsValue: `$1`, termsMatch: `message_terms MATCH '"' || replace($1, ' ', '" "') || '"'`,
		termsSources: []string{`message_terms`},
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
	}
)

// Text returns s as the store keeps it. PostgreSQL refuses NUL and invalid UTF-8,
// and SQLite cuts at the one and hands the other on, so both become U+FFFD.
func Text(s string) string {
	return strings.ReplaceAll(strings.ToValidUTF8(s, "\uFFFD"), "\x00", "\uFFFD")
}
