package memory

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/agentteam/agentteam/api"
	"github.com/agentteam/agentteam/internal/git"
	"github.com/agentteam/agentteam/internal/notes"
)

// These are in a clone's directory.
const (
	notesName, gitName, indexName = "notes", "git", "index.db"
	// unsentName holds the files that the server never got and would not take now.
	unsentName = "unsent"
)

// tree is a clone's notes on disk and the repository that records them. The repository's
// branch is the commit that the files were last in line with.
type tree struct {
	home, dir  string
	repository *notes.Repository
	watcher    *watcher // may be nil
	logger     *slog.Logger

	stamps  map[string]stamp
	absence absence
	// leftOut says why each file that is not a note is not.
	leftOut map[string]error
	// remade is set when the repository has been made anew.
	remade bool
}

func newTree(home string, logger *slog.Logger) *tree {
	return &tree{home: home, dir: filepath.Join(home, notesName), repository: notes.At(filepath.Join(home, gitName)), logger: logger}
}

// listing has the notes of a commit by path.
type listing map[string]notes.Entry

func (t *tree) list(ctx context.Context, commit string) (listing, error) {
	all, err := t.repository.List(ctx, commit)
	l := make(listing, len(all))
	for _, note := range all {
		l[note.Path] = note
	}
	return l, err
}

func (t *tree) heads() (ours, theirs string, err error) {
	if ours, err = t.repository.Ref(notes.Branch); err == nil {
		theirs, err = t.repository.Ref(notes.Upstream)
	}
	return ours, theirs, err
}

// open returns the directory and the branch. A repository that is missing or damaged
// starts afresh, so that all files count as new. A directory that is missing is filled
// again: that is no order to delete every note.
func (t *tree) open(ctx context.Context) (root *os.Root, head string, recorded listing, err error) {
	if head, err = t.repository.Ref(notes.Branch); err == nil {
		recorded, err = t.list(ctx, head)
	}
	if _, damaged := errors.AsType[*git.Error](err); damaged || errors.Is(err, os.ErrNotExist) {
		head, recorded, t.remade = "", nil, true
		if err = os.RemoveAll(filepath.Join(t.home, gitName)); err == nil {
			err = t.repository.Init()
		}
	}
	if err != nil {
		return nil, "", nil, err
	}
	if info, err := os.Lstat(t.dir); err != nil || !info.IsDir() {
		if err := t.refill(ctx, recorded); err != nil {
			return nil, "", nil, err
		}
	}
	root, err = os.OpenRoot(t.dir)
	return root, head, recorded, err
}

// refill names the directory only once it is whole.
func (t *tree) refill(ctx context.Context, recorded listing) error {
	staging := t.dir + ".new"
	if err := errors.Join(os.RemoveAll(staging), os.Mkdir(staging, 0o700)); err != nil {
		return err
	}
	if err := t.checkOut(ctx, staging, nil, recorded); err != nil {
		return err
	}
	_ = os.Rename(t.dir, conflictName(t.dir, randomTag())) // if something else has the name
	return os.Rename(staging, t.dir)
}

// takeIn commits what has changed on disk, or for Knowledge undoes it.
func (t *tree) takeIn(ctx context.Context, access api.MemoryAccess, author string) (err error) {
	if _, err := t.repository.Ref(notes.Branch); err == nil && !t.watcher.changed() {
		return nil
	}
	defer func() {
		if err != nil {
			t.watcher.dirty.Store(true)
		} else {
			t.absence.ordered = ""
		}
	}()
	root, head, recorded, err := t.open(ctx)
	if err != nil {
		return err
	}
	defer root.Close()
	found, err := t.scan(root, len(recorded))
	if err != nil {
		return err
	}
	if access != api.MemoryWrite {
		return t.revert(ctx, found)
	}
	deleted, err := t.deletions(ctx, recorded, found)
	if err != nil {
		return err
	}
	commit, fresh := changes(recorded, found, deleted)
	for path, reason := range found.strays {
		if reason != nil && t.leftOut[path] == nil {
			t.logger.Warn("a file in a Memory is left out of it", "directory", t.dir, "reason", reason)
		}
	}
	t.leftOut = found.strays
	if len(fresh)+len(commit.Delete) == 0 {
		return nil
	}
	commit.Parents, commit.Author = []string{head}, author
	commit.Write = func(put func(string, []byte)) error {
		for _, path := range fresh {
			// One that cannot be read any more has changed again, and the watcher will say so.
			if content, err := readNote(root, path); err == nil {
				put(path, content)
			}
		}
		return nil
	}
	if head, err = t.repository.Commit(ctx, commit); err != nil {
		return err
	}
	return t.repository.Move(ctx, notes.Branch, head)
}

// changes plans the commit that brings recorded in line with found, and names the files
// to read for it. Those for which there is no room become strays.
func changes(recorded listing, found survey, deleted []string) (commit notes.Commit, fresh []string) {
	var candidates []notes.Entry
	for path, note := range found.notes {
		if recorded[path] != note {
			candidates = append(candidates, note)
		}
	}
	commit.Delete = deleted
	if len(candidates) > 0 {
		slices.Sort(commit.Delete)
		var room notes.Room
		for path, note := range recorded {
			if _, deleted := slices.BinarySearch(commit.Delete, path); !deleted {
				_ = room.Admit(note) // They have fitted before.
			}
		}
		slices.SortFunc(candidates, byPath)
		for _, note := range candidates {
			growth := note
			growth.Size -= recorded[note.Path].Size
			if err := room.Admit(growth); err != nil {
				found.strays[note.Path] = err
			} else {
				fresh = append(fresh, note.Path)
			}
		}
	}
	switch {
	case len(fresh) == 1 && len(commit.Delete) == 0:
		commit.Message = "Write " + fresh[0]
	case len(fresh) == 0 && len(commit.Delete) == 1:
		commit.Message = "Delete " + commit.Delete[0]
	default:
		commit.Message = fmt.Sprintf("Change %d notes", len(fresh)+len(commit.Delete))
	}
	return commit, fresh
}

func byPath(a, b notes.Entry) int { return strings.Compare(a.Path, b.Path) }

func (l listing) sorted() []notes.Entry { return slices.SortedFunc(maps.Values(l), byPath) }

// follow merges the server's commit into the branch and the files.
func (t *tree) follow(ctx context.Context, access api.MemoryAccess, author string) error {
	ours, theirs, err := t.heads()
	if err != nil {
		return err
	}
	base, err := t.repository.Base(ctx, ours, theirs)
	if err != nil {
		return err
	}
	if access != api.MemoryWrite && base != ours {
		// The server has gone back to a backup, and this may be the last copy of what it lost.
		t.watcher.dirty.Store(true)
		if err := t.takeIn(ctx, access, author); err != nil {
			return err
		}
		ours = base
	}
	target := theirs
	switch {
	case access != api.MemoryWrite || base == ours:
	case base == theirs:
		target = ours
	default:
		if target, err = t.merge(ctx, ours, base, theirs, author); err != nil {
			return err
		}
	}
	if target != ours {
		if err := t.moveTo(ctx, ours, target); err != nil {
			return err
		}
	}
	if access == api.MemoryWrite {
		return t.adopt()
	}
	return nil
}

// moveTo changes the files before the branch. After a crash between the two, the new
// files pass for edits that agree with the server's.
func (t *tree) moveTo(ctx context.Context, ours, target string) error {
	from, err := t.list(ctx, ours)
	if err != nil {
		return err
	}
	to, err := t.list(ctx, target)
	if err != nil {
		return err
	}
	if err := t.checkOut(ctx, t.dir, from, to); err != nil {
		return err
	}
	return t.repository.Move(ctx, notes.Branch, target)
}
