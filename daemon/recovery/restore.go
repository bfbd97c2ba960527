package recovery

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/agentteam/agentteam/api/endpoint"
	"github.com/agentteam/agentteam/daemon/folder"
	"github.com/agentteam/agentteam/session/remote"
)

var errHeadMoved = remote.Errorf(endpoint.CodeHeadMoved,
	"HEAD has moved since that point, so a restore would also take back what was committed, pulled or checked out, and leave HEAD where it is. Preview it, then confirm with --yes (accept_moved_head in the API).")

// request is a restore whose points and paths have been checked.
type request struct {
	// what labels the points around it.
	what, point   string
	target, later manifest
	// committed, if set, makes the target: the present with these files.
	committed map[string]entry
	paths     []string
	force     bool
	headMoved bool
}

func (s *Store) check(ctx context.Context, in endpoint.RestoreInput) (*request, error) {
	state, err := s.Worktree.State(ctx)
	if err != nil {
		return nil, err
	}
	r := &request{force: in.Force}
	load := func(id string, into *manifest) (*Point, error) {
		point, err := s.Find(ctx, id)
		if err != nil {
			return nil, err
		}
		r.headMoved = r.headMoved || point.Head != state.Head
		*into, err = s.manifest(ctx, point.revision)
		return point, err
	}
	point, err := load(in.Point, &r.target)
	if err != nil {
		return nil, err
	}
	r.what, r.point = "restoring "+point.ID, point.ID
	if in.Until != "" {
		until, err := load(in.Until, &r.later)
		if err != nil {
			return nil, err
		}
		if until.created.Before(point.created) {
			return nil, remote.Errorf(remote.CodeBadRequest, "The point %s is older than %s. Restore the older one, until the later one.", until.ID, point.ID)
		}
	}
	r.paths, err = cleanPaths(in.Paths)
	return r, err
}

func cleanPaths(paths []string) (clean []string, err error) {
	for _, chosen := range paths {
		names, err := folder.SplitPath(chosen)
		if err != nil {
			return nil, err
		}
		clean = append(clean, strings.Join(names, "/"))
	}
	return clean, nil
}

// plan compares the request with the snapshot at revision.
func (s *Store) plan(ctx context.Context, r *request, revision string) (*plan, error) {
	present, err := s.manifest(ctx, revision)
	if err != nil {
		return nil, err
	}
	if r.committed != nil {
		if r.target, err = present.with(r.committed); err != nil {
			return nil, err
		}
	}
	later := r.later
	if later.entries == nil {
		later = present
	}
	hidden, err := s.Folder.Hidden(r.paths...)
	if err != nil {
		return nil, err
	}
	for _, name := range r.paths {
		if hidden[name] || name != "" && !slices.ContainsFunc([]manifest{r.target, later, present}, func(m manifest) bool { return !m.entries[name].absent() }) {
			return nil, remote.Errorf(endpoint.CodeNotFound, "No recovery point here holds %.200q. Check its spelling; ignored files and nested repositories are never saved.", name)
		}
	}
	barred, err := s.barred(r.target, present)
	return newPlan(r.target, later, present, r.paths, barred, r.force), err
}

// Restore puts files back, all or none; with preview it only says what it would
// do. Unless it is a preview, the caller holds [folder.Folder.LockToChange].
func (s *Store) Restore(ctx context.Context, in endpoint.RestoreInput, preview bool) (endpoint.RestoreOutput, error) {
	return s.restore(ctx, preview, func() (*request, error) {
		r, err := s.check(ctx, in)
		if err == nil && r.headMoved && !preview && !in.AcceptMovedHead {
			return nil, errHeadMoved
		}
		return r, err
	})
}

func (s *Store) restore(ctx context.Context, preview bool, check func() (*request, error)) (out endpoint.RestoreOutput, err error) {
	if err := s.Folder.CheckVacant(); err != nil && !preview {
		return out, err
	}
	release, err := s.acquire(ctx)
	if err != nil {
		return out, err
	}
	defer release()
	if !preview {
		// The folder's disk may have been unplugged when the daemon started.
		if _, err := settle(s.dir); err != nil {
			return out, errUnsettled
		}
	}
	r, err := check()
	if err != nil {
		return out, err
	}
	shot, err := s.snapshot(ctx, nil)
	if err != nil {
		return out, err
	}
	p, err := s.plan(ctx, r, shot.tree.String())
	if err != nil {
		return out, err
	}
	out = p.report()
	out.Point, out.HeadMoved = r.point, r.headMoved
	if preview || len(p.changes) == 0 {
		return out, nil
	}
	before, err := s.save(ctx, "before "+r.what)
	if err != nil {
		return out, err
	}
	if err := s.apply(ctx, p, before); err != nil {
		return out, err
	}
	// The folder has changed, so nothing from here on may fail the request.
	out.Before = before.ID
	if after, err := s.save(context.WithoutCancel(ctx), "after "+r.what); err == nil {
		out.After = after.ID
	}
	s.prune(ctx, time.Now())
	return out, nil
}
