package backup_test

import (
	"database/sql"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/gofrs/flock"
	"github.com/pressly/goose/v3"

	"github.com/agentteam/agentteam/quictransport"
	"github.com/agentteam/agentteam/server"
	"github.com/agentteam/agentteam/server/store"
)

// connect opens a place's database as another program would.
func connect(t testing.TB, place server.Place) *sql.DB {
	db := must(sql.Open("sqlite", filepath.Join(place.Dir, "agentteam.db")))
	if place.Database != "" {
		db = must(sql.Open("pgx", place.Database))
	}
	t.Cleanup(func() { db.Close() })
	return db
}

// older makes the data of a release that had only the first three migrations.
func older(t *testing.T) server.Place {
	place := newPlace(t)
	check(os.Mkdir(place.Dir, 0o700))
	must(quictransport.LoadIdentity(filepath.Join(place.Dir, "identity.pem")))
	dialect, foreign, files := goose.DialectSQLite3, "*.postgres.sql", os.DirFS("../store/migrations")
	if place.Database != "" {
		dialect, foreign = goose.DialectPostgres, "*.sqlite.sql"
		check(os.WriteFile(filepath.Join(place.Dir, "node"), []byte("n_1"), 0o600))
	}
	db := connect(t, place)
	must(must(goose.NewProvider(dialect, db, files, goose.WithExcludeNames(must(fs.Glob(files, foreign))))).UpTo(t.Context(), 3))
	must(db.ExecContext(t.Context(), `INSERT INTO users VALUES ('u_1', 'early', TRUE, 1)`))
	return place
}

func wantEarlyUser(t *testing.T, place server.Place) {
	t.Helper()
	var name, password string
	if err := connect(t, place).QueryRowContext(t.Context(), `SELECT name, password_hash FROM users WHERE admin`).Scan(&name, &password); name != "early" {
		t.Errorf("the user is %q: %v", name, err)
	}
}

func TestTheDatabaseIsSavedBeforeItIsMigrated(t *testing.T) {
	t.Parallel()
	place := older(t)
	if saved := must(server.Backup(t.Context(), io.Discard, place, "")); saved.Schema != 3 {
		t.Errorf("a backup has the schema %d", saved.Schema)
	}
	running := flock.New(filepath.Join(place.Dir, "server.lock"))
	check(running.Lock())
	wantError(t, errOf(open(t, place)), "stop it first")
	check(running.Close())
	obstacle := filepath.Join(place.Dir, "before-migration")
	check(os.WriteFile(obstacle, nil, 0o600))
	wantError(t, errOf(open(t, place)), "save the database")
	check(os.Remove(obstacle))

	data := must(open(t, place))
	check(data.Close())
	wantEarlyUser(t, place)
	back := newPlace(t)
	saved := must(os.Open(data.Saved))
	defer saved.Close()
	if restored := must(server.Restore(t.Context(), saved, back)); restored.Schema != 3 || restored.Rows != 1 {
		t.Errorf("the saved database is %+v", restored)
	}
	wantEarlyUser(t, back)
	if data = must(open(t, back)); data.Close() != nil || data.Saved != "" {
		t.Errorf("a database that is up to date was saved as %s", data.Saved)
	}
}

func TestANewerDatabaseIsRefused(t *testing.T) {
	t.Parallel()
	place := older(t)
	must(connect(t, place).ExecContext(t.Context(), `INSERT INTO goose_db_version (version_id, is_applied) VALUES ($1, TRUE)`, store.Schema()+1))
	wantError(t, errOf(open(t, place)), "a newer agentteam wrote")
	wantError(t, errOf(server.Backup(t.Context(), io.Discard, place, "")), "a newer agentteam wrote")
}

func TestATableThatNoCodeNamesIsCopiedAfterItsParent(t *testing.T) {
	t.Parallel()
	place := older(t)
	must(connect(t, place).ExecContext(t.Context(), `CREATE TABLE added (user_id TEXT REFERENCES users (id)); INSERT INTO added VALUES ('u_1')`))
	db, err := store.ConnectPostgres(place.Database)
	if place.Database == "" {
		db, err = store.Connect(filepath.Join(place.Dir, "agentteam.db"))
	}
	check(err)
	defer db.Close()
	var tables []string
	check(db.Snapshot(t.Context(), func(s *store.Snapshot) error {
		for page, err := range s.Pages() {
			check(err)
			tables = append(tables, page.Table)
		}
		return nil
	}))
	if !slices.Equal(tables, []string{"users", "added"}) {
		t.Errorf("copied %q", tables)
	}
}
