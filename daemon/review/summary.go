package review

import (
	"cmp"
	"context"
	"fmt"

	"golang.org/x/sync/errgroup"

	"github.com/agentteam/agentteam/api/endpoint"
)

// Summary says where the folder stands, and adds up its changes.
func (r *Review) Summary(ctx context.Context) (endpoint.Summary, error) {
	summary := endpoint.Summary{Repository: r.worktree.Repository, Base: r.base, Commits: []endpoint.Commit{}}
	if r.base.Kind == baseNone {
		return summary, nil
	}
	both, ctx := errgroup.WithContext(ctx)
	both.Go(func() error { return r.history(ctx, &summary) })
	both.Go(func() error {
		items, err := r.changes(ctx)
		totals := &summary.Totals
		for _, it := range items {
			if it.notCompared {
				totals.NotCompared++
				continue
			}
			if it.uncounted != nil {
				totals.Uncounted++
			}
			totals.Files, totals.Added, totals.Removed = totals.Files+1, totals.Added+it.Added, totals.Removed+it.Removed
		}
		return err
	})
	err := both.Wait()
	return summary, err
}

func (r *Review) history(ctx context.Context, summary *endpoint.Summary) error {
	state, err := r.worktree.State(ctx)
	summary.Branch, summary.Head, summary.Operation = state.Branch, state.Head, state.Operation
	head, against, name := state.Head, cmp.Or(r.tip, r.base.Commit), r.base.Name
	if r.to != nil {
		head = r.to.Head
	}
	if err != nil || head == "" || !r.worktree.Repository {
		return err
	}
	if r.base.Kind == baseHead {
		// It fails in many ways that all mean that there is no upstream.
		name, _ = r.worktree.Line(ctx, "rev-parse", "--verify", "--quiet", "--abbrev-ref", "@{upstream}")
		against = "@{upstream}"
	}
	if name == "" || against == "" {
		return ctx.Err()
	}
	// Commits that touch nothing in the folder are none of its business.
	limit := []string{"--"}
	if r.worktree.Prefix+r.path != "" {
		limit = append(limit, ":(literal)./"+r.path)
	}
	if r.from != nil || r.to != nil {
		for _, id := range []string{against, head} {
			if known, _ := r.worktree.Commit(ctx, id); known == "" {
				return ctx.Err() // A point can outlive its commit.
			}
		}
	}
	counts, err := r.worktree.Line(ctx, append([]string{"rev-list", "--count", "--left-right", against + "..." + head}, limit...)...)
	if err == nil {
		summary.Against = name
		_, err = fmt.Sscan(counts, &summary.Behind, &summary.Ahead)
	}
	if err != nil || r.base.Commit == head {
		return err
	}
	log, err := r.worktree.Output(ctx, nil, append([]string{"rev-list", "--max-count=100", "--encoding=UTF-8", commitFormat, head, "^" + r.base.Commit}, limit...)...)
	if err == nil {
		summary.Commits, err = r.visibleCommits(ctx, parseCommits(string(log)))
	}
	return err
}
