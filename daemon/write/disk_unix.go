//go:build linux || darwin

package write

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"golang.org/x/sys/unix"
)

func rename(from, to *os.Root, name string) error {
	source, err := from.Open(".")
	if err != nil {
		return err
	}
	defer source.Close()
	destination, err := to.Open(".")
	if err != nil {
		return err
	}
	defer destination.Close()
	fromFD, toFD := int(source.Fd()), int(destination.Fd())
	err = renameExclusive(fromFD, toFD, name)
	if !errors.Is(err, unix.EINVAL) && !errors.Is(err, unix.ENOTSUP) {
		return err
	}
	// NFS and many FUSE file systems cannot check and rename in one step.
	if _, err := to.Lstat(name); err == nil {
		return fs.ErrExist
	}
	return unix.Renameat(fromFD, name, toFD, name)
}

// canRename reports whether two directories are on one mount. Two mounts of one
// device show only to a rename, which Linux refuses before it looks for the file.
func canRename(from, to string) bool {
	var a, b unix.Stat_t
	if unix.Stat(from, &a) != nil || unix.Stat(to, &b) != nil || a.Dev != b.Dev {
		return false
	}
	nothing := ".agentteam-" + newID()
	return !errors.Is(unix.Rename(filepath.Join(from, nothing), filepath.Join(to, nothing)), unix.EXDEV)
}

func checkAccess(dir string) error { return unix.Access(dir, unix.W_OK|unix.X_OK) }
