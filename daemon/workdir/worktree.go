package workdir

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/agentteam/agentteam/api/endpoint"
	"github.com/agentteam/agentteam/daemon/folder"
	"github.com/agentteam/agentteam/internal/git"
	"github.com/agentteam/agentteam/session/remote"
)

// Worktree is a second checkout of a shared folder's repository, on a new branch.
type Worktree struct {
	// Source is the shared folder's directory, and Prefix the way to it from the top of
	// its repository.
	Source, Prefix string
	Branch         string
	// Base is the commit that the branch starts at.
	Base string
}

func planWorktree(ctx context.Context, source *folder.Folder, name string) (*Worktree, error) {
	repository, err := git.Open(ctx, source.Dir)
	if err != nil {
		return nil, err
	}
	state, err := repository.State(ctx)
	if err != nil {
		return nil, err
	}
	if state.Head == "" {
		return nil, remote.Errorf(endpoint.CodeGitFailed, "A worktree starts from a commit, and the folder %q is in no repository that has one. Commit its files, or create the agent without a worktree.", source.Name)
	}
	listing, err := repository.Line(ctx, "for-each-ref", "--format=%(refname:lstrip=2)", "refs/heads/")
	branches := strings.Fields(strings.ToLower(listing)) // Some disks fold the case of refs.
	// A branch and a directory of branches cannot share a name.
	family := numbered("agentteam", func(family string) bool { return slices.Contains(branches, family) })
	branch := numbered(family+"/"+name, func(branch string) bool {
		return slices.ContainsFunc(branches, func(other string) bool { return strings.HasPrefix(other+"/", strings.ToLower(branch)+"/") })
	})
	return &Worktree{Source: source.Dir, Prefix: repository.Prefix, Branch: branch, Base: state.Head}, err
}

func (w *Worktree) add(ctx context.Context, top string) error {
	repository, err := git.Open(ctx, w.Source)
	if err != nil {
		return err
	}
	_, err = repository.Output(ctx, nil, "worktree", "add", "--quiet", "--no-track", "-b", w.Branch, top, w.Base)
	return err
}

func (w *Worktree) clear(ctx context.Context, top string) (kept string) {
	const unsure = "could not be checked or removed by git"
	repository, err := git.Open(ctx, w.Source)
	if err != nil || !repository.Repository {
		return unsure
	}
	tip, err := repository.Commit(ctx, "refs/heads/"+w.Branch)
	if err != nil {
		return unsure
	}
	tips := []string{tip}
	_, err = os.Lstat(top)
	gone := errors.Is(err, fs.ErrNotExist)
	if !gone {
		head, work, err := uncommitted(ctx, top)
		if err != nil {
			return unsure
		} else if work != "" {
			return work
		}
		tips = append(tips, head) // The agent may have left its branch.
	}
	unmerged, err := w.unmerged(ctx, repository, tips)
	if err != nil {
		return unsure
	}
	// Without --force, git looks once more for changes, and spares a locked worktree.
	if gone || !unmerged {
		if _, err := repository.Output(ctx, nil, "worktree", "remove", top); err != nil && !gone {
			return unsure
		}
	}
	if unmerged {
		return fmt.Sprintf("has commits that no branch but %s has", w.Branch)
	}
	// This fails, as it should, if someone has the branch checked out.
	_, _ = repository.Output(ctx, nil, "branch", "--quiet", "-D", w.Branch)
	return ""
}

// uncommitted says what removing a worktree would destroy, beside commits.
func uncommitted(ctx context.Context, top string) (head, work string, err error) {
	tree, err := git.Open(ctx, top)
	if err != nil {
		return "", "", err
	}
	state, err := tree.State(ctx)
	if err != nil || !tree.Repository || tree.Prefix != "" {
		return "", "", errors.Join(err, errors.New("it is no longer a worktree"))
	}
	status, err := tree.Output(ctx, nil, "status", "--porcelain", "-z", "--no-renames", "--untracked-files=normal", "--ignored", "--ignore-submodules=dirty")
	switch paths := git.Fields(status); {
	case state.Operation != "":
		work = "has an unfinished " + state.Operation
	case slices.ContainsFunc(paths, func(path string) bool { return !strings.HasPrefix(path, "!!") }):
		work = "has uncommitted changes"
	case len(paths) > 0:
		work = "holds files that git ignores"
	case err == nil:
		work, err = unwatched(ctx, tree, top)
	}
	return state.Head, work, err
}

// unwatched looks for files that are marked assume-unchanged or skip-worktree, whose
// edits no status shows. A sparse checkout marks only those that are absent.
func unwatched(ctx context.Context, tree *git.Worktree, top string) (work string, err error) {
	listing, err := tree.Output(ctx, nil, "ls-files", "-v", "-z")
	for _, entry := range git.Fields(listing) {
		if tag, path, _ := strings.Cut(entry, " "); tag != "H" {
			if _, err := os.Lstat(filepath.Join(top, path)); !errors.Is(err, fs.ErrNotExist) {
				return "holds files that git was told not to look at", nil
			}
		}
	}
	return "", err
}

// unmerged reports whether a tip has commits beyond the base that no other local
// branch and no tag has. A copy on a remote can go with its next fetch.
func (w *Worktree) unmerged(ctx context.Context, repository *git.Worktree, tips []string) (bool, error) {
	tips = slices.DeleteFunc(tips, func(tip string) bool { return tip == "" })
	if len(tips) == 0 {
		return false, nil
	}
	commit, err := repository.Line(ctx, slices.Concat([]string{"rev-list", "--max-count=1"}, tips,
		[]string{"--not", w.Base, "--exclude=" + w.Branch, "--branches", "--tags", "--"})...)
	return commit != "", err
}
