// Package review says what changed in a folder: a summary, the files, a patch.
//
// It works in two steps. First it asks the user's repository, or the recovery
// points, which paths may differ; that reads no content. Then git compares just
// those in a scratch repository, where untracked files can stand in the index and
// no program is configured. A path that is dropped between the steps, as those of
// private directories and those hidden from a guest are, cannot show in any answer.
package review

import (
	"context"
	"io"
	"strings"

	"golang.org/x/sync/semaphore"

	"github.com/agentteam/agentteam/api/endpoint"
	"github.com/agentteam/agentteam/daemon/folder"
	"github.com/agentteam/agentteam/daemon/recovery"
	"github.com/agentteam/agentteam/internal/git"
	"github.com/agentteam/agentteam/session/remote"
)

// Review is one comparison in one folder, for one request.
type Review struct {
	store    *recovery.Store
	worktree *git.Worktree
	// path narrows it to a file or directory.
	path string
	base endpoint.Base
	// tip is the commit of the ref that the base was named by.
	tip      string
	from, to *recovery.Point
}

// Open settles what is compared.
func Open(ctx context.Context, keeper *recovery.Keeper, f *folder.Folder, sides endpoint.Sides, path string) (*Review, error) {
	names, err := folder.SplitPath(path)
	if err != nil {
		return nil, err
	}
	store, err := keeper.Open(ctx, f)
	if err != nil {
		return nil, err
	}
	r := &Review{store: store, worktree: store.Worktree, path: strings.Join(names, "/")}
	if err := f.CheckVisible(r.path); err != nil {
		return nil, err
	}
	return r, r.resolve(ctx, sides)
}

// Register makes an executor answer this package's endpoints for a server's folders.
func Register(executor *remote.Executor, folders *folder.Set, keeper *recovery.Keeper) {
	handle(executor, endpoint.ReviewSummary, folders, keeper, func(ctx context.Context, r *Review, _ endpoint.ReviewInput, a *remote.Answer[endpoint.Summary]) (err error) {
		a.Output, err = r.Summary(ctx)
		return err
	})
	handle(executor, endpoint.ReviewFiles, folders, keeper, func(ctx context.Context, r *Review, in endpoint.ReviewInput, a *remote.Answer[endpoint.ChangedFiles]) (err error) {
		a.Output, err = r.Files(ctx, in.Cursor, in.Limit)
		return err
	})
	handle(executor, endpoint.ReviewDiff, folders, keeper, func(ctx context.Context, r *Review, _ endpoint.ReviewInput, a *remote.Answer[struct{}]) (err error) {
		a.Size = remote.UnknownSize
		a.Body, err = r.Diff(ctx)
		return err
	})
	registerDiscard(executor, folders, keeper)
}

// comparing bounds the git processes on a desktop: each holds a whole index.
var comparing = semaphore.NewWeighted(4)

func handle[Out any](executor *remote.Executor, e remote.Endpoint[endpoint.ReviewInput, Out], folders *folder.Set, keeper *recovery.Keeper,
	fill func(context.Context, *Review, endpoint.ReviewInput, *remote.Answer[Out]) error,
) {
	remote.Handle(executor, e, func(ctx context.Context, in endpoint.ReviewInput, _ io.Reader) (answer remote.Answer[Out], err error) {
		f, err := folders.Open(ctx, in.Folder)
		if err != nil {
			return answer, err
		}
		if err := comparing.Acquire(ctx, 1); err != nil {
			return answer, err
		}
		defer comparing.Release(1)
		r, err := Open(ctx, keeper, f, in.Sides, in.Path)
		if err == nil {
			err = fill(ctx, r, in, &answer)
		}
		return answer, folder.Explain(err)
	})
}
