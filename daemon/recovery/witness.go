package recovery

import (
	"context"
	"errors"
	"hash/maphash"
	"io/fs"
	"os"
	"runtime"
	"sync"
	"syscall"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/agentteam/agentteam/daemon/folder"
)

// witness is what a walk saw of each directory, so that another look can tell that
// nothing has changed without running git or reading a file.
type witness struct {
	mu          sync.Mutex
	directories []sighting
	// unsure is set if something was so new that it could change and look the same.
	unsure bool

	dir string
	// repository is the git directory, in which any move of HEAD makes a lock file.
	repository sighting
}

type sighting struct {
	path string
	sum  uint64
}

var witnessSeed = maphash.MakeSeed()

// sum does not depend on the order of entries.
func sum(entries ...fs.FileInfo) (total uint64) {
	buffer := make([]byte, 0, 320)
	for _, info := range entries {
		total += maphash.Bytes(witnessSeed, append(folder.Fingerprint(buffer, info), info.Name()...))
	}
	return total
}

func (w *witness) see(path string, entries []fs.FileInfo, since time.Time) {
	seen, settled := sighting{path, sum(entries...)}, true
	for _, info := range entries {
		settled = settled && folder.SettledBy(info, since)
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	w.directories, w.unsure = append(w.directories, seen), w.unsure || !settled
}

// seeRepository is given the time from before HEAD was read.
func (w *witness) seeRepository(gitDir string, since time.Time) {
	if gitDir == "" {
		return
	}
	if info, err := os.Stat(gitDir); err == nil && folder.SettledBy(info, since) {
		w.repository = sighting{gitDir, sum(info)}
	} else {
		w.unsure = true
	}
}

var errDiffers = errors.New("the directory has changed")

// Current reports whether the folder is sure to be as it was saved. Only a point that
// [Store.Save] returned can be. It costs a look at each file's metadata.
func (p Point) Current(ctx context.Context) bool {
	w := p.witness
	if w == nil || w.unsure {
		return false
	}
	if w.repository.path != "" {
		if info, err := os.Stat(w.repository.path); err != nil || sum(info) != w.repository.sum {
			return false
		}
	}
	root, err := os.OpenRoot(w.dir)
	if err != nil {
		return false
	}
	defer root.Close()
	group, ctx := errgroup.WithContext(ctx)
	workers := min(runtime.GOMAXPROCS(0), len(w.directories))
	for first := range workers {
		group.Go(func() (err error) {
			for i := first; i < len(w.directories) && err == nil; i += workers {
				err = errors.Join(w.directories[i].check(root), ctx.Err())
			}
			return err
		})
	}
	return group.Wait() == nil
}

func (s sighting) check(root *os.Root) error {
	dir, err := root.OpenFile(s.path+".", os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return err
	}
	defer dir.Close()
	entries, err := dir.Readdir(-1)
	if err == nil && sum(entries...) != s.sum {
		return errDiffers
	}
	return err
}
