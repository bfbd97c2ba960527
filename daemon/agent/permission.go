package agent

import (
	"os"
	"path/filepath"
	"runtime"
	"strings"

	"github.com/rogpeppe/go-internal/diff"

	"github.com/agentteam/agentteam/api"
)

// Diff is the unified diff that a permission request shows for a change to one file.
func Diff(path, before, after string) string {
	// The first line repeats the two names.
	_, patch, _ := strings.Cut(string(diff.Diff(path, []byte(before), path, []byte(after))), "\n")
	return patch
}

// DeniedText tells the model of a denial, with the person's reason.
func DeniedText(decision api.Decision) string {
	if decision.Reason == "" {
		return "The user denied this."
	}
	return "The user denied this, and said: " + decision.Reason
}

// Planning is the answer to an edit in the mode plan, before a plan is approved.
var Planning = api.Decision{Verdict: api.Deny, Reason: "Change nothing yet. Propose a plan, and wait for its approval."}

// Ordinary reports whether the mode accept_edits covers path. It must lie in the
// agent's folder once links are followed, and not among the settings from which git or
// a runtime takes commands to run.
func (h *Host) Ordinary(path string) bool {
	if !filepath.IsAbs(path) {
		if strings.HasPrefix(filepath.ToSlash(path), "/") {
			return false // On Windows it starts at the top of whichever drive is current.
		}
		path = h.Dir + string(filepath.Separator) + path
	}
	// What does not exist yet is judged by the nearest directory that does.
	missing := ""
	for path != "" {
		if _, err := os.Lstat(path); err == nil {
			break
		}
		dir, name := filepath.Split(strings.TrimRight(filepath.FromSlash(path), string(filepath.Separator)))
		if name == ".." {
			return false
		}
		path, missing = dir, filepath.Join(name, missing)
	}
	root, rootErr := filepath.EvalSymlinks(h.Dir)
	path, err := filepath.EvalSymlinks(path)
	inside, relErr := filepath.Rel(root, filepath.Join(path, missing))
	if rootErr != nil || err != nil || relErr != nil || !filepath.IsLocal(inside) {
		return false
	}
	for name := range strings.SplitSeq(strings.ToLower(filepath.ToSlash(inside)), "/") {
		// Windows drops a final dot or space.
		if executed[name] || runtime.GOOS == "windows" && executed[strings.TrimRight(name, ". ")] {
			return false
		}
	}
	return true
}

var executed = map[string]bool{
	".git": true, ".agents": true, ".claude": true, ".mcp.json": true, ".codex": true,
	".opencode": true, "opencode.json": true, "opencode.jsonc": true, ".kimi-code": true, ".pi": true,
}
