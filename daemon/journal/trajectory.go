package journal

import (
	"cmp"
	"math"
	"slices"

	"github.com/agentteam/agentteam/api"
	"github.com/agentteam/agentteam/api/endpoint"
	"github.com/agentteam/agentteam/session/remote"
)

// maxPageBytes leaves room in a frame for the page around its events.
const maxPageBytes = remote.MaxFrame - 4096

// LastCursor is zero for an empty trajectory.
func (tx *Tx) LastCursor(agent Key) (cursor int64) {
	tx.row("SELECT cursor FROM trajectory WHERE agent = ? ORDER BY cursor DESC LIMIT 1", []any{agent}, &cursor)
	return cursor
}

// History returns a page of a trajectory, with all that has been appended. Its time
// does not depend on the trajectory's length.
func (b *Book) History(agent Key, in endpoint.TrajectoryInput) (page api.Trajectory, err error) {
	// Without statistics, SQLite may prefer the index that covers only the order.
	from, args := "trajectory INDEXED BY trajectory_order WHERE agent = ?", []any{agent}
	switch {
	case in.Turn != "":
		from = "trajectory INDEXED BY trajectory_turn WHERE agent = ? AND turn = ? AND ? IN ('', conversation)"
		args = append(args, in.Turn, in.Conversation)
	case in.Conversation != "":
		from, args = "trajectory INDEXED BY trajectory_conversation WHERE agent = ? AND conversation = ?", append(args, in.Conversation)
	}
	ahead, behind, more, passed := "cursor > ? ORDER BY cursor", "cursor <= ?", &page.Newer, &page.Older
	if !in.Forward {
		ahead, behind, more, passed = "cursor < ? ORDER BY cursor DESC", "cursor >= ?", &page.Older, &page.Newer
		in.Cursor = cmp.Or(in.Cursor, math.MaxInt64)
	}
	args = append(args, in.Cursor)
	limit := min(cmp.Or(max(in.Limit, 0), endpoint.DefaultTrajectoryPage), endpoint.MaxTrajectoryPage)

	b.journal.Flush()
	page.Events = []api.Output{}
	err = b.View(func(tx *Tx) {
		var shown []byte
		size := 0
		for range tx.rows("SELECT shown FROM "+from+" AND "+ahead, args, &shown) {
			if size += len(shown); len(page.Events) == limit || size > maxPageBytes {
				*more = true
				break
			}
			page.Events = append(page.Events, decode[api.Output](tx.statements, shown))
		}
		*passed = tx.row("SELECT cursor FROM "+from+" AND "+behind+" LIMIT 1", args, new(int64))
	})
	if !in.Forward {
		slices.Reverse(page.Events)
	}
	return page, err
}

// Event returns one event uncut, or nil.
func (b *Book) Event(agent Key, cursor int64) (event *api.Output, err error) {
	b.journal.Flush()
	err = b.View(func(tx *Tx) {
		var shown, whole []byte
		if !tx.row("SELECT shown, whole FROM trajectory WHERE agent = ? AND cursor = ?", []any{agent, cursor}, &shown, &whole) {
			return
		}
		if event = new(decode[api.Output](tx.statements, shown)); event.Cut {
			event.Event, event.Cut = decode[api.AgentEvent](tx.statements, whole), false
		}
	})
	return event, err
}
