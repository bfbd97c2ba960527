package recovery

import (
	"context"
	"strings"

	"github.com/agentteam/agentteam/internal/git"
	"github.com/agentteam/agentteam/session/remote"
)

var errTooMany = remote.Errorf(remote.CodeTooLarge, "The folder has over %d files, which is more than a recovery point holds. Name the generated directories in a .gitignore.", maxFiles)

func (w *walk) loadTracked(ctx context.Context) error {
	w.tracked = map[string][]string{}
	if !w.worktree.Repository {
		return nil
	}
	output, err := w.worktree.Output(ctx, nil, "ls-files", "-z", "--cached")
	files := git.Fields(output)
	if len(files) > maxFiles {
		return errTooMany
	}
	above := func(p string) string { return p[:strings.LastIndexByte(strings.TrimSuffix(p, "/"), '/')+1] }
	for len(files) > 0 {
		// Files of one directory mostly come in a row, and then share the list's memory.
		dir, count := above(files[0]), 0
		for ; count < len(files) && above(files[count]) == dir; count++ {
			files[count] = files[count][len(dir):]
		}
		names, known := w.tracked[dir]
		if names == nil {
			w.tracked[dir] = files[:count:count]
		} else {
			w.tracked[dir] = append(names, files[:count]...)
		}
		for files = files[count:]; !known && dir != ""; {
			dir = above(dir)
			names, known = w.tracked[dir]
			w.tracked[dir] = names
		}
	}
	return err
}

// unignored empties w.untracked, and returns those of it that are to be saved.
func (w *walk) unignored(ctx context.Context) (kept []*node, err error) {
	paths := make([]string, len(w.untracked))
	for i, n := range w.untracked {
		paths[i] = n.path()
	}
	ignored, err := w.worktree.Ignored(ctx, paths)
	for i, n := range w.untracked {
		if ignored[paths[i]] {
			w.note(leftOut, paths[i])
		} else {
			kept = append(kept, n)
		}
	}
	if w.untracked = nil; err == nil && int(w.files.Load())+len(kept) > maxFiles {
		err = errTooMany
	}
	return kept, err
}
