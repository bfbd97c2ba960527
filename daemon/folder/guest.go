package folder

import (
	"context"
	"io/fs"
	"path"
	"slices"

	"github.com/agentteam/agentteam/api/endpoint"
	"github.com/agentteam/agentteam/session/remote"
)

var (
	errMoved  = remote.Errorf(endpoint.CodeNotFound, "The folder that was opened to you is missing or no longer shared. Ask its owner.")
	errBarred = remote.Errorf(endpoint.CodePermissionDenied,
		"Only the folder's owner may change that: it is or holds an ignore file, something that git ignores, or a name for secrets. Leave it out.")
)

// Identity tells the directory that is at Dir now from any other that was or will be there.
// It is empty while there is none.
func (s Share) Identity() string {
	identity, err := identityOf(s.Dir)
	if err != nil {
		return ""
	}
	return identity
}

// ID is what a grant is for: this share of that directory. It does not say where that is,
// and is empty like [Share.Identity].
func (s Share) ID() string {
	identity := s.Identity()
	if identity == "" {
		return ""
	}
	return digest([]byte(s.Dir + "\x00" + identity + "\x00" + s.Nonce))
}

// Open is [Set.Get] for a request that may be a guest's: see [endpoint.GuestFolder].
func (s *Set) Open(ctx context.Context, name string) (*Folder, error) {
	name, id, guest := endpoint.CutGuestFolder(name)
	f, err := s.Get(name)
	if !guest {
		return f, err
	}
	if err != nil || id == "" || f.ID() != id || f.Expires != 0 {
		return nil, errMoved
	}
	return f.ForGuest(ctx), nil
}

// ForGuest returns the folder as a guest has it, until ctx ends. To its methods, what is
// [Folder.Hidden] does not exist. Whoever reads or writes by other means asks first.
func (f *Folder) ForGuest(ctx context.Context) *Folder {
	return &Folder{Share: f.Share, served: f.served, veil: &veil{ctx: ctx, dir: f.Dir}}
}

// Guest reports whether this is a guest's view.
func (f *Folder) Guest() bool { return f.veil != nil }

// Hidden returns those of paths that are kept from whoever has this view, whether they
// exist or not. It is quickest if neighbours come in a row. A directory that may not
// exist is written with a final "/".
func (f *Folder) Hidden(paths ...string) (map[string]bool, error) {
	if f.veil == nil {
		return nil, nil
	}
	return f.veil.covers(paths, false)
}

// Barred is [Folder.Hidden] for a change. It adds the files that say what is hidden.
func (f *Folder) Barred(paths ...string) (map[string]bool, error) {
	if f.veil == nil {
		return nil, nil
	}
	return f.veil.covers(paths, true)
}

// CheckChange refuses a change to any path that is [Folder.Barred], without saying which.
func (f *Folder) CheckChange(paths ...string) error {
	barred, err := f.Barred(paths...)
	if len(barred) > 0 {
		return errBarred
	}
	return err
}

// CheckVisible refuses a hidden path as one that does not exist.
func (f *Folder) CheckVisible(p string) error {
	hidden, err := f.Hidden(p)
	if hidden[p] {
		return errNotFound
	}
	return err
}

// hiddenNames is [Folder.Hidden] by the names in one directory.
func (f *Folder) hiddenNames(dir string, names []string) (map[string]bool, error) {
	paths := make([]string, len(names))
	for i, name := range names {
		paths[i] = path.Join(dir, name)
	}
	hidden, err := f.Hidden(paths...)
	byName := map[string]bool{}
	for p := range hidden {
		byName[path.Base(p)] = true
	}
	return byName, err
}

// Walk is [Walk] from a directory of the folder, over all that is not hidden.
func (f *Folder) Walk(ctx context.Context, top Place, visit func(*Visit) error) error {
	if f.veil == nil {
		return Walk(ctx, top.Dir, visit)
	}
	return Walk(ctx, top.Dir, func(v *Visit) error {
		hidden, err := f.Hidden(v.Paths(top.Path())...)
		if err != nil {
			return err
		}
		v.Entries = slices.DeleteFunc(v.Entries, func(info fs.FileInfo) bool { return hidden[path.Join(top.Path(), v.Path, info.Name())] })
		return visit(v)
	})
}

// Paths names the entries, for a walk that began at top.
func (v *Visit) Paths(top string) []string {
	paths := make([]string, len(v.Entries))
	for i, info := range v.Entries {
		paths[i] = path.Join(top, v.Path, info.Name())
	}
	return paths
}
