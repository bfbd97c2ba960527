package folder

import (
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
)

const (
	maxPathBytes = 4096
	maxSymlinks  = 40
	// attempts is how often we start over when a file is replaced as we open it,
	// which is how most editors save.
	attempts = 4
)

// Place is where a path leads, after all symbolic links. Close it.
type Place struct {
	// Dir holds the file, or is the directory itself. Use it with single names
	// only: a longer path would pass by the check for private directories.
	Dir *os.Root
	// Name is the file's name in Dir, or "." for a directory.
	Name string
	Info fs.FileInfo

	directory *directory
}

// Close gives up Dir, which other requests may share.
func (p Place) Close() { p.directory.release() }

// SplitPath checks a path that came over a link, and returns its names.
func SplitPath(p string) ([]string, error) {
	if len(p) > maxPathBytes {
		return nil, errTooLong
	}
	if strings.HasPrefix(p, "/") {
		return nil, errAbsolute
	}
	names := split(p)
	for _, name := range names {
		if name == ".." {
			return nil, errDotDot
		}
		// On Windows this refuses devices, drives, streams and backslashes too.
		if !filepath.IsLocal(name) || !isNameable(name) || strings.ContainsAny(name, "\x00"+string(os.PathSeparator)) {
			return nil, errBadName
		}
	}
	return names, nil
}

func split(p string) []string {
	return slices.DeleteFunc(strings.Split(p, "/"), func(name string) bool { return name == "" || name == "." })
}

// Resolve finds the file or directory at a path. It opens only directories.
func (f *Folder) Resolve(p string) (Place, error) {
	names, err := SplitPath(p)
	if err != nil {
		return Place{}, err
	}
	place, err := persist(func() (Place, error) { return f.walk(names) })
	return place, Explain(err)
}

func persist[T any](try func() (T, error)) (result T, err error) {
	for range attempts {
		if result, err = try(); !errors.Is(err, errChanged) {
			break
		}
	}
	return result, err
}

// walk takes one name at a time. os.Root alone would keep us inside the folder,
// but it would follow a link into a private directory without showing us.
func (f *Folder) walk(names []string) (Place, error) {
	top, err := f.top()
	if err != nil {
		return Place{}, err
	}
	trail := append(make([]*directory, 0, 8), top)
	backTo := func(depth int) {
		for _, d := range trail[depth:] {
			d.release()
		}
		trail = trail[:depth]
	}
	defer backTo(0)

	for links := 0; len(names) > 0; {
		here, name := trail[len(trail)-1], names[0]
		names = names[1:]
		if name == ".." {
			if len(trail) == 1 {
				return Place{}, errOutside
			}
			backTo(len(trail) - 1)
			continue
		}
		if f.Guest() {
			if err := f.CheckVisible(path.Join(here.path, name)); err != nil {
				return Place{}, err
			}
		}
		info, err := here.root.Lstat(name)
		switch {
		case err != nil:
			return Place{}, err
		case info.Mode()&fs.ModeSymlink != 0:
			if links++; links > maxSymlinks {
				return Place{}, errLoop
			}
			target, fromTop, err := f.readLink(here, name)
			if err != nil {
				return Place{}, err
			}
			if fromTop {
				backTo(1)
			}
			names = append(target, names...)
		case info.IsDir():
			next, err := f.enter(path.Join(here.path, name), info, func() (*os.Root, error) {
				return here.root.OpenRoot(name + onlyDirectory)
			})
			if err != nil {
				return Place{}, err
			}
			trail = append(trail, next)
		case len(names) > 0:
			return Place{}, errNotFound
		default:
			return here.place(name, info), nil
		}
	}
	here := trail[len(trail)-1]
	return here.place(".", here.info), nil
}

func (d *directory) place(name string, info fs.FileInfo) Place {
	d.users.Add(1)
	return Place{Dir: d.root, Name: name, Info: info, directory: d}
}

// readLink returns the names that a link stands for. An absolute link counts
// from the top of the folder, if it points into it.
func (f *Folder) readLink(in *directory, name string) (target []string, fromTop bool, err error) {
	text, err := in.root.Readlink(name)
	if err != nil {
		return nil, false, errChanged // It was a link a moment ago.
	}
	if fromTop = filepath.IsAbs(text) || strings.HasPrefix(filepath.ToSlash(text), "/"); fromTop {
		if text, err = filepath.Rel(f.Dir, text); err != nil {
			return nil, false, errOutside
		}
	}
	return split(filepath.ToSlash(text)), fromTop, nil
}
