package recovery

import (
	"cmp"
	"context"
	"io/fs"
	"os"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/agentteam/agentteam/api/endpoint"
	"github.com/agentteam/agentteam/internal/git"
	"github.com/agentteam/agentteam/session/remote"
)

var errGitDirectory = remote.Errorf(remote.CodeBadRequest, "The folder is a git directory, which no recovery point holds. Share a checkout of it.")

// node is a file or a directory that a walk met.
type node struct {
	// prefix is the way to its directory: empty, or ending in a slash.
	prefix string
	// order is the name as git sorts it: a directory's ends in a slash.
	order string
	// mode is git's. It stays empty for what is left out.
	mode     string
	id       objectID
	children []*node
	// key is set for a file that cannot change without a new [fileKey].
	key uint64
	// info is kept only while the node waits for the ignore rules.
	info fs.FileInfo
}

func (n *node) name() string { return strings.TrimSuffix(n.order, "/") }
func (n *node) path() string { return n.prefix + n.name() }

// walk reads a folder, and stores the files that the cache does not know.
type walk struct {
	root     *os.Root
	worktree *git.Worktree
	cache    *cache
	pack     *pack
	began    time.Time
	witness  *witness
	// gitDir is the way to the folder's own git directory.
	gitDir string
	// tracked has the sorted names of the index's files, for each directory that has
	// any below it. No ignore rule applies to those.
	tracked map[string][]string

	files, skipped atomic.Int64

	mu    sync.Mutex
	notes []string
	// untracked wait until git is asked, once for each depth, which are ignored.
	// Its own search for them would read every directory a second time.
	untracked []*node
}

func (w *walk) run(ctx context.Context) (*node, error) {
	top := &node{}
	for next := []*node{top}; len(next) > 0; {
		group, groupCtx := errgroup.WithContext(ctx)
		group.SetLimit(2 * runtime.GOMAXPROCS(0))
		for _, n := range next {
			group.Go(func() error {
				if n.info == nil || n.info.IsDir() {
					return w.descend(groupCtx, group, n)
				}
				return cmp.Or(groupCtx.Err(), w.excuse(n, w.readFile(n, n.info, w.cache.in(n.prefix))))
			})
			if groupCtx.Err() != nil {
				break
			}
		}
		if err := cmp.Or(group.Wait(), ctx.Err()); err != nil {
			return nil, err
		}
		var err error
		if next, err = w.unignored(ctx); err != nil {
			return nil, err
		}
	}
	return top, nil
}

func (w *walk) postpone(n *node, info fs.FileInfo) {
	w.mu.Lock()
	defer w.mu.Unlock()
	n.info, w.untracked = info, append(w.untracked, n)
}

func (w *walk) descend(ctx context.Context, group *errgroup.Group, dir *node) error {
	if err := w.readDirectory(ctx, dir); err != nil {
		if dir.order == "" {
			return err
		}
		return w.excuse(dir, err)
	}
	for _, child := range dir.children {
		if child.info != nil || !strings.HasSuffix(child.order, "/") {
			continue
		}
		visit := func() error { return w.descend(ctx, group, child) }
		if !group.TryGo(visit) {
			if err := visit(); err != nil {
				return err
			}
		}
	}
	return nil
}

func (w *walk) readDirectory(ctx context.Context, dir *node) error {
	prefix, path := dir.prefix+dir.order, dir.path()
	handle, err := w.root.OpenFile(cmp.Or(path, "."), os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return err
	}
	defer handle.Close()
	own, err := handle.Stat()
	if err != nil {
		return err
	}
	infos, err := handle.Readdir(-1)
	if err != nil {
		return err
	}
	w.witness.see(prefix, infos, w.began)
	has := func(name string) bool {
		return slices.ContainsFunc(infos, func(info fs.FileInfo) bool { return info.Name() == name })
	}
	tracked, known := w.tracked[prefix], w.cache.in(prefix)
	// A git directory can have any name. One that is itself tracked is a test's data.
	gitDir := path == w.gitDir || has("HEAD") && has("objects") && has("refs") && !slices.Contains(tracked, "HEAD")
	switch {
	case path == "" && gitDir:
		return errGitDirectory
	case path == "":
	case gitDir || has(".git") || has(endpoint.PrivateMarker):
		w.note(leftOut, path)
		return nil
	default:
		w.notePermissions(dir, modeDirectory, own)
	}
	nodes := make([]node, len(infos))
	dir.mode, dir.children = modeDirectory, make([]*node, 0, len(infos))
	for i, info := range infos {
		child := &nodes[i]
		child.prefix, child.order = prefix, info.Name()
		_, isTracked := slices.BinarySearch(tracked, info.Name())
		if info.IsDir() {
			child.order += "/"
			_, isTracked = w.tracked[prefix+child.order]
		}
		switch {
		case ctx.Err() != nil:
			return ctx.Err()
		case info.Name() == ".gitignore" && info.Mode()&fs.ModeNamedPipe != 0:
			return remote.Errorf(remote.CodeBadRequest, "%.200q is a FIFO, on which git would wait for ever. Remove it.", child.path())
		case strings.EqualFold(info.Name(), ".git"), info.Mode().Type()&^(fs.ModeSymlink|fs.ModeDir) != 0:
			w.note(leftOut, child.path())
			continue
		case !isTracked:
			w.postpone(child, info)
		case !info.IsDir():
			if err := w.excuse(child, w.readFile(child, info, known)); err != nil {
				return err
			}
		}
		dir.children = append(dir.children, child)
	}
	slices.SortFunc(dir.children, func(a, b *node) int { return strings.Compare(a.order, b.order) })
	return nil
}
