package recovery

import (
	"context"
	"errors"
	"fmt"
	"io"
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
	"github.com/agentteam/agentteam/daemon/folder"
	"github.com/agentteam/agentteam/daemon/git"
)

// node is a file or a directory that a walk met.
type node struct {
	path string
	// order is the name as git sorts it: a directory's ends in a slash.
	order string
	// mode is git's. It stays empty for what is left out.
	mode     string
	id       objectID
	children []*node
}

// walk reads a folder, and stores the files that the cache does not know.
type walk struct {
	root     *os.Root
	worktree *git.Worktree
	cache    *cache
	pack     *pack
	began    time.Time
	// listed has git's files, and the directories above them with a slash at the end.
	listed map[string]struct{}

	files, skipped atomic.Int64

	mu    sync.Mutex
	notes []string
	// unlisted are directories with no file for git: empty ones, or ignored ones.
	unlisted []*node
}

func (w *walk) run(ctx context.Context, files []string) (*node, error) {
	w.listed = make(map[string]struct{}, len(files)+len(files)/8)
	for _, file := range files {
		for known := false; file != "" && !known; {
			_, known = w.listed[file]
			w.listed[file] = struct{}{}
			file = file[:strings.LastIndexByte(file[:len(file)-1], '/')+1]
		}
	}
	top := &node{}
	for next := []*node{top}; len(next) > 0; {
		group, groupCtx := errgroup.WithContext(ctx)
		group.SetLimit(2 * runtime.GOMAXPROCS(0))
		for _, dir := range next {
			group.Go(func() error { return w.descend(groupCtx, group, dir) })
		}
		if err := group.Wait(); err != nil {
			return nil, err
		}
		var err error
		if next, err = w.unignored(ctx); err != nil {
			return nil, err
		}
	}
	return top, nil
}

// unignored empties w.unlisted, and returns those of it that are to be saved.
func (w *walk) unignored(ctx context.Context) (dirs []*node, err error) {
	var paths []string
	for _, dir := range w.unlisted {
		paths = append(paths, dir.path)
	}
	ignored, err := w.worktree.Ignored(ctx, paths)
	for _, dir := range w.unlisted {
		if ignored[dir.path] {
			w.note(leftOut, dir.path)
		} else {
			dirs = append(dirs, dir)
		}
	}
	w.unlisted = nil
	return dirs, err
}

func (w *walk) descend(ctx context.Context, group *errgroup.Group, dir *node) error {
	if err := w.readDirectory(ctx, dir); err != nil {
		if dir.path == "" {
			return err
		}
		return w.excuse(dir, err)
	}
	for _, child := range dir.children {
		if !strings.HasSuffix(child.order, "/") {
			continue
		}
		visit := func() error { return w.descend(ctx, group, child) }
		if _, listed := w.listed[child.path+"/"]; !listed {
			w.mu.Lock()
			w.unlisted = append(w.unlisted, child)
			w.mu.Unlock()
		} else if !group.TryGo(visit) {
			if err := visit(); err != nil {
				return err
			}
		}
	}
	return nil
}

func (w *walk) readDirectory(ctx context.Context, dir *node) error {
	prefix := strings.TrimPrefix(dir.path+"/", "/")
	handle, err := w.root.Open(prefix + ".")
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
	if dir.path != "" {
		if slices.ContainsFunc(infos, func(info fs.FileInfo) bool { return info.Name() == ".git" || info.Name() == endpoint.PrivateMarker }) {
			w.note(leftOut, dir.path)
			return nil
		}
		w.notePermissions(dir.path, modeDirectory, own)
	}
	nodes := make([]node, len(infos))
	dir.mode, dir.children = modeDirectory, make([]*node, 0, len(infos))
	for i, info := range infos {
		child := &nodes[i]
		child.path, child.order = prefix+info.Name(), info.Name()
		_, listed := w.listed[child.path]
		switch {
		case ctx.Err() != nil:
			return ctx.Err()
		case strings.EqualFold(info.Name(), ".git"), !info.IsDir() && (!listed || info.Mode().Type()&^fs.ModeSymlink != 0):
			w.note(leftOut, child.path)
			continue
		case info.IsDir():
			child.order += "/"
		default:
			if err := w.excuse(child, w.readFile(child, info)); err != nil {
				return err
			}
		}
		dir.children = append(dir.children, child)
	}
	slices.SortFunc(dir.children, func(a, b *node) int { return strings.Compare(a.order, b.order) })
	return nil
}

var errTooLarge = errors.New("the file is too large to save")

// excuse leaves out what cannot be read, so that one such file does not cost the point.
func (w *walk) excuse(n *node, err error) error {
	switch {
	case errors.Is(err, fs.ErrNotExist), errors.Is(err, syscall.ENOTDIR):
	case errors.Is(err, fs.ErrPermission), errors.Is(err, errTooLarge):
		w.skipped.Add(1)
		w.note(leftOut, n.path)
	default:
		return err
	}
	return nil
}

func (w *walk) readFile(file *node, info fs.FileInfo) (err error) {
	if info.Size() > maxFileSize {
		return errTooLarge
	}
	key, known := fileKey(file.path, info), false
	if file.id, known = w.cache.old[key]; !known {
		if file.id, err = w.storeContent(file.path, info); err != nil {
			return err
		}
	}
	if known || folder.SettledBy(info, w.began) {
		w.cache.remember(key, file.id)
	}
	w.files.Add(1)
	switch {
	case info.Mode()&fs.ModeSymlink != 0:
		file.mode = modeSymlink
		return nil
	case info.Mode()&0o100 != 0:
		file.mode = modeExecutable
	default:
		file.mode = modeFile
	}
	w.notePermissions(file.path, file.mode, info)
	return nil
}

func (w *walk) storeContent(path string, listed fs.FileInfo) (objectID, error) {
	if listed.Mode()&fs.ModeSymlink != 0 {
		target, err := w.root.Readlink(path)
		if err != nil {
			return objectID{}, err
		}
		return w.pack.addBytes(kindBlob, []byte(target))
	}
	file, err := w.root.OpenFile(path, os.O_RDONLY|syscall.O_NONBLOCK, 0) // It may be a FIFO by now.
	if err != nil {
		return objectID{}, err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil || !os.SameFile(info, listed) {
		return objectID{}, errors.Join(err, errUnsteady)
	}
	if info.Size() > 1<<20 {
		return w.pack.add(kindBlob, file, info.Size())
	}
	// Read once, a small file can be rewritten all the time and still be saved.
	content := make([]byte, info.Size())
	n, err := file.ReadAt(content, 0)
	if err != nil && err != io.EOF {
		return objectID{}, err
	}
	return w.pack.addBytes(kindBlob, content[:n])
}

func (w *walk) notePermissions(path, mode string, info fs.FileInfo) {
	if bits := info.Mode() & permissionBits; bits != usualPermissions(mode) {
		w.note(fmt.Sprintf("%o", uint32(bits)), path)
	}
}

func (w *walk) note(what, path string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.notes = append(w.notes, what+" "+path+"\x00")
}
