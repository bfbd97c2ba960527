package review

import (
	"context"
	"slices"
	"strings"

	"github.com/agentteam/agentteam/api/endpoint"
	"github.com/agentteam/agentteam/internal/git"
	"github.com/agentteam/agentteam/session/remote"
)

var errGuestBase = remote.Errorf(endpoint.CodeUnknownRef, "A guest can compare only with a commit that HEAD comes from. For another branch, ask for its merge base.")

// checkGuestBase keeps a guest to the history of what is checked out. Other branches and
// the stash are the repository's, and not the folder's.
func (r *Review) checkGuestBase(ctx context.Context) error {
	if !r.store.Folder.Guest() {
		return nil
	}
	_, err := r.worktree.Output(ctx, nil, "merge-base", "--is-ancestor", r.base.Commit, "HEAD")
	if git.SaidNo(err) {
		return errGuestBase
	}
	return err
}

// withoutHidden drops the suspects that are kept from a guest. That comes before renames
// are paired, so no old path names one either.
func (r *Review) withoutHidden(found []suspect) ([]suspect, error) {
	if !r.store.Folder.Guest() {
		return found, nil
	}
	hidden, err := r.store.Folder.Hidden(pathsOf(found)...)
	return slices.DeleteFunc(found, func(s suspect) bool { return hidden[s.path] }), err
}

func pathsOf(found []suspect) []string {
	paths := make([]string, len(found))
	for i, s := range found {
		paths[i] = s.path
	}
	return paths
}

// visibleCommits keeps for a guest those that change a path which they can see.
func (r *Review) visibleCommits(ctx context.Context, commits []endpoint.Commit) ([]endpoint.Commit, error) {
	if !r.store.Folder.Guest() || len(commits) == 0 {
		return commits, nil
	}
	var ids strings.Builder
	for _, commit := range commits {
		ids.WriteString(commit.ID + "\n")
	}
	output, err := r.worktree.Output(ctx, strings.NewReader(ids.String()),
		"diff-tree", "--stdin", "-r", "--raw", "-z", "--root", "--no-renames", "--relative", "--", ":(literal)./"+r.path)
	if err != nil {
		return nil, err
	}
	visible := map[string]bool{}
	for fields := git.Fields(output); len(fields) > 0; {
		id := fields[0]
		var changes []change
		if changes, fields, err = parseRaw(fields[1:]); err != nil {
			return nil, err
		}
		paths := make([]string, len(changes))
		for i, c := range changes {
			paths[i] = c.path
		}
		hidden, err := r.store.Folder.Hidden(paths...)
		if err != nil {
			return nil, err
		}
		visible[id] = len(hidden) < len(paths)
	}
	return slices.DeleteFunc(commits, func(c endpoint.Commit) bool { return !visible[c.ID] }), nil
}
