package agent

import (
	"path/filepath"
	"testing"
)

func TestWindowsSpellingsDoNotMakeAnEditOrdinary(t *testing.T) {
	h := &Host{Launch: Launch{Dir: t.TempDir()}}
	for path, want := range map[string]bool{
		`src\new.go`: true, filepath.ToSlash(h.Dir) + "/new.go": true,
		`\elsewhere\new.go`: false, "/elsewhere/new.go": false, `C:new.go`: false,
		`.claude.\settings.json`: false, ".mcp.json ": false, ".mcp.json::$DATA": false,
	} {
		if got := h.Ordinary(path); got != want {
			t.Errorf("%q: got %v", path, got)
		}
	}
}
