package git

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/agentteam/agentteam/api/endpoint"
	"github.com/agentteam/agentteam/session/remote"
)

var errForeign = remote.Errorf(endpoint.CodeGitFailed, "The folder's repository belongs to another user, so git does not trust it. Run `git status` there, on the machine, to see how to allow it.")

// Worktree is a directory as git sees it at one moment. Commands run in that
// directory, so the pathspec "." means all of it and nothing above.
type Worktree struct {
	Runner
	// Repository is false for a directory that is in none, or that the repository
	// around it ignores. Only Files, Ignored and Scratch work there.
	Repository bool
	// Prefix is the way from the repository's top: empty, or ending in "/".
	Prefix string
	// Format names the hash of object IDs.
	Format string

	top, gitDir, commonDir string
	config                 map[string]string
	filters                map[string]bool
}

// Open reads where dir stands and what its config would have git run. A Worktree
// needs no closing, and should serve one request: the config may change.
func Open(ctx context.Context, dir string) (*Worktree, error) {
	dir, err := filepath.EvalSymlinks(dir)
	if err != nil {
		return nil, err
	}
	w := &Worktree{Runner: newRunner(dir), Format: "sha1", top: dir, filters: map[string]bool{}}
	var place string
	var config []byte
	var both errgroup.Group
	both.Go(func() (err error) {
		config, err = w.Output(ctx, nil, "config", "--list", "-z")
		return err
	})
	both.Go(func() (err error) {
		place, err = w.Line(ctx, "rev-parse", "--is-inside-work-tree", "--show-object-format", "--show-cdup", "--show-prefix", "--absolute-git-dir")
		if failure, ok := errors.AsType[*Error](err); ok {
			switch {
			case strings.Contains(failure.Stderr, "safe.directory"):
				return errForeign
			case strings.Contains(failure.Stderr, "not a git repository"):
				return nil
			}
		}
		return err
	})
	if err := both.Wait(); err != nil {
		return nil, err
	}
	w.disarm(parseConfig(string(config)))
	if !strings.HasPrefix(place, "true\n") {
		return w, nil
	}
	return w, w.settle(ctx, place)
}

// disarm turns off each filter by its name, as no setting turns off all of them.
func (w *Worktree) disarm(config map[string]string) {
	w.config = config
	for key := range config {
		rest, isFilter := strings.CutPrefix(key, "filter.")
		end := strings.LastIndexByte(rest, '.')
		if !isFilter || end < 0 || w.filters[rest[:end]] {
			continue
		}
		w.filters[rest[:end]] = true
		for _, part := range []string{"clean", "smudge", "process", "required"} {
			w.Runner = w.Set("filter."+rest[:end]+"."+part, "")
		}
	}
}

func (w *Worktree) settle(ctx context.Context, place string) error {
	format, up, prefix, gitDir, ok := parsePlace(place)
	if !ok {
		return fmt.Errorf("git rev-parse printed %q", place)
	}
	if prefix != "" {
		// A home directory under git that ignores "*" says nothing of a folder in it.
		if _, err := w.Output(ctx, nil, "check-ignore", "--quiet", "../"+filepath.Base(w.dir)); !SaidNo(err) {
			return err
		}
	}
	w.Repository, w.Format, w.Prefix, w.top = true, format, prefix, filepath.Join(w.dir, up)
	w.gitDir, w.commonDir = gitDir, gitDir
	if text, err := os.ReadFile(filepath.Join(gitDir, "commondir")); err == nil { // a linked worktree
		if w.commonDir = strings.TrimRight(string(text), "\r\n"); !filepath.IsAbs(w.commonDir) {
			w.commonDir = filepath.Join(gitDir, w.commonDir)
		}
	}
	return nil
}

// GitDir is where this worktree's HEAD and index are. It is empty outside a repository.
func (w *Worktree) GitDir() string { return w.gitDir }

// GitDirPath is the way from the directory to where the repository's refs and objects
// are. It starts with ".." if they lie outside.
func (w *Worktree) GitDirPath() string {
	way, err := filepath.Rel(w.dir, w.commonDir)
	if err != nil {
		return ".."
	}
	return filepath.ToSlash(way)
}

// Objects returns the repository's object directory.
func (w *Worktree) Objects() string { return filepath.Join(w.commonDir, "objects") }

// State is where a repository's HEAD stands.
type State struct {
	// Branch is empty if HEAD is detached.
	Branch string
	// Head is empty before the first commit.
	Head string
	// Operation is "merge", "rebase", "cherry-pick" or "revert" while one is unfinished.
	Operation string
}

// State is the zero value outside a repository.
func (w *Worktree) State(ctx context.Context) (state State, err error) {
	if !w.Repository {
		return state, nil
	}
	var both errgroup.Group
	both.Go(func() (err error) {
		state.Head, err = w.Commit(ctx, "HEAD")
		return err
	})
	both.Go(func() error {
		ref, err := w.Line(ctx, "symbolic-ref", "--quiet", "HEAD")
		if state.Branch = strings.TrimPrefix(ref, "refs/heads/"); SaidNo(err) {
			return nil
		}
		return err
	})
	for _, sign := range []setting{
		{"MERGE_HEAD", "merge"}, {"CHERRY_PICK_HEAD", "cherry-pick"}, {"REVERT_HEAD", "revert"}, {"rebase-merge", "rebase"}, {"rebase-apply", "rebase"},
	} {
		if _, err := os.Lstat(filepath.Join(w.gitDir, sign.key)); err == nil {
			state.Operation = sign.value
		}
	}
	err = both.Wait()
	return state, err
}

// Commit returns the ID of the commit that a revision names, or "" if none.
func (w *Worktree) Commit(ctx context.Context, revision string) (string, error) {
	id, err := w.Line(ctx, "rev-parse", "--quiet", "--verify", "--end-of-options", revision+"^{commit}")
	if SaidNo(err) {
		return "", nil
	}
	return id, err
}
