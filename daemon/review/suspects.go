package review

import (
	"context"
	"io/fs"
	"maps"
	"os"
	"path"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/agentteam/agentteam/api/endpoint"
	"github.com/agentteam/agentteam/daemon/recovery"
	"github.com/agentteam/agentteam/internal/git"
)

const (
	modeFile      = "100644"
	modeSubmodule = "160000"
)

// version is a file on one side. It has no mode if it is absent, and no ID if
// only the disk knows its content.
type version struct{ mode, id string }

// suspect is a path that may differ between the two sides.
type suspect struct {
	path       string
	old, new   version
	untracked  bool
	conflicted bool
	filtered   bool
	// onDisk is nil unless the new side is the working tree and has the file.
	onDisk fs.FileInfo
}

// live reports whether the new side is read from the working tree.
func (r *Review) live() bool { return r.from == nil && r.to == nil }

func (r *Review) covers(p string) bool {
	return r.path == "" || p == r.path || strings.HasPrefix(p, r.path+"/")
}

// suspects finds them at or below a path, in order.
func (r *Review) suspects(ctx context.Context, under string) (found []suspect, err error) {
	pathspec := ":(literal)./" + under
	switch {
	case r.base.Kind == baseNone:
		return nil, errNoBase
	case r.live():
		found, err = r.inWorkingTree(ctx, pathspec)
	default:
		found, err = r.inPoints(ctx, under)
	}
	if err != nil {
		return nil, err
	}
	if found, err = r.screen(ctx, found); err != nil {
		return nil, err
	}
	filtered, err := r.worktree.Filtered(ctx, pathsOf(found))
	for i := range found {
		found[i].filtered = filtered[found[i].path]
	}
	return found, err
}

func (r *Review) inWorkingTree(ctx context.Context, pathspec string) ([]suspect, error) {
	var tracked, others []byte
	both, ctx := errgroup.WithContext(ctx)
	both.Go(func() error {
		base, err := r.baseTree(ctx)
		if err == nil {
			// To see whether a submodule is dirty, git would run in it, with its config.
			tracked, err = r.worktree.Output(ctx, nil, "diff-index", "--raw", "-z", "--no-renames", "--relative", "--ignore-submodules=dirty", base, "--", pathspec)
		}
		return err
	})
	both.Go(func() (err error) {
		others, err = r.worktree.Output(ctx, nil, "ls-files", "-z", "-t", "--others", "--unmerged", "--exclude-standard", "--", pathspec)
		return err
	})
	if err := both.Wait(); err != nil {
		return nil, err
	}
	changes, _, err := parseRaw(git.Fields(tracked))
	if err != nil {
		return nil, err
	}
	byPath := make(map[string]suspect, len(changes))
	for _, c := range changes {
		byPath[c.path] = suspect{path: c.path, old: c.old, new: c.new}
	}
	for _, line := range git.Fields(others) {
		name, untracked := strings.CutPrefix(line, "? ")
		if !untracked {
			_, name, _ = strings.Cut(line, "\t")
		}
		name, nested := strings.CutSuffix(name, "/")
		s := byPath[name]
		s.path, s.untracked, s.conflicted = name, untracked, !untracked
		if nested {
			s.new = version{mode: modeSubmodule}
		} else if untracked {
			s.new = version{mode: modeFile}
		}
		byPath[name] = s
	}
	return slices.SortedFunc(maps.Values(byPath), func(a, b suspect) int { return strings.Compare(a.path, b.path) }), nil
}

// emptyTree is known to any SHA-1 repository, which those of recovery points are.
const emptyTree = "4b825dc642cb6eb9a060e54bf8d69288fbee4904"

func (r *Review) inPoints(ctx context.Context, under string) (found []suspect, err error) {
	old := recovery.Side{Blind: func(string) bool { return false }}
	if r.base.Kind == baseEmpty {
		old.Tree = emptyTree
	} else if r.from != nil {
		old, err = r.store.Side(ctx, r.from)
	} else if old.Tree, err = r.baseTree(ctx); r.worktree.Prefix != "" && err == nil {
		if old.Tree, err = r.worktree.Line(ctx, "rev-parse", "--quiet", "--verify", old.Tree+":"+r.worktree.Prefix); git.SaidNo(err) {
			old.Tree, err = r.worktree.Line(ctx, "hash-object", "-t", "tree", "--stdin")
		}
	}
	if err != nil {
		return nil, err
	}
	now, err := r.store.Side(ctx, r.to)
	if err != nil {
		return nil, err
	}
	args := []string{"diff-tree", "-r", "--raw", "-z", "--no-renames", old.Tree, now.Tree, "--"}
	if under != "" {
		args = append(args, ":(literal)"+under)
	}
	output, err := r.store.Git().Borrow(r.objects()...).Output(ctx, nil, args...)
	if err != nil {
		return nil, err
	}
	changes, _, err := parseRaw(git.Fields(output))
	for _, c := range changes {
		if !old.Blind(c.path) && !now.Blind(c.path) {
			found = append(found, suspect{path: c.path, old: c.old, new: c.new})
		}
	}
	slices.SortFunc(found, func(a, b suspect) int { return strings.Compare(a.path, b.path) })
	return found, err
}

// objects are the directories that hold the two sides.
func (r *Review) objects() (directories []string) {
	if r.from == nil {
		directories = append(directories, r.worktree.Objects())
	}
	if !r.live() {
		directories = append(directories, r.store.Objects())
	}
	return directories
}

// screen drops what is private or hidden, and looks at what is on the disk.
func (r *Review) screen(ctx context.Context, found []suspect) ([]suspect, error) {
	root, err := os.OpenRoot(r.store.Folder.Dir)
	if err != nil {
		return nil, err
	}
	defer root.Close()
	private := map[string]bool{".": false}
	for _, s := range found {
		if dir := path.Dir(s.path); path.Base(s.path) == endpoint.PrivateMarker {
			private[dir] = true // also one that only a commit still has
		}
	}
	var isPrivate func(string) bool
	isPrivate = func(dir string) bool {
		if _, known := private[dir]; !known {
			_, err := root.Lstat(dir + "/" + endpoint.PrivateMarker)
			private[dir] = err == nil || isPrivate(path.Dir(dir))
		}
		return private[dir]
	}
	kept := found[:0]
	for _, s := range found {
		if ctx.Err() != nil || isPrivate(path.Dir(s.path)) || s.new.mode == modeSubmodule && isPrivate(s.path) {
			continue
		}
		if r.live() && s.new.mode != "" && s.new.mode != modeSubmodule {
			if info, err := root.Lstat(s.path); err == nil && info.Mode().Type()&^fs.ModeSymlink == 0 {
				s.onDisk = info
			} else if s.new.id == "" {
				s.new = version{} // It has gone, or is a FIFO that git must not open.
			}
		}
		if s.old.mode != "" || s.new.mode != "" || s.conflicted {
			kept = append(kept, s)
		}
	}
	if ctx.Err() != nil {
		return nil, ctx.Err()
	}
	return r.withoutHidden(kept)
}
