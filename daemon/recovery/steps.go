package recovery

import (
	"io/fs"
	"maps"
	"slices"
)

// done records how to take back a step, if it succeeded.
func (w *swap) done(err error, undo func() error) error {
	if err == nil {
		w.undo = append(w.undo, undo)
	}
	return err
}

func (w *swap) rename(from, to string) error {
	return w.done(w.root.Rename(from, to), func() error { return w.root.Rename(to, from) })
}

func (w *swap) chmod(name string, to fs.FileMode) error {
	info, err := w.root.Lstat(name)
	if err != nil {
		return err
	}
	return w.done(w.root.Chmod(name, to), func() error { return w.root.Chmod(name, info.Mode()) })
}

// makeWritable opens a read-only directory until setPermissions.
func (w *swap) makeWritable(dir string) error {
	now := w.present.entries[dir]
	if _, opened := w.permissions[dir]; opened || !now.isDirectory() || now.permissions&0o700 == 0o700 {
		return nil
	}
	w.permissions[dir] = now.permissions
	return w.chmod(dir, now.permissions|0o700)
}

func (w *swap) setPermissions() error {
	for _, dir := range slices.Backward(slices.Sorted(maps.Keys(w.permissions))) {
		if err := w.chmod(dir, w.permissions[dir]); err != nil {
			return err
		}
	}
	return nil
}
