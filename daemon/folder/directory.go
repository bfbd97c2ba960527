package folder

import (
	"io/fs"
	"os"
	"runtime"
	"sync/atomic"
	"time"
)

// A directory stays open for holdFor after it was checked, so that a burst of
// requests pays one stat for each directory on its paths. Any longer, and the
// daemon would keep people from ejecting a disk. On Windows none stays open, since
// nobody could move the folder, or a directory above an open one.
const (
	holdFor = time.Second
	maxHeld = 64
)

// onlyDirectory ends a name that must be a directory. Without it, os.OpenRoot
// would block on a FIFO that took the directory's place.
const onlyDirectory = string(os.PathSeparator) + "."

// directory is an open directory that is known not to be private.
type directory struct {
	root  *os.Root
	path  string
	info  fs.FileInfo
	users atomic.Int32
}

func (d *directory) release() {
	if d.users.Add(-1) == 0 {
		d.root.Close()
	}
}

// enter returns the directory at path, of which info is a fresh stat. The caller
// releases it.
func (f *Folder) enter(path string, info fs.FileInfo, open func() (*os.Root, error)) (*directory, error) {
	f.mu.Lock()
	if d := f.held[path]; d != nil && unchanged(d.info, info) {
		d.users.Add(1)
		f.mu.Unlock()
		return d, nil
	}
	f.mu.Unlock()

	// A marker that is added later shows in the directory's times, if they are
	// old enough to differ from the time of that change.
	holdable := runtime.GOOS != "windows" && untilSettled(info) == 0
	root, err := open()
	if err != nil {
		return nil, err
	}
	if err := admit(root, info); err != nil {
		root.Close()
		return nil, err
	}
	d := &directory{root: root, path: path, info: info}
	d.users.Store(1)
	if holdable {
		f.hold(d)
	}
	return d, nil
}

// admit checks that root is the directory that was looked at, and not one that a
// symbolic link has led to since, and that it may be served.
func admit(root *os.Root, looked fs.FileInfo) error {
	opened, err := root.Stat(".")
	if err != nil {
		return err
	}
	if !os.SameFile(looked, opened) {
		return errChanged
	}
	return refusePrivate(root, ".")
}

func (f *Folder) hold(d *directory) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.held[d.path] != nil || len(f.held) >= maxHeld {
		return
	}
	d.users.Add(1)
	f.held[d.path] = d
	time.AfterFunc(holdFor, func() {
		f.mu.Lock()
		delete(f.held, d.path)
		f.mu.Unlock()
		d.release()
	})
}
