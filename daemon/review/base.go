package review

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"unicode"

	"github.com/agentteam/agentteam/api/endpoint"
	"github.com/agentteam/agentteam/daemon/recovery"
	"github.com/agentteam/agentteam/internal/git"
	"github.com/agentteam/agentteam/session/remote"
)

const (
	baseHead  = "head"
	baseRef   = "ref"
	baseMerge = "merge_base"
	basePoint = "point"
	baseEmpty = "empty"
	baseNone  = "none"
)

var (
	errNoBase    = remote.Errorf(endpoint.CodeNoBase, "The folder is in no git repository and has no recovery point, so there is nothing to compare with. `agentteam points save` makes one.")
	errNoRefs    = remote.Errorf(endpoint.CodeUnknownRef, "The folder is in no git repository, so it has no refs. Compare with a recovery point.")
	errTwoBases  = remote.Errorf(remote.CodeBadRequest, "Give one base: a ref, a merge base or a recovery point.")
	errTwoHashes = remote.Errorf(remote.CodeBadRequest, "A commit of a SHA-256 repository cannot be compared with a recovery point. Compare two points.")
)

func (r *Review) resolve(ctx context.Context, sides endpoint.Sides) (err error) {
	if len(slices.DeleteFunc([]string{sides.Ref, sides.MergeBase, sides.Point}, func(s string) bool { return s == "" })) > 1 {
		return errTwoBases
	}
	if sides.To != "" {
		if r.to, err = r.store.Find(ctx, sides.To); err != nil {
			return err
		}
	}
	// In a folder that was made for an agent, all of its work shows, committed or not.
	if f := r.store.Folder; f.Own && sides == (endpoint.Sides{}) {
		if sides.MergeBase = f.Base; f.Base == "" {
			r.base.Kind, r.from = baseEmpty, &recovery.Point{}
			return nil
		}
	}
	ref := strings.TrimSpace(cmp.Or(sides.Ref, sides.MergeBase))
	switch {
	case sides.Point != "", ref == "" && !r.worktree.Repository:
		r.from, err = r.store.Find(ctx, cmp.Or(sides.Point, recovery.Latest))
		if err == nil {
			r.base = endpoint.Base{Kind: basePoint, Name: r.from.ID, Commit: r.from.Head}
		} else if sides.Point == "" && remote.CodeOf(err) == endpoint.CodeUnknownPoint {
			r.base.Kind, err = baseNone, nil
		}
		return err
	case !r.worktree.Repository:
		return errNoRefs
	case r.to != nil && r.worktree.Format != "sha1":
		return errTwoHashes
	case ref == "" || sides.Ref == "HEAD":
		r.base = endpoint.Base{Kind: baseHead, Name: "HEAD"}
		r.base.Commit, err = r.worktree.Commit(ctx, "HEAD")
		return err
	}
	return r.resolveRef(ctx, ref, sides.MergeBase != "")
}

func (r *Review) resolveRef(ctx context.Context, ref string, mergeBase bool) (err error) {
	// A colon would name a tree anywhere in the repository, or search its messages.
	if len(ref) > 1024 || strings.ContainsAny(ref[:1], "-^") || strings.Contains(ref, ":") || strings.Contains(ref, "..") || strings.ContainsFunc(ref, unicode.IsControl) {
		return remote.Errorf(remote.CodeBadRequest, `%.80q cannot name a commit: a base does not start with "-" and has no ":" or "..". Give a branch, a tag or a commit's ID.`, ref)
	}
	// Git dies, and does not just say no, on an upstream or a reflog entry that is missing.
	if r.tip, _ = r.worktree.Commit(ctx, ref); r.store.Folder.Guest() && (strings.Contains(ref, "{") || r.tip == "" && !mergeBase) {
		return errGuestBase // Braces search messages and logs.
	} else if r.tip == "" {
		return cmp.Or(ctx.Err(), remote.Errorf(endpoint.CodeUnknownRef, "The repository has no commit named %.80q. Check the spelling, or fetch it on the machine.", ref))
	}
	r.base = endpoint.Base{Kind: baseRef, Name: ref, Commit: r.tip}
	if !mergeBase {
		return r.checkGuestBase(ctx)
	}
	r.base.Kind = baseMerge
	head, err := r.worktree.Commit(ctx, "HEAD")
	if err == nil && head != "" {
		r.base.Commit, err = r.worktree.Line(ctx, "merge-base", r.tip, head)
	}
	if git.SaidNo(err) || err == nil && head == "" {
		return remote.Errorf(endpoint.CodeUnknownRef, "HEAD has no commit in common with %.80q. Compare with the ref itself.", ref)
	}
	return err
}

// baseTree names the base's files. Before the first commit there are none.
func (r *Review) baseTree(ctx context.Context) (string, error) {
	if r.base.Commit != "" {
		return r.base.Commit, nil
	}
	return r.worktree.Line(ctx, "hash-object", "-t", "tree", "--stdin")
}
