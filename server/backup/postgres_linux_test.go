//go:build e2e

package backup_test

import (
	"errors"
	"slices"
	"testing"

	"github.com/agentteam/agentteam/api/client"
	"github.com/agentteam/agentteam/server"
	"github.com/agentteam/agentteam/server/store"
	"github.com/agentteam/agentteam/server/store/storetest"
)

func TestMain(m *testing.M) { storetest.RunOnPostgres(m) }

func TestNoMigrationRunsUnderAnOlderNode(t *testing.T) {
	t.Parallel()
	place := older(t)
	node := must(connect(t, server.Place{Database: place.Database + "&application_name=agentteam"}).Conn(t.Context()))
	defer node.Close()
	must(node.ExecContext(t.Context(), `SELECT pg_advisory_lock(-7)`))
	wantError(t, errOf(open(t, place)), "stop them all first")
	must(node.ExecContext(t.Context(), `SELECT pg_advisory_unlock_all()`))
	check(must(open(t, place)).Close())
}

func TestAServerMovesFromSQLiteWithNothingLost(t *testing.T) {
	t.Parallel()
	old := start(t, server.Place{Dir: t.TempDir()}, "")
	attachment := old.furnish()
	cursor := must(old.History(old.ctx, "general", client.Page{})).Cursor
	place := server.Place{Dir: old.Dir, Database: storetest.EmptyPostgres(t)}
	move := func(database string) error { return errOf(server.MoveToPostgres(t.Context(), place.Dir, database)) }
	wantError(t, move(place.Database), "stop it first")
	old.stop()
	before := filesIn(place.Dir)
	wantError(t, move(older(t).Database), "not empty")

	// A row that only SQLite takes undoes all of the move.
	sqlite := connect(t, old.Place)
	must(sqlite.ExecContext(t.Context(), `UPDATE users SET created_at = 'soon'`))
	wantError(t, move(place.Database), "users")
	must(sqlite.ExecContext(t.Context(), `UPDATE users SET created_at = 1`))
	if check(sqlite.Close()); !slices.Equal(before, filesIn(place.Dir)) {
		t.Errorf("a move that failed left %q of %q", filesIn(place.Dir), before)
	}

	// Commands that come too early leave the database empty.
	wantError(t, errOf(open(t, place)), "move-to-postgres")
	wantError(t, errOf(open(t, server.Place{Database: place.Database})), "no server has run")

	check(move(place.Database))
	wantError(t, move(place.Database), "on PostgreSQL already")
	wantError(t, errOf(open(t, old.Place)), "give --database")
	r := start(t, place, old.token)
	if r.wantFurnished(t, attachment); r.data.Pin() != old.data.Pin() {
		t.Error("the identity is another")
	}
	for event, err := range r.Events(r.ctx, "", cursor) {
		if check(err); event.Message != nil {
			if event.Message.Text != "third rollback" {
				t.Errorf("the stream goes on with %+v", event.Message)
			}
			break
		}
	}
}

func TestANodeThatWasCutOffDuringAnUpgradeStaysOut(t *testing.T) {
	t.Parallel()
	place := server.Place{Database: storetest.EmptyPostgres(t)}
	db, node := must(store.OpenPostgres(t.Context(), place.Database)), store.Node{URL: "https://127.0.0.1:1"}
	defer db.Close()
	must(db.Attend(t.Context(), node)).Close()
	must(connect(t, place).ExecContext(t.Context(), `INSERT INTO goose_db_version (version_id, is_applied) VALUES ($1, TRUE)`, store.Schema()+1))
	wantError(t, errOf(db.Attend(t.Context(), node)), "a newer agentteam wrote")
}

func TestANodeCannotRejoinWhileAMigrationRuns(t *testing.T) {
	t.Parallel()
	place := server.Place{Database: storetest.EmptyPostgres(t)}
	db, node := must(store.OpenPostgres(t.Context(), place.Database)), store.Node{URL: "https://127.0.0.1:1"}
	defer db.Close()
	must(connect(t, place).ExecContext(t.Context(), `DELETE FROM goose_db_version WHERE version_id = $1`, store.Schema()))
	wantError(t, db.Migrate(t.Context(), func(int64) error {
		wantError(t, errOf(db.Attend(t.Context(), node)), "is migrating the database")
		return errors.New("the disk is full")
	}), "the disk is full")
	// The migration has failed, so the node may come back.
	must(db.Attend(t.Context(), node)).Close()
}
