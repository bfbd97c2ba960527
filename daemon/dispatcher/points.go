package dispatcher

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/agentteam/agentteam/api"
	"github.com/agentteam/agentteam/api/command"
	"github.com/agentteam/agentteam/daemon/folder"
	"github.com/agentteam/agentteam/daemon/journal"
	"github.com/agentteam/agentteam/daemon/tools"
	"github.com/agentteam/agentteam/session/remote"
)

// savePerCheck is about how much longer it takes to save a point of a large folder than
// to find that the last one still holds.
const savePerCheck = 4

// saving is a recovery point on its way. id and err are set when done is closed.
type saving struct {
	done chan struct{}
	stop context.CancelFunc
	id   string
	err  error

	// These belong to the turn's goroutine.
	accepted bool
	// unasked is set while a tool that began ahead of the point has not asked for leave.
	unasked bool
}

func (s *saving) pending() bool {
	select {
	case <-s.done:
		return false
	default:
		return true
	}
}

func (t *turn) occupy(f *folder.Folder) error {
	leave, err := f.Occupy(t.ctx)
	if err == nil {
		t.folder, t.leave = f, leave
	}
	return err
}

// mayOverlap reports whether the message can go to the runtime ahead of the recovery
// point. It can if the runtime has to ask before it changes anything, because we hold
// the answer back. The owner's own settings may let some tool pass without asking, so
// the point must also be quicker than a model, and the agent never have outrun one.
func (t *turn) mayOverlap(mode api.Mode) bool {
	t.team.mu.Lock()
	defer t.team.mu.Unlock()
	asks := mode != api.ModeAcceptEdits && mode != api.ModeAllowAll && !t.trusted
	return t.process != nil && t.before == nil && asks && !t.hasty && t.saving < t.team.machine.maxOverlap
}

// watchOverlap tells the person if a tool got ahead of the point after all.
func (t *turn) watchOverlap(event api.AgentEvent) {
	switch point := t.before; {
	case point == nil:
	// Our own tools never ask, and change nothing in the folder.
	case event.Kind == api.AgentToolCall && point.pending() && !strings.Contains(event.Tool.Name, tools.ServerName):
		point.unasked = true
	case event.Kind == api.AgentAsks:
		point.unasked = false
	case event.Kind == api.AgentToolResult && point.unasked:
		point.unasked = false
		t.notice("A tool ran before this turn's recovery point was saved, so a rewind may keep what that tool changed. From now on this agent waits for its points.")
		t.team.mu.Lock()
		defer t.team.mu.Unlock()
		t.hasty = true
	}
}

// save returns a point of the folder as it is: the last one, if that still is.
func (t *turn) save(ctx context.Context, when string) (string, error) {
	began, first := time.Now(), t.latestOf != t.folder.Dir
	if !first && t.latest.Current(ctx) {
		t.saving = cmp.Or(t.saving, savePerCheck*time.Since(began))
		return t.latest.ID, nil
	}
	t.team.mu.Lock()
	name := t.member.record.Name
	t.team.mu.Unlock()
	label := fmt.Sprintf("%s %s: %.200s", when, name, t.item.Delivery.Message.Text)
	point, err := t.team.machine.config.Points.Save(ctx, t.folder, fmt.Sprintf("%.50s", strings.Join(strings.Fields(label), " ")))
	if err != nil {
		return "", err
	}
	if t.latest, t.latestOf, t.saving = point, t.folder.Dir, time.Since(began); first {
		t.saving = 0 // It may have read every file, which says nothing of the next.
	}
	return point.ID, nil
}

// saveBefore begins the turn's first point, unless it has.
func (t *turn) saveBefore() {
	if t.before != nil {
		return
	}
	ctx, stop := context.WithCancel(t.team.afterlife)
	point := &saving{done: make(chan struct{}), stop: stop}
	t.before = point
	go func(started bool) {
		defer close(point.done)
		defer stop()
		if point.id, point.err = t.save(ctx, "before"); started && point.err == nil {
			t.record(func(tx *journal.Tx) { tx.Start(t.item.ID, point.id) }) // for the report of a cut turn
		}
	}(t.item.Started)
}

// acceptBefore waits for the first point, and makes it the turn's.
func (t *turn) acceptBefore() {
	point := t.before
	if <-point.done; point.accepted {
		return
	}
	if point.accepted, t.item.Before = true, point.id; point.err != nil {
		t.warn("This turn has no recovery point, so it cannot be rewound.", point.err)
	}
}

// closePoints adds to a turn's end what it changed. A turn goes on without its points
// if they cannot be had, as on a machine without git.
func (t *turn) closePoints(ended *command.Ended) {
	if t.before != nil && !t.item.Started {
		t.before.stop()
		<-t.before.done
		return
	} else if t.before != nil {
		t.acceptBefore()
	}
	if ended.Before = t.item.Before; ended.Before == "" || t.folder == nil {
		return
	}
	after, err := t.save(t.team.afterlife, "after")
	if ended.After = after; err == nil && after != ended.Before {
		ended.Files, ended.Changed, err = t.team.machine.config.Points.Changes(t.team.afterlife, t.folder, ended.Before, after)
	}
	if err != nil {
		t.warn("What this turn changed could not be worked out.", err)
	}
	for i, file := range ended.Files { // They must fit one frame together.
		ended.Files[i].Path = api.Shorten(file.Path, remote.MaxFrame/2/api.MaxTurnFiles)
	}
}

func (t *turn) warn(consequence string, cause error) {
	t.team.logger.Warn("a turn lacks a recovery point", "turn", t.id, "error", cause)
	t.notice(consequence + " " + remote.Public(public(cause)).Message)
}
