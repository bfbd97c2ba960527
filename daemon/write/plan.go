package write

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/agentteam/agentteam/api/endpoint"
	"github.com/agentteam/agentteam/daemon/folder"
)

// step is what happens at one path. A directory moves whole, in one step.
type step struct {
	Path string `cbor:"1,keyasint"`
	// Out moves what is there aside, and then In moves the incoming thing there.
	Out bool `cbor:"2,keyasint,omitempty"`
	In  bool `cbor:"3,keyasint,omitempty"`
	// Files and Bytes measure what goes out.
	Files int   `cbor:"4,keyasint,omitempty"`
	Bytes int64 `cbor:"5,keyasint,omitempty"`

	// seen is what the plan found there.
	seen fs.FileInfo
}

func (s step) names() []string { return strings.Split(s.Path, "/") }

// planMerge finds the steps that bring the incoming tree into the folder.
func (c *change) planMerge(ctx context.Context, overwrite bool) error {
	if err := c.checkIncoming(ctx); err != nil {
		return err
	}
	var taken []string
	err := folder.Walk(ctx, c.incoming.dirs[0], func(v *folder.Visit) error {
		if v.Err != nil {
			return v.Err
		}
		if _, err := c.target.dir(strings.FieldsFunc(v.Path, isSlash)); err != nil {
			return folder.ExplainAt(v.Path, err)
		}
		var merged []fs.FileInfo
		for _, info := range v.Entries {
			next := step{Path: path.Join(v.Path, info.Name()), In: true}
			there, err := c.target.look(next.names())
			if err == nil && there != nil {
				err = mayReplace(info.Mode(), there)
			}
			switch {
			case err != nil:
				return folder.ExplainAt(next.Path, err)
			case there != nil && there.IsDir():
				merged = append(merged, info)
				continue
			case there != nil:
				next.takeOut(there)
				taken = append(taken, next.Path)
			}
			c.Steps = append(c.Steps, next)
		}
		v.Entries = merged
		return nil
	})
	if err == nil && len(taken) > 0 && !overwrite {
		return errExists(taken...)
	}
	return err
}

func isSlash(r rune) bool { return r == '/' }

func (s *step) takeOut(there fs.FileInfo) {
	s.Out, s.seen = true, there
	s.count(there)
}

func (s *step) count(info fs.FileInfo) {
	if !info.IsDir() {
		s.Files++
	}
	if info.Mode().IsRegular() {
		s.Bytes += info.Size()
	}
}

// Delete moves a file, a link or a whole directory to the trash.
func (s *Store) Delete(ctx context.Context, f *folder.Folder, path string) (done endpoint.Change, err error) {
	unlock, err := f.LockToChange(ctx)
	if err != nil {
		return done, err
	}
	defer unlock()
	names, err := splitTarget(f, path)
	if err != nil {
		return done, err
	}
	if len(names) == 0 {
		return done, errTop
	}
	removal, err := planDelete(ctx, f, names)
	if err != nil {
		return done, err
	}
	c, err := s.begin(f, parentOf(names), purpose{})
	if err != nil {
		return done, err
	}
	defer c.end()
	c.Steps = []step{removal}
	done.Trashed, err = c.apply(ctx)
	return done, err
}

// planDelete looks at all that would go. What it cannot see into might be private,
// and a mount would be emptied when the trash is.
func planDelete(ctx context.Context, f *folder.Folder, names []string) (removal step, err error) {
	target, err := openFolder(f)
	if err != nil {
		return removal, err
	}
	defer target.close()
	there, err := target.look(names)
	switch removal.Path = join(names); {
	case err != nil:
		return removal, err
	case there == nil:
		return removal, os.ErrNotExist
	case folder.KindOf(there.Mode()) == endpoint.KindOther:
		return removal, errSpecial
	case folder.IsPrivate(filepath.Join(f.Dir, removal.Path)): // or the link by which a daemon finds its home
		return removal, errPrivate
	}
	if removal.takeOut(there); !there.IsDir() {
		return removal, nil
	}
	dir, err := target.dir(names)
	if err != nil {
		return removal, err
	}
	parent := filepath.Join(slices.Concat([]string{f.Dir}, parentOf(names))...)
	err = folder.Walk(ctx, dir, func(v *folder.Visit) error {
		switch {
		case errors.Is(v.Err, folder.ErrPrivate):
			return errPrivate
		case v.Err != nil:
			return folder.ExplainAt(path.Join(removal.Path, v.Path), v.Err)
		case !canRename(parent, filepath.Join(f.Dir, removal.Path, v.Path)):
			return errOtherDisk
		}
		for _, info := range v.Entries {
			removal.count(info)
		}
		if !f.Guest() {
			return nil
		}
		return f.CheckChange(v.Paths(removal.Path)...)
	})
	return removal, err
}
