package memory

import (
	"context"
	"time"
)

const (
	// deletionPause is how long no more notes must vanish before those that did count as deleted.
	deletionPause = 10 * time.Second
	// maxDeletions is how many notes can be deleted at once on disk.
	maxDeletions = 20
)

// absence is what a tree knows of the notes that are gone from disk. Removing the clone,
// or emptying it, looks at first like deleting a few notes, and must not reach everyone.
type absence struct {
	pause time.Duration
	// ordered is the note that a tool has just deleted.
	ordered string
	// missing are the notes in doubt, the last of which vanished at since.
	missing listing
	since   time.Time
	timer   *time.Timer
}

// deletions returns the paths that are gone on purpose. It leaves those in doubt for a
// later look, and puts back what went in bulk.
func (t *tree) deletions(ctx context.Context, recorded listing, found survey) (paths []string, err error) {
	a, missing, moved := &t.absence, listing{}, map[string]bool{}
	for path, note := range found.notes {
		if recorded[path] != note {
			moved[note.Blob] = true
		}
	}
	for path, note := range recorded {
		switch _, there := found.notes[path]; {
		case there || found.hides(path):
		case path == a.ordered || moved[note.Blob]:
			paths = append(paths, path)
		default:
			if missing[path] = note; a.missing[path] != note {
				a.since = time.Now()
			}
		}
	}
	a.missing = missing
	if a.timer != nil {
		a.timer.Stop()
	}
	switch left := a.pause - time.Since(a.since); {
	case len(missing) == 0:
	case left > 0:
		a.timer = time.AfterFunc(left, t.watcher.stir)
	case len(missing) > maxDeletions || len(missing) > 1 && len(missing) == len(recorded):
		t.logger.Warn("too many notes have vanished from a Memory's clone at once, so they are put back; delete them with memory_write or agentteam memory rm", "directory", t.dir, "notes", len(missing))
		err = t.checkOut(ctx, t.dir, nil, missing)
	default:
		for path := range missing {
			paths = append(paths, path)
		}
	}
	return paths, err
}
