package journal

import (
	"errors"
	"log/slog"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func TestAJournalMigratesWholeAndAnOlderReleaseRefusesIt(t *testing.T) {
	path, present := filepath.Join(t.TempDir(), "journal.db"), migrations
	defer func() { migrations = present }()
	use := func(path string, change func(*Tx), later ...string) error {
		migrations = slices.Concat(present, later)
		j, err := Open(path, slog.New(slog.DiscardHandler))
		if err != nil {
			return err
		}
		return errors.Join(j.Of("server").Update(change), j.Close())
	}
	named := func(want string) func(*Tx) {
		return func(tx *Tx) {
			if agents := tx.Agents(); len(agents) != 1 || agents[0].Name != want {
				t.Errorf("the agents are %+v, want %s", agents, want)
			}
		}
	}
	const shout = "UPDATE agents SET name = name || '!'"
	err := use(path, func(tx *Tx) { tx.PutAgent(Agent{ID: "a", Name: "fixer"}) })
	if use(path, nil, shout, "no SQL") == nil {
		t.Error("a bad migration passed")
	}
	if err := errors.Join(err, use(path, named("fixer!"), shout), use(path, named("fixer!"), shout), use(path+".version-1", named("fixer"))); err != nil {
		t.Fatal(err)
	}
	if err := use(path, nil); err == nil || !strings.Contains(err.Error(), "a newer agentteam wrote") {
		t.Errorf("the older release gives %v", err)
	}
}
