package write

import (
	"context"
	"io"

	"github.com/agentteam/agentteam/api/endpoint"
	"github.com/agentteam/agentteam/daemon/folder"
	"github.com/agentteam/agentteam/session/remote"
)

// Register makes an executor answer this package's endpoints for a set of folders.
func (s *Store) Register(x *remote.Executor, folders *folder.Set) {
	remote.Handle(x, endpoint.OutputTargetValidate, func(ctx context.Context, in endpoint.TargetInput, _ io.Reader) (remote.Answer[endpoint.TargetOutput], error) {
		return on(ctx, folders, in.Folder, func(f *folder.Folder) (endpoint.TargetOutput, error) { return Validate(f, in.Path, in.Size) })
	})
	remote.Handle(x, endpoint.WorkspaceApplySeedFiles, func(ctx context.Context, in endpoint.SeedInput, body io.Reader) (remote.Answer[endpoint.Change], error) {
		return on(ctx, folders, in.Folder, func(f *folder.Folder) (endpoint.Change, error) { return s.Seed(ctx, f, in, body) })
	})
	remote.Handle(x, endpoint.WorkspaceDelete, func(ctx context.Context, in endpoint.PathInput, _ io.Reader) (remote.Answer[endpoint.Change], error) {
		return on(ctx, folders, in.Folder, func(f *folder.Folder) (endpoint.Change, error) { return s.Delete(ctx, f, in.Path) })
	})
	remote.Handle(x, endpoint.TrashList, func(ctx context.Context, in endpoint.TrashListInput, _ io.Reader) (remote.Answer[endpoint.TrashListOutput], error) {
		return on(ctx, folders, in.Folder, func(f *folder.Folder) (endpoint.TrashListOutput, error) { return s.List(f, in.Cursor) })
	})
	remote.Handle(x, endpoint.TrashRestore, func(ctx context.Context, in endpoint.TrashInput, _ io.Reader) (remote.Answer[endpoint.Change], error) {
		return on(ctx, folders, in.Folder, func(f *folder.Folder) (endpoint.Change, error) { return s.Restore(ctx, f, in.ID, in.Overwrite) })
	})
	remote.Handle(x, endpoint.TrashPurge, func(ctx context.Context, in endpoint.TrashInput, _ io.Reader) (remote.Answer[endpoint.TrashItem], error) {
		return on(ctx, folders, in.Folder, func(f *folder.Folder) (endpoint.TrashItem, error) { return s.Purge(ctx, f, in.ID) })
	})
}

func on[Out any](ctx context.Context, folders *folder.Set, name string, do func(*folder.Folder) (Out, error)) (answer remote.Answer[Out], err error) {
	f, err := folders.Open(ctx, name)
	if err == nil {
		answer.Output, err = do(f)
	}
	return answer, folder.Explain(err)
}
