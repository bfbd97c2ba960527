//go:build e2e && linux

package agents

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/agentteam/agentteam/daemon/agent/acp/acptest"
)

func TestADaemonWithoutItsJournalReportsItsTurnsAsCut(t *testing.T) {
	s := scriptedSite(t)
	waiter := s.begin("send", "fixer", "[[say begun]][[hang]]", "--wait")
	waiter.prints("begun")
	s.laptop.Kill()
	files := must(filepath.Glob(filepath.Join(s.laptop.Home(), "agents", "journal.db*")))
	if len(files) == 0 {
		t.Fatal("there is no journal")
	}
	for _, file := range files {
		s.check(os.Remove(file))
	}
	s.start()
	waiter.exits(1).has("lost its record")
	s.run(0, "send", "fixer", "again", "--wait").has("^echo: again$")
	if prompts := acptest.Prompts(t, s.acp); len(prompts) != 2 {
		t.Errorf("the runtime got %+v", prompts)
	}
}
