// Package scan measures a machine's folders and says how they stand in git. It
// answers within a fixed time, and says which figures are incomplete.
package scan

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"path/filepath"
	"sync"
	"time"

	"github.com/agentteam/agentteam/api/endpoint"
	"github.com/agentteam/agentteam/daemon/folder"
	"github.com/agentteam/agentteam/internal/git"
	"github.com/agentteam/agentteam/session/remote"
)

const timeLimit = 3 * time.Second

// Register makes an executor answer scans of a set of folders. users names the agents
// that use one.
func Register(x *remote.Executor, folders *folder.Set, users func(*folder.Folder) []string) {
	remote.Handle(x, endpoint.MachineWorkspaceScan, func(ctx context.Context, _ endpoint.FoldersInput, _ io.Reader) (answer remote.Answer[endpoint.ScanOutput], err error) {
		timed, cancel := context.WithTimeout(ctx, timeLimit)
		defer cancel()
		all := folders.All()
		answer.Output.Folders = Folders(timed, all)
		for i, f := range all {
			found := &answer.Output.Folders[i]
			found.Own, found.Agents, found.Expires = f.Own, users(f), f.Expires
		}
		return answer, ctx.Err()
	})
}

// Folders returns what it has learnt when ctx ends, if not before. It waits for no
// disk that hangs, such as a network's that has gone.
func Folders(ctx context.Context, folders []*folder.Folder) []endpoint.ScannedFolder {
	surveys := make([]survey, len(folders))
	var running sync.WaitGroup
	for i, f := range folders {
		surveys[i].found.Folder = endpoint.Folder{Name: f.Name, Writable: f.Writable}
		running.Go(func() { surveys[i].run(ctx, f) })
	}
	done := make(chan struct{})
	go func() {
		running.Wait()
		close(done)
	}()
	select {
	case <-done:
	case <-ctx.Done():
	}
	found := make([]endpoint.ScannedFolder, len(folders))
	for i := range surveys {
		surveys[i].note(func(so *endpoint.ScannedFolder) { found[i] = *so })
	}
	return found
}

// survey is one folder's scan, which can be read while it runs.
type survey struct {
	mu    sync.Mutex
	found endpoint.ScannedFolder
}

func (s *survey) note(change func(*endpoint.ScannedFolder)) {
	s.mu.Lock()
	defer s.mu.Unlock()
	change(&s.found)
}

func (s *survey) run(ctx context.Context, f *folder.Folder) {
	top, err := f.Resolve("")
	if err != nil {
		return
	}
	defer top.Close()
	s.note(func(found *endpoint.ScannedFolder) {
		found.Folder.Available, found.Git = true, &endpoint.GitState{Problem: tooSlow}
	})
	var asking sync.WaitGroup
	defer asking.Wait()
	asking.Go(func() {
		state, err := gitState(ctx, f.Dir)
		if err != nil {
			state = &endpoint.GitState{Problem: explain(ctx, err)}
		}
		s.note(func(found *endpoint.ScannedFolder) { found.Git = state })
	})

	whole := true
	err = folder.Walk(ctx, top.Dir, func(v *folder.Visit) error {
		whole = whole && (v.Err == nil || errors.Is(v.Err, folder.ErrPrivate))
		s.note(func(found *endpoint.ScannedFolder) { count(found, v.Entries) })
		return nil
	})
	s.note(func(found *endpoint.ScannedFolder) { found.Counted = whole && err == nil })
}

func count(found *endpoint.ScannedFolder, entries []fs.FileInfo) {
	for _, info := range entries {
		if info.Mode().IsRegular() {
			found.Files, found.Bytes = found.Files+1, found.Bytes+info.Size()
		}
	}
}

const tooSlow = "Git did not answer in time."

func explain(ctx context.Context, err error) string {
	switch {
	case ctx.Err() != nil:
		return tooSlow
	case remote.IsPublic(err):
		return remote.Public(err).Message
	}
	return "Git failed. Run `git status` in the folder, on the machine, to see why."
}

func gitState(ctx context.Context, dir string) (*endpoint.GitState, error) {
	tree, err := git.Open(ctx, dir)
	if err != nil || !tree.Repository {
		return nil, err
	}
	state, err := tree.State(ctx)
	if err != nil {
		return nil, err
	}
	status, err := tree.Output(ctx, nil, "status", "--porcelain", "-z", "--no-renames", "--untracked-files=normal", "--ignore-submodules=dirty", "--", ".")
	if err != nil {
		return nil, err
	}
	const codeBytes = len("XY ")
	var paths []string
	for _, line := range git.Fields(status) {
		path := line[min(len(line), codeBytes+len(tree.Prefix)):]
		if !folder.IsPrivate(filepath.Join(dir, path)) {
			paths = append(paths, "./"+path)
		}
	}
	// Without its filter, which we never run, git cannot tell whether a file changed.
	filtered, err := tree.Filtered(ctx, paths)
	return &endpoint.GitState{Branch: state.Branch, Head: state.Head, Changed: len(paths) - len(filtered), NotCompared: len(filtered)}, err
}
