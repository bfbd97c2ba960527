package search

import (
	"context"
	"io/fs"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/agentteam/agentteam/daemon/folder"
	"github.com/agentteam/agentteam/internal/git"
)

// ignoreRules knows which paths of a walk git ignores.
type ignoreRules struct {
	paths map[string]bool
	// covered is the last directory for all of which git has answered, with a "/".
	covered string
}

func (r *ignoreRules) has(dir, name string) bool {
	return len(r.paths) > 0 && r.paths[path.Join(dir, name)]
}

// learn asks git wherever new rules begin: at the top, in each repository, and at
// a .gitignore that is in none. Where git cannot answer, nothing is ignored.
func (r *ignoreRules) learn(ctx context.Context, top string, v *folder.Visit) {
	holds := func(name string) bool {
		return slices.ContainsFunc(v.Entries, func(info fs.FileInfo) bool { return info.Name() == name })
	}
	here := strings.TrimSuffix("/"+v.Path, "/") + "/"
	covered := r.covered != "" && strings.HasPrefix(here, r.covered)
	if v.Path != "" && !holds(".git") && (covered || !holds(".gitignore")) {
		return
	}
	tree, err := git.Open(ctx, filepath.Join(top, v.Path))
	if err != nil || !tree.Repository && !holds(".gitignore") {
		return
	}
	runner := tree.Runner
	if !tree.Repository {
		scratch, err := tree.Scratch(tree.Format)
		if err != nil {
			return
		}
		defer scratch.Close()
		runner = scratch.Runner
	}
	listed, _ := runner.Output(ctx, nil, "ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory")
	if r.paths == nil {
		r.paths = map[string]bool{}
	}
	for _, name := range git.Fields(listed) {
		r.paths[path.Join(v.Path, name)] = true
	}
	if !covered {
		r.covered = here
	}
}
