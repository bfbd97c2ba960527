package recovery

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path"
	"slices"
	"strings"
	"syscall"

	"github.com/agentteam/agentteam/daemon/folder"
	"github.com/agentteam/agentteam/session/remote"
)

var (
	errMeddled = remote.Errorf(remote.CodeChanged, "A file changed during the restore, so nothing was restored. Try again.")
	errMounted = remote.Errorf(remote.CodeBadRequest, "A path lies on another disk that is mounted inside the folder, so nothing was restored. Name the paths that lie outside it.")
)

// swap carries out a plan.
type swap struct {
	*plan
	journal
	root *os.Root
}

func (s *Store) apply(ctx context.Context, p *plan, before Point) error {
	root, err := os.OpenRoot(s.Folder.Dir)
	if err != nil {
		return err
	}
	defer root.Close()
	if err := s.makeStage(root, before.ID); err != nil {
		return err
	}
	w := &swap{plan: p, root: root, journal: journal{Before: before.ID}}
	if err = w.prepare(ctx, s); err == nil {
		err = w.commit(ctx, s, before)
	}
	cut, failure := settle(s.dir)
	if err != nil && (failure != nil || cut.kept > 0) {
		return remote.Errorf(remote.CodeOutcomeUnknown, "The restore failed half-way and could not be wholly taken back. Restore the point %s to return to how the folder was.", before.ID)
	} else if folder.Is(err, syscall.EXDEV) {
		return errMounted
	}
	return err
}

// prepare writes each new file into the stage, and lists the steps.
func (w *swap) prepare(ctx context.Context, s *Store) error {
	paths := w.paths()
	var wanted strings.Builder
	for _, name := range paths {
		if blob := w.changes[name].blob; blob != "" {
			wanted.WriteString(blob + "\n")
		}
	}
	stream, err := s.git.Stream(ctx, strings.NewReader(wanted.String()), "cat-file", "--buffer", "--batch=%(objectsize)")
	if err != nil {
		return err
	}
	defer stream.Close()
	blobs := bufio.NewReaderSize(stream, 64<<10)
	w.Permissions = map[string]fs.FileMode{}
	for i, name := range paths {
		now, want := w.present.entries[name], w.changes[name]
		if want.blob != "" {
			if err := w.write(staged("new", i), want, blobs); err != nil {
				return errors.Join(ctx.Err(), err)
			}
		}
		w.Steps = append(w.Steps, step{
			Path: name, Old: stampAt(w.root, name), New: stampAt(w.root, staged("new", i)),
			WasDirectory: now.isDirectory(), Directory: want.isDirectory(),
		})
		if now.isDirectory() {
			w.Permissions[name] = now.permissions
		}
		if above := w.present.entries[path.Dir(name)]; above.isDirectory() && above.permissions&0o700 != 0o700 {
			w.Permissions[path.Dir(name)] = above.permissions
		}
	}
	return nil
}

func (w *swap) write(name string, want entry, blobs *bufio.Reader) error {
	var size int64
	if _, err := fmt.Fscanln(blobs, &size); err != nil {
		return fmt.Errorf("read object %s: %w", want.blob, err)
	}
	defer func() { _, _ = blobs.Discard(1) }() // A newline ends each object.
	if want.mode == modeSymlink {
		var target strings.Builder
		if _, err := io.CopyN(&target, blobs, size); err != nil {
			return err
		}
		return w.root.Symlink(target.String(), name)
	}
	file, err := w.root.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	_, err = io.CopyN(file, blobs, size)
	return errors.Join(err, file.Chmod(want.permissions), file.Close())
}

func (w *swap) commit(ctx context.Context, s *Store, before Point) error {
	// Staging took time, and only what the point before holds may be replaced.
	shot, err := s.snapshot(ctx, nil)
	if err != nil {
		return err
	}
	for _, revision := range []string{before.revision, shot.tree.String()} {
		m, err := s.manifest(ctx, revision)
		if err != nil {
			return err
		}
		if slices.ContainsFunc(w.Steps, func(at step) bool { return m.entries[at.Path] != w.present.entries[at.Path] || m.blind(at.Path) }) {
			return errMeddled
		}
	}
	if err := w.save(s.dir); err != nil {
		return err
	}
	if err := setPermissions(w.root, w.Permissions, 0o700); err != nil {
		return err
	}
	for i, at := range slices.Backward(w.Steps) {
		if err := errors.Join(ctx.Err(), w.clear(i, at)); err != nil {
			return err
		}
	}
	permissions := maps.Clone(w.Permissions)
	for i, at := range w.Steps {
		if err := errors.Join(ctx.Err(), w.place(i, at)); err != nil {
			return err
		}
		if at.Directory {
			permissions[at.Path] = w.changes[at.Path].permissions
		}
	}
	if err := setPermissions(w.root, permissions, 0); err != nil {
		return err
	}
	return os.Remove(s.dir + journalFile)
}

// clear takes away what is at a path, unless a directory stays one.
func (w *swap) clear(i int, at step) error {
	switch {
	case w.present.entries[at.Path].absent(), at.WasDirectory && at.Directory:
		return nil
	case at.WasDirectory:
		err := w.root.Remove(at.Path)
		if errors.Is(err, fs.ErrExist) { // Something has appeared in it.
			return errMeddled
		}
		return err
	}
	err := w.root.Rename(at.Path, staged("old", i))
	if errors.Is(err, fs.ErrNotExist) || err == nil && stampAt(w.root, staged("old", i)) != at.Old {
		return errMeddled
	}
	return err
}

func (w *swap) place(i int, at step) error {
	if w.changes[at.Path].absent() || at.WasDirectory && at.Directory {
		return nil
	}
	// On a disk that folds case, this also finds an ignored file under another spelling.
	if _, err := w.root.Lstat(at.Path); err == nil {
		return errMeddled
	}
	if at.Directory {
		return w.root.Mkdir(at.Path, 0o700)
	}
	return w.root.Rename(staged("new", i), at.Path)
}
