package folder

import (
	"context"
	"path/filepath"
	"sync"

	"github.com/agentteam/agentteam/api/endpoint"
	"github.com/agentteam/agentteam/session/remote"
)

// locked holds the directories that are being changed, each with a channel that
// closes when it is free. It is the process's, since one directory can be shared
// under several names, with several servers, or inside another share.
var locked = struct {
	sync.Mutex
	dirs map[string]chan struct{}
}{dirs: map[string]chan struct{}{}}

// CheckWritable refuses a folder that its owner has not opened to changes.
func (f *Folder) CheckWritable() error {
	switch {
	case f.withdrawn.Load():
		return errUnshared
	case f.Expires != 0:
		return remote.Errorf(endpoint.CodeReadOnly, "The folder %q has been deleted, and can only be read. To bring it back, create an agent in it.", f.Name)
	case !f.Writable && f.Own:
		return remote.Errorf(endpoint.CodeReadOnly, "The folder %q is a worktree of one that is read-only. To allow changes, share that with --write on its machine.", f.Name)
	case !f.Writable:
		return remote.Errorf(endpoint.CodeReadOnly, "The folder %q is read-only. To allow changes, run `agentteam share DIR --name %[1]s --write` on its machine.", f.Name)
	}
	return nil
}

// LockToChange is [Folder.Lock] for a mutation: it refuses a read-only folder,
// and one that has stopped being shared during the wait.
func (f *Folder) LockToChange(ctx context.Context) (unlock func(), err error) {
	if err := f.CheckWritable(); err != nil {
		return nil, err
	}
	if unlock, err = f.Lock(ctx); err != nil {
		return nil, err
	}
	if err := f.CheckWritable(); err != nil {
		unlock()
		return nil, err
	}
	return unlock, nil
}

// Lock waits until no request changes the folder's directory, or one above or
// below it, and keeps it so until unlock. It is not reentrant, and it does not
// hold back readers or other programs.
func (f *Folder) Lock(ctx context.Context) (unlock func(), err error) {
	dir, err := filepath.EvalSymlinks(f.Dir)
	if err != nil || !f.Available() {
		return nil, errUnavailable
	}
	for ctx.Err() == nil {
		free, taken := tryLock(dir)
		if taken {
			return func() {
				locked.Lock()
				defer locked.Unlock()
				delete(locked.dirs, dir)
				close(free)
			}, nil
		}
		select {
		case <-free:
		case <-ctx.Done():
		}
	}
	return nil, context.Cause(ctx)
}

// tryLock returns the channel of the lock that it took, or of one in its way.
func tryLock(dir string) (free chan struct{}, taken bool) {
	locked.Lock()
	defer locked.Unlock()
	for other, free := range locked.dirs {
		if within(dir, other) || within(other, dir) {
			return free, false
		}
	}
	locked.dirs[dir] = make(chan struct{})
	return locked.dirs[dir], true
}

func within(path, dir string) bool {
	relative, err := filepath.Rel(dir, path)
	return err == nil && filepath.IsLocal(relative)
}
