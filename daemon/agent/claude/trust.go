package claude

import (
	"cmp"
	"encoding/json"
	"os"
	"path/filepath"
	"strings"

	"github.com/agentteam/agentteam/api"
	"github.com/agentteam/agentteam/daemon/agent"
)

// untrustedSettings names a file in or above the folder that could run commands or grant
// permissions, if the owner has not trusted the folder. In a terminal Claude Code would
// ask first, but over a pipe it loads such files unasked.
func untrustedSettings(host *agent.Host) string {
	if host.Mode == api.ModeAllowAll {
		return ""
	}
	home, _ := filepath.EvalSymlinks(host.Program.Env.Home())
	dir, _ := filepath.EvalSymlinks(host.Dir)
	found := ""
	for below := ""; dir != below && dir != home && found == ""; below, dir = dir, filepath.Dir(dir) {
		for _, name := range []string{".claude/settings.json", ".claude/settings.local.json", ".mcp.json"} {
			if _, err := os.Stat(filepath.Join(dir, name)); err == nil {
				found = filepath.Join(dir, name)
			}
		}
	}
	if found == "" || trusted(host.Dir, host.Program.Env) {
		return ""
	}
	return found
}

func trusted(dir string, env agent.Env) bool {
	var state struct {
		Projects map[string]struct{ HasTrustDialogAccepted bool }
	}
	text, _ := os.ReadFile(filepath.Join(cmp.Or(env.Get("CLAUDE_CONFIG_DIR"), env.Home()), ".claude.json"))
	_ = json.Unmarshal(text, &state) // Without the file, nothing is trusted.
	dir, _ = filepath.EvalSymlinks(dir)
	for below := ""; dir != below; below, dir = dir, filepath.Dir(dir) {
		for _, project := range []string{dir, mainWorktree(dir)} {
			if state.Projects[filepath.ToSlash(project)].HasTrustDialogAccepted {
				return true
			}
		}
	}
	return false
}

// mainWorktree returns the repository of which dir is a linked worktree, or else dir.
// The repository must point back, since anyone can write a file named .git.
func mainWorktree(dir string) string {
	link, _ := os.ReadFile(filepath.Join(dir, ".git"))
	gitDir := strings.TrimSpace(strings.TrimPrefix(string(link), "gitdir:"))
	repository, _, linked := strings.Cut(gitDir, "/.git/worktrees/")
	if !linked || filepath.ToSlash(filepath.Clean(gitDir)) != gitDir {
		return dir
	}
	if back, _ := os.ReadFile(filepath.Join(gitDir, "gitdir")); filepath.Clean(strings.TrimSpace(string(back))) != filepath.Join(dir, ".git") {
		return dir
	}
	return repository
}
