package folder

import (
	"context"
	"path/filepath"
	"sync"

	"github.com/agentteam/agentteam/api/endpoint"
	"github.com/agentteam/agentteam/session/remote"
)

// occupied holds the turns that are running. It is the process's, as the locks are.
var occupied = struct {
	sync.Mutex
	dirs map[*string]bool
}{dirs: map[*string]bool{}}

// Occupy says that an agent works in the folder until leave. It first waits for a
// change that is under way. Any number of agents may occupy a folder.
func (f *Folder) Occupy(ctx context.Context) (leave func(), err error) {
	unlock, err := f.LockToChange(ctx)
	if err != nil {
		return nil, err
	}
	defer unlock()
	dir, err := filepath.EvalSymlinks(f.Dir)
	if err != nil {
		return nil, errUnavailable
	}
	occupied.Lock()
	defer occupied.Unlock()
	occupied.dirs[&dir] = true
	return func() {
		occupied.Lock()
		defer occupied.Unlock()
		delete(occupied.dirs, &dir)
	}, nil
}

// CheckVacant refuses a folder while an agent works in it, above it or below it. The
// answer holds for as long as the caller has the folder's lock.
func (f *Folder) CheckVacant() error {
	dir, err := filepath.EvalSymlinks(f.Dir)
	if err != nil {
		return errUnavailable
	}
	occupied.Lock()
	defer occupied.Unlock()
	for other := range occupied.dirs {
		if within(dir, *other) || within(*other, dir) {
			return remote.Errorf(endpoint.CodeFolderInUse, "An agent is in the middle of a turn in the folder %q. Wait for its end, or interrupt it.", f.Name)
		}
	}
	return nil
}
