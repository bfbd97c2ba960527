package dispatcher

import (
	"context"
	"strings"

	"github.com/agentteam/agentteam/api"
	"github.com/agentteam/agentteam/api/endpoint"
	"github.com/agentteam/agentteam/daemon/folder"
	"github.com/agentteam/agentteam/daemon/recovery"
	"github.com/agentteam/agentteam/daemon/review"
)

// PointsIn keeps turns' points beside those that people save.
func PointsIn(keeper *recovery.Keeper) Points { return keptPoints{keeper} }

type keptPoints struct{ *recovery.Keeper }

func (k keptPoints) Save(ctx context.Context, f *folder.Folder, label string) (recovery.Point, error) {
	unlock, err := f.Lock(ctx)
	if err != nil {
		return recovery.Point{}, err
	}
	defer unlock()
	store, err := k.Open(ctx, f)
	if err != nil {
		return recovery.Point{}, err
	}
	return store.Save(ctx, label)
}

func (k keptPoints) Changes(ctx context.Context, f *folder.Folder, before, after string) (files []api.TurnFile, changed int, err error) {
	r, err := review.Open(ctx, k.Keeper, f, endpoint.Sides{Point: before, To: after}, "")
	if err != nil {
		return nil, 0, err
	}
	page, err := r.Files(ctx, "", api.MaxTurnFiles)
	for _, file := range page.Files {
		// The server stores text, and a path may be any bytes.
		files = append(files, api.TurnFile{Path: strings.ToValidUTF8(file.Path, "\uFFFD"), Status: string(file.Status), Added: file.Added, Removed: file.Removed})
	}
	if err != nil || page.Next == "" {
		return files, len(files), err
	}
	summary, err := r.Summary(ctx)
	return files, max(summary.Totals.Files, len(files)), err
}
