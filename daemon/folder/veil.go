package folder

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/agentteam/agentteam/internal/git"
)

// veil decides what a guest is kept from, for one request. Nothing else does.
//
// It judges names, and a disk may take many spellings for one file: other letter case,
// other Unicode forms, a short name, a trailing dot. Rather than know them all, it covers
// whatever exists under a spelling that its directory does not list.
type veil struct {
	ctx context.Context
	dir string

	mu sync.Mutex
	// trail is the way to the directory that was last asked about, from the top.
	trail []*level
}

// level is a directory as the veil has found it.
type level struct {
	name, path string
	// covered is set if all in it is.
	covered bool
	// names is empty if there is no such directory.
	names map[string]bool
	// tree and ignores are set where git's rules begin: at the top, and in each repository.
	tree    *git.Worktree
	ignores *git.IgnoreChecker
}

// covers fails rather than guess.
func (v *veil) covers(paths []string, toChange bool) (map[string]bool, error) {
	v.mu.Lock()
	defer v.mu.Unlock()
	root, err := os.OpenRoot(v.dir)
	if err != nil {
		return nil, errUnavailable
	}
	defer root.Close()
	parentOf := func(p string) string { return path.Dir(strings.TrimSuffix(p, "/")) }
	covered := map[string]bool{}
	for len(paths) > 0 {
		dir, count := parentOf(paths[0]), 1
		for count < len(paths) && parentOf(paths[count]) == dir {
			count++
		}
		if err := v.moveTo(root, split(dir)); err != nil {
			return nil, err
		}
		if err := v.judge(root, paths[:count], toChange, covered); err != nil {
			return nil, err
		}
		paths = paths[count:]
	}
	return covered, nil
}

// judge takes paths in the last directory of the trail.
func (v *veil) judge(root *os.Root, paths []string, toChange bool, covered map[string]bool) error {
	here := v.trail[len(v.trail)-1]
	var open []string
	for _, p := range paths {
		switch name := path.Base(p); {
		case p == "":
		case v.coversName(root, here, name), toChange && v.trail[0].tree.MayDecideIgnores(path.Join(here.path, PlainName(name))):
			covered[p] = true
		default:
			open = append(open, p)
		}
	}
	for _, above := range v.trail {
		if above.ignores == nil || len(open) == 0 {
			continue
		}
		asked := make([]string, len(open))
		for i, p := range open {
			if here.names[path.Base(p)] {
				p = strings.TrimSuffix(p, "/") // Git sees for itself what it is.
			}
			asked[i] = strings.TrimPrefix(p, above.path+"/")
		}
		ignored, err := above.ignores.Ignored(asked)
		if err != nil {
			return err
		}
		for i, is := range ignored {
			if is {
				covered[open[i]] = true
			}
		}
	}
	return nil
}

// coversName is all but what ignore rules say.
func (v *veil) coversName(root *os.Root, in *level, name string) bool {
	if in.covered || isSecret(name) {
		return true
	}
	p := path.Join(in.path, name)
	if in.names[name] {
		return p == v.trail[0].tree.GitDirPath() // A repository can be kept under any name.
	}
	if in.names == nil {
		return false
	}
	_, err := root.Lstat(p)
	return !errors.Is(err, fs.ErrNotExist)
}

func (v *veil) moveTo(root *os.Root, names []string) error {
	if len(v.trail) == 0 {
		top := &level{}
		if err := v.read(root, top); err != nil {
			return err
		}
		v.trail = append(v.trail, top)
	}
	depth := 0
	for depth < min(len(names), len(v.trail)-1) && v.trail[depth+1].name == names[depth] {
		depth++
	}
	for _, left := range v.trail[depth+1:] {
		if left.ignores != nil {
			left.ignores.Close()
		}
	}
	v.trail = v.trail[:depth+1]
	for _, name := range names[depth:] {
		parent := v.trail[len(v.trail)-1]
		next := &level{name: name, path: path.Join(parent.path, name), covered: v.coversName(root, parent, name)}
		if !next.covered && parent.names[name] {
			// Beyond a link a path has another name, by which it has to be asked about.
			info, err := root.Lstat(next.path)
			next.covered = err != nil || info.Mode()&fs.ModeSymlink != 0 || info.IsDir() && v.read(root, next) != nil
		}
		v.trail = append(v.trail, next)
	}
	return nil
}

func (v *veil) read(root *os.Root, l *level) error {
	dir, err := root.Open(path.Join(".", l.path) + onlyDirectory)
	if err != nil {
		return err
	}
	defer dir.Close()
	names, err := dir.Readdirnames(0)
	if err != nil {
		return err
	}
	l.names = make(map[string]bool, len(names))
	for _, name := range names {
		l.names[name] = true
	}
	if l.path != "" && !slices.Contains(names, ".git") {
		return nil
	}
	if l.tree, err = git.Open(v.ctx, filepath.Join(v.dir, l.path)); err == nil {
		l.ignores, err = l.tree.CheckIgnores(v.ctx)
	}
	return err
}
