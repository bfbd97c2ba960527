package opencode

import (
	"bytes"
	"cmp"
	"encoding/json"
	"os"
	"path/filepath"
	"slices"

	"github.com/tailscale/hujson"

	"github.com/agentteam/agentteam/daemon/agent"
)

// ownSkillPaths returns the owner's setting skills.paths. OpenCode replaces that list
// where it would merge others, so ours must repeat it, and asking OpenCode for it would
// take a second start. The files are read in its order, and the last one counts.
func ownSkillPaths(dir string, env agent.Env) (paths []string) {
	take := func(text []byte) {
		var config struct{ Skills struct{ Paths []string } }
		text, err := hujson.Standardize(bytes.TrimPrefix(text, []byte("\uFEFF")))
		if err == nil && json.Unmarshal(text, &config) == nil && config.Skills.Paths != nil {
			paths = config.Skills.Paths
		}
	}
	takeFile := func(path string) {
		if info, err := os.Stat(path); err == nil && info.Mode().IsRegular() {
			text, _ := os.ReadFile(path) // OpenCode reports a file that it cannot use.
			take(text)
		}
	}
	takeDir := func(dir string) {
		takeFile(filepath.Join(dir, "opencode.json"))
		takeFile(filepath.Join(dir, "opencode.jsonc"))
	}
	global := filepath.Join(cmp.Or(env.Get("XDG_CONFIG_HOME"), filepath.Join(env.Home(), ".config")), "opencode")
	takeFile(filepath.Join(global, "config.json"))
	takeDir(global)
	takeFile(env.Get("OPENCODE_CONFIG"))
	project := upToRepository(dir)
	for _, dir := range slices.Backward(project) {
		takeDir(dir)
	}
	for _, dir := range append(project, env.Home()) {
		takeDir(filepath.Join(dir, ".opencode"))
	}
	if dir := env.Get("OPENCODE_CONFIG_DIR"); dir != "" {
		takeDir(dir)
	}
	take([]byte(env.Get("OPENCODE_CONFIG_CONTENT")))
	return paths
}

// upToRepository lists dir and its parents, as far as the top of a repository.
func upToRepository(dir string) (dirs []string) {
	for below := ""; dir != below; below, dir = dir, filepath.Dir(dir) {
		dirs = append(dirs, dir)
		if _, err := os.Stat(filepath.Join(dir, ".git")); err == nil {
			break
		}
	}
	return dirs
}
