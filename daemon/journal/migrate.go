package journal

import (
	"database/sql"
	_ "embed" // the schema
	"fmt"
	"os"
	"strings"
)

//go:embed schema.sql
var schema string

// migrations[n] takes a journal from version n to n+1.
var migrations = []string{schema}

// migrate does all of its steps or none, and first saves a journal that has anything in it.
func migrate(db *sql.DB, path string, version int) error {
	if version == len(migrations) {
		return nil
	}
	if version > 0 {
		saved := fmt.Sprint(path, ".version-", version)
		_ = os.Remove(saved) // VACUUM reports one that stays.
		if _, err := db.Exec("VACUUM INTO ?", saved); err != nil {
			return fmt.Errorf("save it before a migration: %w", err)
		}
	}
	_, err := db.Exec(fmt.Sprint("BEGIN;", strings.Join(migrations[version:], ";"), "; PRAGMA user_version = ", len(migrations), "; COMMIT"))
	return err
}
