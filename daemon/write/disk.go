package write

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"syscall"

	"github.com/agentteam/agentteam/daemon/folder"
)

// move renames a path from one tree to the other. It never replaces anything.
func move(from, to *tree, names []string) error {
	source, err := from.dir(parentOf(names))
	if err != nil {
		return err
	}
	destination, err := to.dir(parentOf(names))
	if err != nil {
		return err
	}
	return rename(source, destination, baseOf(names))
}

func explainMove(err error) error {
	switch {
	case folder.Is(err, syscall.EXDEV), errors.Is(err, syscall.EBUSY):
		return errOtherDisk
	case errors.Is(err, fs.ErrExist), errors.Is(err, fs.ErrNotExist):
		return errRaced
	}
	return err
}

// removeAll also removes directories that are read-only, as in Go's module cache.
func removeAll(path string) error {
	if err := os.RemoveAll(path); !errors.Is(err, fs.ErrPermission) {
		return err
	}
	_ = filepath.WalkDir(path, func(path string, entry fs.DirEntry, _ error) error {
		if entry != nil && entry.IsDir() {
			_ = os.Chmod(path, 0o700) // The second attempt says if it mattered.
		}
		return nil
	})
	return os.RemoveAll(path)
}

// copyTree copies a tree of ours to another file system, with modes, times and
// links. Each file is flushed, because the original is about to be removed.
func (s *Store) copyTree(ctx context.Context, from, to string) error {
	source, err := os.OpenRoot(from)
	if err != nil {
		return err
	}
	defer source.Close()
	if err := os.MkdirAll(to, 0o700); err != nil {
		return err
	}
	copied, err := os.OpenRoot(to)
	if err != nil {
		return err
	}
	defer copied.Close()
	flushes := new(flusher)
	var dirs []folder.Visit
	err = folder.Walk(ctx, source, func(v *folder.Visit) error {
		if v.Err == nil && v.Path != "" {
			dirs, v.Err = append(dirs, folder.Visit{Path: v.Path, Info: v.Info}), copied.Mkdir(v.Path, 0o700)
		}
		if v.Err != nil {
			return folder.ExplainAt(v.Path, v.Err)
		}
		dir, err := copied.OpenRoot(filepath.Join(".", v.Path))
		if err != nil {
			return err
		}
		defer dir.Close()
		for _, info := range v.Entries {
			if err := errors.Join(copyEntry(v.Dir, dir, info, flushes), ctx.Err()); err != nil {
				return folder.ExplainAt(filepath.ToSlash(filepath.Join(v.Path, info.Name())), err)
			}
			s.reached()
		}
		return nil
	})
	if err := errors.Join(flushes.wait(), err); err != nil {
		return err
	}
	for _, dir := range slices.Backward(dirs) {
		copyAttributes(copied, dir.Path, dir.Info)
	}
	return nil
}

// copyEntry leaves out FIFOs and sockets, which hold no data.
func copyEntry(from, to *os.Root, info fs.FileInfo, flushes *flusher) error {
	name := info.Name()
	if info.Mode()&fs.ModeSymlink != 0 {
		target, err := from.Readlink(name)
		if err != nil {
			return err
		}
		return to.Symlink(target, name)
	}
	if !info.Mode().IsRegular() {
		return nil
	}
	original, _, err := folder.OpenRegular(from, name, info)
	if err != nil {
		return err
	}
	defer original.Close()
	file, err := to.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return twice(err)
	}
	if _, err := io.Copy(file, original); err != nil {
		return errors.Join(err, file.Close())
	}
	copyAttributes(to, name, info)
	return flushes.add(file)
}

// copyAttributes does what it can: some disks have no modes.
func copyAttributes(dir *os.Root, name string, info fs.FileInfo) {
	_ = dir.Chtimes(name, info.ModTime(), info.ModTime())
	_ = dir.Chmod(name, info.Mode())
}
