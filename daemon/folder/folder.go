// Package folder serves the directories that a machine's owner has shared, and
// nothing else on the machine.
//
// Everything starts from [Folder.Resolve], which turns a path that came over a
// link into a [Place]: an open directory and one name in it. It promises that the
// place is inside the folder, however many symbolic links led there, and that no
// directory on the way is private (see [Hide]). [Explain] turns what goes wrong
// afterwards into errors that name no local path. A [Set] holds the folders of
// one server and answers its endpoints. [Folder.ForGuest] is the same folder with less
// in it.
package folder

import (
	"os"
	"sync"
	"sync/atomic"
)

// Share says which directory is served under which name.
type Share struct {
	Name string
	// Dir is absolute. It is looked up for each request, so it may come and go.
	Dir      string
	Writable bool
	// Nonce tells this share from an earlier one of the same directory.
	Nonce string
	// Own marks a folder that was made for an agent. Its work there began with nothing
	// or, in a worktree, at the commit Base.
	Own  bool
	Base string
	// Expires is when an own folder that has been deleted goes for good, in milliseconds
	// of Unix time. Until then only a scan lists it.
	Expires int64
}

// Folder is a share that is being served. It needs no closing: it holds
// directories open only for a moment after a request.
type Folder struct {
	Share
	*served
	// veil is nil in the owner's view.
	veil *veil
}

// served is what all views of a folder have in common.
type served struct {

	// withdrawn stops the reads that are under way when sharing ends.
	withdrawn atomic.Bool

	mu   sync.Mutex
	held map[string]*directory // by path in the folder
	// pins is the versions of busy files that were read last, oldest first.
	pins []pinned
}

// New starts to serve a share. Its directory need not exist yet.
func New(share Share) *Folder {
	return &Folder{Share: share, served: &served{held: map[string]*directory{}}}
}

// Available reports whether the folder's directory can be served now.
func (f *Folder) Available() bool {
	top, err := f.top()
	if err == nil {
		top.release()
	}
	return err == nil
}

// top opens the directory that is at Dir now, which need not be the one that
// was there for the last request.
func (f *Folder) top() (*directory, error) {
	info, err := os.Stat(f.Dir)
	if err != nil || !info.IsDir() {
		return nil, errUnavailable
	}
	return f.enter("", info, func() (*os.Root, error) {
		if IsPrivate(f.Dir) {
			return nil, errUnavailable
		}
		return os.OpenRoot(f.Dir + onlyDirectory)
	})
}
