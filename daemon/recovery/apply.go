package recovery

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/agentteam/agentteam/api/endpoint"
	"github.com/agentteam/agentteam/session/remote"
)

// stage is a private directory in the folder. New files are written there first
// and old ones are moved there, so the change itself is renames, which need no
// space and can be taken back.
const stage = ".agentteam-restore"

var errMeddled = remote.Errorf(remote.CodeChanged, "A file changed during the restore, so nothing was restored. Try again.")

// swap carries out a plan, and remembers how to take each step back.
type swap struct {
	*plan
	root  *os.Root
	paths []string
	undo  []func() error
	// permissions are set last: a directory may have to be writable until then.
	permissions map[string]fs.FileMode
}

func staged(side string, i int) string { return stage + "/" + side + strconv.Itoa(i) }

func (s *Store) apply(ctx context.Context, p *plan, before Point) error {
	root, err := os.OpenRoot(s.Folder.Dir)
	if err != nil {
		return err
	}
	defer root.Close()
	// What a crash left there is in the point before that restore.
	if _, err := root.Lstat(stage + "/" + endpoint.PrivateMarker); err == nil {
		_ = root.RemoveAll(stage)
	}
	if err := root.Mkdir(stage, 0o700); errors.Is(err, fs.ErrExist) {
		return remote.Errorf(endpoint.CodeExists, "A restore needs the name %s at the top of the folder. Rename or delete what has it.", stage)
	} else if err != nil {
		return err
	}
	defer func() { _ = root.RemoveAll(stage) }()
	w := &swap{plan: p, root: root, paths: p.paths(), permissions: map[string]fs.FileMode{}}
	if err := w.prepare(ctx, s); err != nil {
		return err
	}
	if err = w.commit(ctx, s, before); err == nil {
		return nil
	}
	for _, undo := range slices.Backward(w.undo) {
		if undo() != nil {
			return remote.Errorf(remote.CodeOutcomeUnknown, "The restore failed half-way and could not be taken back. Restore the point %s to return to how the folder was.", before.ID)
		}
	}
	return err
}

// prepare writes each new file into the stage.
func (w *swap) prepare(ctx context.Context, s *Store) error {
	if err := errors.Join(w.root.WriteFile(stage+"/"+endpoint.PrivateMarker, nil, 0o600), w.root.WriteFile(stage+"/.gitignore", []byte("*\n"), 0o600)); err != nil {
		return err
	}
	var wanted strings.Builder
	for _, name := range w.paths {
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
	for i, name := range w.paths {
		if want := w.changes[name]; want.blob != "" {
			if err := w.write(staged("new", i), want, blobs); err != nil {
				return errors.Join(ctx.Err(), err)
			}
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
		if slices.ContainsFunc(w.paths, func(name string) bool { return m.entries[name] != w.present.entries[name] || m.blind(name) }) {
			return errMeddled
		}
	}
	for i, name := range slices.Backward(w.paths) {
		if err := errors.Join(ctx.Err(), w.clear(i, name)); err != nil {
			return err
		}
	}
	for i, name := range w.paths {
		if err := errors.Join(ctx.Err(), w.place(i, name)); err != nil {
			return err
		}
	}
	return w.setPermissions()
}

// clear takes away what is at a path, unless a directory stays one.
func (w *swap) clear(i int, name string) error {
	now := w.present.entries[name]
	if err := w.makeWritable(path.Dir(name)); err != nil || now.absent() || now.isDirectory() && w.changes[name].isDirectory() {
		return err
	}
	if !now.isDirectory() {
		return w.rename(name, staged("old", i))
	}
	delete(w.permissions, name)
	// Remove refuses a directory in which something has appeared.
	return w.done(w.root.Remove(name), func() error {
		return errors.Join(w.root.Mkdir(name, 0o700), w.root.Chmod(name, now.permissions|0o700))
	})
}

func (w *swap) place(i int, name string) error {
	want := w.changes[name]
	if want.isDirectory() {
		w.permissions[name] = want.permissions
	}
	if want.absent() || want.isDirectory() && w.present.entries[name].isDirectory() {
		return nil
	}
	// On a disk that folds case, this finds an ignored file under another spelling.
	if _, err := w.root.Lstat(name); err == nil {
		return errMeddled
	}
	if want.isDirectory() {
		return w.done(w.root.Mkdir(name, 0o700), func() error { return w.root.Remove(name) })
	}
	return w.rename(staged("new", i), name)
}
