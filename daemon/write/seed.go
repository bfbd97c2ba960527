package write

import (
	"archive/tar"
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"slices"

	"github.com/agentteam/agentteam/api/endpoint"
	"github.com/agentteam/agentteam/api/tarstream"
	"github.com/agentteam/agentteam/daemon/folder"
	"github.com/agentteam/agentteam/session/remote"
)

const (
	// maxNameBytes bounds the memory for the paths of one seed.
	maxNameBytes = 32 << 20
	// roomFrom is the size from which a file is not begun unless it will fit.
	roomFrom = 1 << 20
)

// Seed writes all the files of a body, or none. The folder is locked only once
// they have arrived, so a slow upload holds up nobody.
func (s *Store) Seed(ctx context.Context, f *folder.Folder, in endpoint.SeedInput, body io.Reader) (endpoint.Change, error) {
	if err := f.CheckWritable(); err != nil {
		return endpoint.Change{}, err
	}
	names, err := splitTarget(f, in.Path)
	if err != nil {
		return endpoint.Change{}, err
	}
	dir := names
	if in.OneFile {
		if len(names) == 0 {
			return endpoint.Change{}, errTop
		}
		dir = parentOf(names)
	}
	c, err := s.begin(f, dir, purpose{creates: true})
	if err != nil {
		return endpoint.Change{}, err
	}
	defer c.end()
	u := &upload{change: c, overwrite: in.Overwrite, made: map[string]bool{}, buffer: make([]byte, 256<<10)}
	if in.OneFile {
		err = u.file(names, 0o666, max(in.Size, 0), body)
	} else {
		err = u.archive(ctx, names, tarstream.NewReader(body))
	}
	// A rename can reach the disk before the bytes do, and leave an empty file.
	if err := errors.Join(err, u.flushes.wait()); err != nil {
		return endpoint.Change{}, err
	}

	unlock, err := f.LockToChange(ctx)
	if err != nil {
		return endpoint.Change{}, err
	}
	defer unlock()
	if err := c.planMerge(ctx, in.Overwrite); err != nil {
		return endpoint.Change{}, err
	}
	u.done.Trashed, err = c.apply(ctx)
	return u.done, err
}

// upload unpacks a body into a change's incoming tree. It looks at the folder too,
// so that a file which cannot go there is refused before its bytes are sent.
type upload struct {
	*change
	overwrite bool
	made      map[string]bool // the directories, as they were spelled
	nameBytes int
	done      endpoint.Change
	buffer    []byte
	flushes   flusher
}

func (u *upload) archive(ctx context.Context, into []string, archive *tarstream.Reader) error {
	if err := u.directory(into, 0o777); err != nil {
		return err
	}
	for entries := 0; ctx.Err() == nil; entries++ {
		header, err := archive.Next()
		switch {
		case errors.Is(err, tarstream.ErrEnd):
			return nil
		case remote.IsPublic(err):
			return err
		case err != nil:
			return errBadArchive
		case entries > 2*endpoint.MaxSeedFiles:
			return errTooMany
		}
		err = u.entry(into, header, archive)
		switch {
		case errors.Is(err, io.ErrUnexpectedEOF):
			return errBadArchive
		case remote.CodeOf(err) == endpoint.CodeExists:
			return err
		case err != nil:
			return folder.ExplainAt(header.Name, err)
		}
	}
	return context.Cause(ctx)
}

func (u *upload) entry(into []string, header *tar.Header, content io.Reader) error {
	names, err := folder.SplitPath(header.Name)
	if err != nil {
		return err
	}
	names = slices.Concat(into, names)
	if _, err := splitTarget(u.folder, join(names)); err != nil {
		return err
	}
	switch mode := fs.FileMode(header.Mode).Perm(); {
	case header.Typeflag == tar.TypeDir:
		return u.directory(names, mode|0o700)
	case header.Typeflag != tar.TypeReg && header.Typeflag != tar.TypeGNUSparse:
		return errNotPlain
	case len(names) == len(into):
		return errNotFile
	default:
		return u.file(names, mode|0o400, header.Size, content)
	}
}

func (u *upload) directory(names []string, mode fs.FileMode) error {
	path := join(names)
	if len(names) == 0 || u.made[path] {
		return nil
	}
	parent, err := u.parent(names)
	if err != nil {
		return err
	}
	u.made[path] = true
	return twice(parent.Mkdir(baseOf(names), mode))
}

// parent counts a new path against the limits, and returns its directory.
func (u *upload) parent(names []string) (*os.Root, error) {
	if err := u.directory(parentOf(names), 0o777); err != nil {
		return nil, err
	}
	if u.nameBytes += len(join(names)); u.nameBytes > maxNameBytes || len(u.made) > endpoint.MaxSeedFiles || u.done.Files > endpoint.MaxSeedFiles {
		return nil, errTooMany
	}
	return u.incoming.dir(parentOf(names))
}

func (u *upload) file(names []string, mode fs.FileMode, size int64, content io.Reader) error {
	u.done.Files++
	left := endpoint.MaxSeedBytes - u.done.Bytes
	if size > left {
		return errTooBig
	}
	there, err := u.target.look(names)
	if err == nil && there != nil {
		if err = mayReplace(mode, there); err == nil && !u.overwrite {
			err = errExists(join(names))
		}
	}
	if err == nil && size >= roomFrom {
		_, err = checkRoom(u.work(), size)
	}
	if err != nil {
		return err
	}
	parent, err := u.parent(names)
	if err != nil {
		return err
	}
	file, err := parent.OpenFile(baseOf(names), os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	if err != nil {
		return twice(err)
	}
	if there != nil {
		// As with cp, a secret stays secret and a script stays runnable. A disk that
		// has no modes refuses, and then there is nothing to keep.
		_ = file.Chmod(there.Mode().Perm())
	}
	// The wrapper hides ReadFrom, which would make a new buffer for each file.
	written, err := io.CopyBuffer(struct{ io.Writer }{file}, io.LimitReader(content, left+1), u.buffer)
	if u.done.Bytes += written; written > left {
		err = errTooBig
	}
	u.store.reached()
	if err != nil {
		return errors.Join(err, file.Close())
	}
	return u.flushes.add(file)
}

// twice explains a name that the incoming tree already has. That tree is on the
// folder's file system, so it folds names just as the folder does.
func twice(err error) error {
	if errors.Is(err, fs.ErrExist) {
		return errTwice
	}
	return err
}
