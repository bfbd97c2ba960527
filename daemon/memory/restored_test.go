package memory

import (
	"os"
	"testing"

	"github.com/agentteam/agentteam/api"
	"github.com/agentteam/agentteam/internal/notes"
	"github.com/agentteam/agentteam/internal/notes/notestest"
)

func TestARestoredServerWipesNoNote(t *testing.T) {
	for name, c := range map[string]struct {
		before, after api.MemoryAccess
		kept          string
	}{
		"a writer sends it again":   {api.MemoryWrite, api.MemoryWrite, "late.md"},
		"a reader sets it aside":    {api.MemoryRead, api.MemoryRead, "../unsent/late.md"},
		"the binding is gone there": {api.MemoryWrite, "", "../unsent/late.md"},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, "early.md", "early")
			backedUp, err := r.server.Ref(notes.Branch)
			r.must(err)
			notestest.Put(t, r.server, "late.md", "late")
			r.connect(c.before)
			r.disconnect()

			r.must(r.server.Move(t.Context(), notes.Branch, backedUp))
			r.set.Restored("once")
			r.connect(c.after)
			if text, err := os.ReadFile(r.path(c.kept)); string(text) != "late" {
				t.Errorf("%s is %q, %v", c.kept, text, err)
			}
			if c.after == "" {
				return
			}
			r.connect(api.MemoryWrite)
			r.sync()
			r.agree(map[string]string{"early.md": "early", "late.md": "late"})
			r.set.Restored("once")
			r.connect("")
			if _, err := os.Stat(r.set.dirOf(binding)); err == nil {
				t.Error("a clone that was in line again outlived its binding")
			}
		})
	}
}
