package memory

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/agentteam/agentteam/internal/notes"
)

// Notices tell an agent's owner of the files that it has written and may not push.
func (k *Keeper) Notices(server, agent string) (notices []string) {
	dir := filepath.Join(k.dir, digest(server))
	clones, _ := os.ReadDir(dir)
	for _, clone := range clones {
		if !strings.HasSuffix(clone.Name(), digest(agent)) {
			continue
		}
		unsent := filepath.Join(dir, clone.Name(), unsentName)
		if files, _ := filesIn(unsent); len(files) > 0 {
			notices = append(notices, fmt.Sprintf("The agent may not write a Memory in which it has changed files (%d, such as %s). They are only in %s on its machine. Bind the Memory for writing to send them, or delete that directory.", len(files), files[0], unsent))
		}
	}
	return notices
}

func filesIn(dir string) (files []string, err error) {
	err = filepath.WalkDir(dir, func(full string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() && full != dir {
			files = append(files, filepath.ToSlash(full[len(dir)+1:]))
		}
		return err
	})
	return files, err
}

// setAside moves whatever the server lacks out of the notes, and returns what is left.
// It also gives the last commit of the branch that the server has. With lost it has none.
func (t *tree) setAside(ctx context.Context, found survey, lost bool) (left listing, base string, sent listing, err error) {
	ours, theirs, err := t.heads()
	if err != nil {
		return nil, "", nil, err
	}
	if lost {
		theirs = ""
	}
	if base, err = t.repository.Base(ctx, ours, theirs); err == nil {
		sent, err = t.list(ctx, base)
	}
	newest := sent
	if err == nil && base != theirs {
		newest, err = t.list(ctx, theirs)
	}
	if err != nil {
		return nil, "", nil, err
	}
	left, unsent := listing{}, slices.Collect(maps.Keys(found.strays))
	for path, note := range found.notes {
		if sent[path] == note || newest[path] == note {
			left[path] = note
		} else {
			unsent = append(unsent, path)
		}
	}
	if len(unsent) > 0 {
		to := filepath.Join(t.home, unsentName)
		t.logger.Warn("a Memory's clone has files that the server may lack; they are kept, and go in when its agent may write to it", "directory", to, "files", len(unsent))
		err = move(t.dir, to, unsent)
	}
	return left, base, sent, err
}

// revert makes a clone that may only be read equal to what the server gave it.
func (t *tree) revert(ctx context.Context, found survey) error {
	// A file manager leaves these behind by looking.
	maps.DeleteFunc(found.strays, func(_ string, reason error) bool { return reason == nil })
	left, base, sent, err := t.setAside(ctx, found, false)
	if err == nil {
		err = t.checkOut(ctx, t.dir, left, sent)
	}
	if ours, _ := t.repository.Ref(notes.Branch); err != nil || ours == base {
		return err
	}
	return t.repository.Move(ctx, notes.Branch, base)
}

// adopt takes back what was set aside.
func (t *tree) adopt() error {
	from := filepath.Join(t.home, unsentName)
	files, err := filesIn(from)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	defer t.watcher.stir()
	if err := move(from, t.dir, files); err != nil {
		return err
	}
	return os.RemoveAll(from)
}

// move takes files from one directory to another. One whose path is taken gets a conflict's name.
func move(from, to string, files []string) error {
	if err := os.MkdirAll(to, 0o700); err != nil {
		return err
	}
	root, err := os.OpenRoot(to)
	if err != nil {
		return err
	}
	defer root.Close()
	for _, file := range files {
		target := file
		if _, err := root.Lstat(file); err == nil {
			target = conflictName(file, randomTag())
		}
		if err := makeRoom(root, target); err != nil {
			return err
		}
		if err := os.Rename(filepath.Join(from, file), filepath.Join(to, target)); err != nil {
			return err
		}
	}
	return nil
}

// retire deletes a clone whose binding has ended, but for the files that the server lacks.
func retire(ctx context.Context, home string, logger *slog.Logger) {
	if err := newTree(home, logger).clear(ctx); err != nil && ctx.Err() == nil {
		logger.Warn("cannot delete the clone of an unbound Memory; the next start tries again", "directory", home, "error", err)
	}
}

func (t *tree) clear(ctx context.Context) error {
	trash := filepath.Join(t.home, "trash")
	if _, err := os.Lstat(t.dir); err == nil {
		root, _, _, err := t.open(ctx)
		if err != nil {
			return err
		}
		found, err := t.scan(root, 0)
		if root.Close(); err == nil {
			_, _, _, err = t.setAside(ctx, found, t.inDoubt())
		}
		// A rename comes first, since half a directory would pass for deleted notes.
		if err = cmp.Or(err, os.RemoveAll(trash)); err == nil {
			err = os.Rename(t.dir, trash)
		}
		if err != nil {
			return err
		}
	}
	var err error
	for _, name := range []string{gitName, doubtName, indexName, indexName + "-journal", filepath.Base(trash)} {
		err = errors.Join(err, os.RemoveAll(filepath.Join(t.home, name)))
	}
	_ = os.Remove(t.home) // unless something was set aside
	return err
}
