package review

import (
	"context"
	"io"

	"github.com/agentteam/agentteam/api/endpoint"
	"github.com/agentteam/agentteam/daemon/folder"
	"github.com/agentteam/agentteam/daemon/recovery"
	"github.com/agentteam/agentteam/session/remote"
)

// Discard puts files back as the base has them. The caller holds [folder.Folder.LockToChange].
func (r *Review) Discard(ctx context.Context, paths []string) (out endpoint.RestoreOutput, err error) {
	switch {
	case len(paths) == 0:
		return out, remote.Errorf(remote.CodeBadRequest, "Name the files whose changes are to go.")
	case r.base.Kind == baseNone:
		return out, errNoBase
	case r.base.Kind == basePoint:
		in := endpoint.RestoreInput{Point: r.from.ID, Paths: paths, AcceptMovedHead: true}
		if r.to != nil {
			in.Until = r.to.ID
		}
		return r.store.Restore(ctx, in, false)
	case r.to != nil:
		return out, remote.Errorf(remote.CodeBadRequest, "Changes between a commit and a recovery point cannot be discarded. Compare with the files as they are.")
	}
	return r.store.Revert(ctx, r.base.Commit, paths)
}

func registerDiscard(executor *remote.Executor, folders *folder.Set, keeper *recovery.Keeper) {
	remote.Handle(executor, endpoint.ReviewDiscard, func(ctx context.Context, in endpoint.DiscardInput, _ io.Reader) (answer remote.Answer[endpoint.RestoreOutput], err error) {
		f, err := folders.Open(ctx, in.Folder)
		if err != nil {
			return answer, err
		}
		unlock, err := f.LockToChange(ctx)
		if err != nil {
			return answer, err
		}
		defer unlock()
		r, err := Open(ctx, keeper, f, in.Sides, "")
		if err == nil {
			answer.Output, err = r.Discard(ctx, in.Paths)
		}
		return answer, folder.Explain(err)
	})
}
