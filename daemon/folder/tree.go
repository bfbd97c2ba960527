package folder

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/agentteam/agentteam/api/endpoint"
	"github.com/agentteam/agentteam/session/remote"
)

// ErrPrivate is how [Enter] refuses a private directory. To a caller on a link it
// reads as if there were nothing.
var ErrPrivate error = &remote.Error{Code: endpoint.CodeNotFound, Message: errNotFound.Error()}

// Path returns the place's path in its folder, without symbolic links.
func (p Place) Path() string {
	if p.Name == "." {
		return p.directory.path
	}
	return path.Join(p.directory.path, p.Name)
}

// Enter opens a name in parent that was a directory when it was looked at.
func Enter(parent *os.Root, name string, looked fs.FileInfo) (*os.Root, error) {
	dir, err := parent.OpenRoot(name + onlyDirectory)
	if err != nil {
		return nil, err
	}
	if err := admit(dir, looked); err != nil {
		dir.Close()
		if errors.Is(err, errNotFound) {
			return nil, ErrPrivate
		}
		return nil, err
	}
	return dir, nil
}

// Entries describes what is in a directory, by name and without following links.
func Entries(dir *os.Root) ([]fs.FileInfo, error) {
	file, err := dir.Open(".")
	if err != nil {
		return nil, err
	}
	defer file.Close()
	entries, err := file.Readdir(0)
	for i, listed := range entries {
		// One that cannot be examined is left to whoever opens it.
		if info, err := Identify(dir, listed.Name(), listed); err == nil {
			entries[i] = info
		}
	}
	slices.SortFunc(entries, func(a, b fs.FileInfo) int { return strings.Compare(a.Name(), b.Name()) })
	return entries, err
}

// Visit is one directory of a [Walk].
type Visit struct {
	// Dir is open until the visit and those below it have ended.
	Dir *os.Root
	// Path leads from the top of the walk, where it is empty and Info is nil.
	Path    string
	Info    fs.FileInfo
	Entries []fs.FileInfo
	// Err says why Dir and Entries are missing. It may be [ErrPrivate].
	Err error
}

// Walk visits top and each directory below it, parents first and in the order of
// their names. It follows no link, and goes into those directories that visit
// has left among the Entries. A directory that vanishes is passed over.
func Walk(ctx context.Context, top *os.Root, visit func(*Visit) error) error {
	return walkFrom(ctx, &Visit{Dir: top}, visit)
}

func walkFrom(ctx context.Context, v *Visit, visit func(*Visit) error) error {
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	if v.Err == nil {
		v.Entries, v.Err = Entries(v.Dir)
	}
	if errors.Is(v.Err, fs.ErrNotExist) {
		return nil
	}
	if err := visit(v); err != nil {
		return err
	}
	for _, info := range v.Entries {
		if !info.IsDir() {
			continue
		}
		below := &Visit{Path: path.Join(v.Path, info.Name()), Info: info}
		below.Dir, below.Err = Enter(v.Dir, info.Name(), info)
		err := walkFrom(ctx, below, visit)
		if below.Dir != nil {
			below.Dir.Close()
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// ResolveDirectory is [Folder.Resolve] for a path that must be a directory.
func (f *Folder) ResolveDirectory(p string) (Place, error) {
	place, err := f.Resolve(p)
	if err == nil && !place.Info.IsDir() {
		place.Close()
		return Place{}, errNotListable
	}
	return place, err
}

// ExplainAt is [Explain] for a request about many paths: it says which one failed.
func ExplainAt(p string, err error) error {
	if public, ok := errors.AsType[*remote.Error](Explain(err)); ok {
		return remote.Errorf(public.Code, "%.300q: %s", p, public.Message)
	}
	return err
}

// KindOf says what a mode stands for on a link.
func KindOf(mode fs.FileMode) endpoint.Kind {
	switch {
	case mode.IsRegular():
		return endpoint.KindFile
	case mode.IsDir():
		return endpoint.KindDirectory
	case mode&fs.ModeSymlink != 0:
		return endpoint.KindSymlink
	}
	return endpoint.KindOther
}
