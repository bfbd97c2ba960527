package write

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"
	"github.com/shirou/gopsutil/v4/disk"

	"github.com/agentteam/agentteam/api/endpoint"
	"github.com/agentteam/agentteam/daemon/folder"
	"github.com/agentteam/agentteam/session/remote"
)

// splitTarget is [folder.SplitPath] for a path that a caller wants changed.
func splitTarget(f *folder.Folder, path string) ([]string, error) {
	names, err := folder.SplitPath(path)
	for _, name := range names {
		switch folder.PlainName(name) {
		case ".git", "git~1":
			return nil, errGit
		case endpoint.PrivateMarker:
			return nil, errMarker
		}
	}
	if err == nil && f.Guest() {
		err = f.CheckChange(join(names))
	}
	return names, err
}

// tree reaches the paths below one directory without following a link. It keeps
// the way to the last one open, so paths that come in order cost little.
type tree struct {
	names []string
	dirs  []*os.Root // the top, and then one for each of names
}

func openTree(dir string) (*tree, error) {
	top, err := os.OpenRoot(dir)
	return &tree{dirs: []*os.Root{top}}, err
}

func openFolder(f *folder.Folder) (*tree, error) {
	place, err := f.Resolve("")
	if err != nil {
		return nil, err
	}
	defer place.Close()
	top, err := place.Dir.OpenRoot(".")
	return &tree{dirs: []*os.Root{top}}, err
}

func (t *tree) backTo(depth int) {
	for _, dir := range t.dirs[depth+1:] {
		dir.Close()
	}
	t.names, t.dirs = t.names[:depth], t.dirs[:depth+1]
}

func (t *tree) close() {
	t.backTo(0)
	t.dirs[0].Close()
}

// dir returns a directory, which is open until the next call. If part of the way
// is missing, the tree stays at the deepest directory that is there.
func (t *tree) dir(names []string) (*os.Root, error) {
	t.backTo(sharedDepth(t.names, names))
	for _, name := range names[len(t.names):] {
		parent := t.dirs[len(t.names)]
		info, err := parent.Lstat(name)
		if err == nil {
			err = mustBeDirectory(info)
		}
		if err != nil {
			return nil, err
		}
		next, err := folder.Enter(parent, name, info)
		if errors.Is(err, folder.ErrPrivate) {
			return nil, errPrivate
		} else if err != nil {
			return nil, err
		}
		t.names, t.dirs = append(t.names, name), append(t.dirs, next)
	}
	return t.dirs[len(t.names)], nil
}

func sharedDepth(a, b []string) (depth int) {
	for depth < min(len(a), len(b)) && a[depth] == b[depth] {
		depth++
	}
	return depth
}

func parentOf(names []string) []string { return names[:len(names)-1] }
func baseOf(names []string) string     { return names[len(names)-1] }
func join(names []string) string       { return strings.Join(names, "/") }

// look describes what is at a path, and gives nil if nothing is.
func (t *tree) look(names []string) (info fs.FileInfo, err error) {
	if len(names) == 0 {
		return t.dirs[0].Stat(".")
	}
	dir, err := t.dir(parentOf(names))
	if err == nil {
		info, err = dir.Lstat(baseOf(names))
	}
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	return info, err
}

// nearest returns the full name of the deepest directory on a path that exists.
func (t *tree) nearest(f *folder.Folder, names []string) (string, error) {
	if _, err := t.dir(names); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return "", err
	}
	return filepath.Join(slices.Concat([]string{f.Dir}, t.names)...), nil
}

func mustBeDirectory(there fs.FileInfo) error {
	switch {
	case there.IsDir():
		return nil
	case there.Mode()&fs.ModeSymlink != 0:
		return errLink
	}
	return errNotDir
}

// mayReplace says whether something of a mode can take the place of what is there.
// Two directories are merged, so for those nothing is replaced.
func mayReplace(mode fs.FileMode, there fs.FileInfo) error {
	switch {
	case mode.IsDir():
		return mustBeDirectory(there)
	case there.Mode().IsRegular(), there.Mode().Type() == mode.Type():
		return nil
	case there.Mode()&fs.ModeSymlink != 0:
		return errLink
	}
	return errNotFile
}

// checkRoom returns the free space at dir, and an error if size does not fit. A
// disk that does not say how large it is gets the benefit of the doubt.
func checkRoom(dir string, size int64) (free int64, err error) {
	usage, err := disk.Usage(dir)
	if err != nil {
		return 0, err
	}
	if usage.Total > 0 && uint64(size) > usage.Free {
		err = remote.Errorf(endpoint.CodeDiskFull, "The machine's disk has room for %s, and this needs %s. Free some space on it, and try again.",
			humanize.IBytes(usage.Free), humanize.IBytes(uint64(size)))
	}
	return int64(usage.Free), err
}

// Validate says whether size bytes could be written at a path, as a file or into
// the directory that is there. It changes nothing.
func Validate(f *folder.Folder, path string, size int64) (out endpoint.TargetOutput, err error) {
	if size < 0 {
		return out, remote.Errorf(remote.CodeBadRequest, "The size cannot be negative.")
	}
	err = folder.Explain(examine(f, path, size, &out))
	if refusal, ok := errors.AsType[*remote.Error](err); ok {
		out.Refusal, err = refusal, nil
	}
	return out, err
}

func examine(f *folder.Folder, path string, size int64, out *endpoint.TargetOutput) error {
	if err := f.CheckWritable(); err != nil {
		return err
	}
	names, err := splitTarget(f, path)
	if err != nil {
		return err
	}
	target, err := openFolder(f)
	if err != nil {
		return err
	}
	defer target.close()
	there, err := target.look(names)
	if err != nil {
		return err
	}
	dir := names
	if there != nil && !there.IsDir() {
		dir = parentOf(names)
	}
	near, err := target.nearest(f, dir)
	if err != nil {
		return err
	}
	if there != nil {
		out.Existing = &endpoint.Entry{Kind: folder.KindOf(there.Mode()), Modified: there.ModTime().UnixMilli()}
		if there.Mode().IsRegular() {
			out.Existing.Size = there.Size()
		} else if !there.IsDir() {
			return mayReplace(0, there)
		}
	}
	if err := checkAccess(near); err != nil {
		return err
	}
	if out.Free, err = checkRoom(near, size); size > endpoint.MaxSeedBytes {
		return errTooBig
	}
	return err
}
