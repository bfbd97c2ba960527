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
}

var (
	sqlite = dialect{
		goose: goose.DialectSQLite3, foreignMigrations: "*.postgres.sql",
		termsValue: `$1`, termsMatch: `message_terms MATCH '"' || replace($1, ' ', '" "') || '"'`,
	}
	postgres = dialect{
		goose: goose.DialectPostgres, foreignMigrations: "*.sqlite.sql",
		termsValue: `string_to_array($1, ' ')`, termsMatch: `terms @> string_to_array($1, ' ')`,
	}
)

// Text returns s as the store keeps it. PostgreSQL refuses NUL and invalid UTF-8,
// and SQLite cuts at the one and hands the other on, so both become U+FFFD.
func Text(s string) string {
	return strings.ReplaceAll(strings.ToValidUTF8(s, "\uFFFD"), "\x00", "\uFFFD")
}
