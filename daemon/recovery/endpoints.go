package recovery

import (
	"context"
	"io"

	"github.com/agentteam/agentteam/api/endpoint"
	"github.com/agentteam/agentteam/daemon/folder"
	"github.com/agentteam/agentteam/session/remote"
)

// Register makes an executor answer this package's endpoints for a server's folders.
func (k *Keeper) Register(executor *remote.Executor, folders *folder.Set) {
	remote.Handle(executor, endpoint.ListPoints, func(ctx context.Context, in endpoint.PointInput, _ io.Reader) (remote.Answer[endpoint.Points], error) {
		return serve(ctx, k, folders, in.Folder, nil, func(s *Store) (endpoint.Points, error) {
			list := endpoint.Points{Points: []endpoint.Point{}}
			points, err := s.Points(ctx)
			for _, p := range points[:min(len(points), keptAtMost)] {
				list.Points = append(list.Points, s.shown(p))
			}
			return list, err
		})
	})
	remote.Handle(executor, endpoint.SavePoint, func(ctx context.Context, in endpoint.PointInput, _ io.Reader) (remote.Answer[endpoint.Point], error) {
		return serve(ctx, k, folders, in.Folder, (*folder.Folder).Lock, func(s *Store) (endpoint.Point, error) {
			point, err := s.Save(ctx, in.Label)
			return s.shown(point), err
		})
	})
	remote.Handle(executor, endpoint.PreviewRestore, func(ctx context.Context, in endpoint.RestoreInput, _ io.Reader) (remote.Answer[endpoint.RestoreOutput], error) {
		return serve(ctx, k, folders, in.Folder, nil, func(s *Store) (endpoint.RestoreOutput, error) { return s.Restore(ctx, in, true) })
	})
	remote.Handle(executor, endpoint.Restore, func(ctx context.Context, in endpoint.RestoreInput, _ io.Reader) (remote.Answer[endpoint.RestoreOutput], error) {
		return serve(ctx, k, folders, in.Folder, (*folder.Folder).LockToChange, func(s *Store) (endpoint.RestoreOutput, error) { return s.Restore(ctx, in, false) })
	})
}

// serve runs one request on a folder's store, under lock if that is set.
func serve[Out any](ctx context.Context, k *Keeper, folders *folder.Set, name string,
	lock func(*folder.Folder, context.Context) (func(), error), run func(*Store) (Out, error),
) (answer remote.Answer[Out], err error) {
	f, err := folders.Open(ctx, name)
	if err != nil {
		return answer, err
	}
	if lock != nil {
		unlock, err := lock(f, ctx)
		if err != nil {
			return answer, err
		}
		defer unlock()
	}
	s, err := k.Open(ctx, f)
	if err == nil {
		answer.Output, err = run(s)
	}
	return answer, folder.Explain(err)
}
