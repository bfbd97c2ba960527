// Package storetest gives tests a database of their own: SQLite, or PostgreSQL in a
// test binary that runs under RunOnPostgres.
package storetest

import (
	"path/filepath"
	"testing"

	"github.com/agentteam/agentteam/api"
	"github.com/agentteam/agentteam/server/store"
)

var open = func(t testing.TB) (*store.Store, error) {
	return store.Open(t.Context(), filepath.Join(t.TempDir(), "test.db"))
}

// EmptyPostgres returns the URL of a new database, or "" if the tests run on SQLite.
var EmptyPostgres = func(testing.TB) string { return "" }

// New returns a store as after a server's first start, with the user "admin" and the
// default workspace.
func New(t testing.TB) *store.Store {
	t.Helper()
	s, err := open(t)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = s.Close() })
	if err := s.Found(t.Context(), "admin", api.DefaultWorkspace); err != nil {
		t.Fatal(err)
	}
	return s
}
