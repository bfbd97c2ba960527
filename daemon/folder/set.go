package folder

import (
	"context"
	"io"
	"slices"
	"strings"
	"sync"

	"github.com/agentteam/agentteam/api/endpoint"
	"github.com/agentteam/agentteam/session/remote"
)

// Set is the folders that one server may see. The zero value is empty.
type Set struct {
	mu      sync.RWMutex
	folders []*Folder // by name; replaced, never changed
}

// Replace serves shares from now on. Reads of a folder that is no longer among
// them, as it was, fail at their next step.
func (s *Set) Replace(shares []Share) {
	s.mu.Lock()
	defer s.mu.Unlock()
	missing := make(map[Share]bool, len(shares))
	for _, share := range shares {
		missing[share] = true
	}
	var next []*Folder
	for _, old := range s.folders {
		if missing[old.Share] {
			next = append(next, old)
			delete(missing, old.Share)
		} else {
			old.withdrawn.Store(true)
		}
	}
	for _, share := range shares {
		if missing[share] {
			next = append(next, New(share))
			delete(missing, share)
		}
	}
	slices.SortFunc(next, byName)
	s.folders = next
}

// Add serves one more share, whose name must be free.
func (s *Set) Add(share Share) {
	s.mu.Lock()
	defer s.mu.Unlock()
	f := New(share)
	i, _ := slices.BinarySearchFunc(s.folders, f, byName)
	s.folders = slices.Concat(s.folders[:i], []*Folder{f}, s.folders[i:])
}

func byName(a, b *Folder) int { return strings.Compare(a.Name, b.Name) }

// All returns the folders by name. The caller must not change the slice.
func (s *Set) All() []*Folder {
	s.mu.RLock()
	defer s.mu.RUnlock()
	return s.folders
}

// Get finds a folder by its name, in any letter case.
func (s *Set) Get(name string) (*Folder, error) {
	for _, f := range s.All() {
		if strings.EqualFold(f.Name, name) {
			return f, nil
		}
	}
	return nil, remote.Errorf(endpoint.CodeNotFound, `The machine shares no folder named %.80q. "agentteam ls" lists those that it does, and "agentteam share" on it adds one.`, name)
}

// Register makes an executor answer this package's endpoints from the set.
func (s *Set) Register(executor *remote.Executor) {
	remote.Handle(executor, endpoint.MachineFolders, s.describe)
	remote.Handle(executor, endpoint.WorkspaceList, s.list)
	remote.Handle(executor, endpoint.WorkspaceRead, s.read)
	remote.Handle(executor, endpoint.WorkspaceArchive, s.archive)
}

func (s *Set) describe(context.Context, endpoint.FoldersInput, io.Reader) (answer remote.Answer[endpoint.FoldersOutput], err error) {
	for _, f := range s.All() {
		if f.Expires == 0 {
			answer.Output.Folders = append(answer.Output.Folders, endpoint.Folder{Name: f.Name, Writable: f.Writable, Available: f.Available(), ID: f.ID()})
		}
	}
	return answer, nil
}

func (s *Set) list(ctx context.Context, in endpoint.ListInput, _ io.Reader) (answer remote.Answer[endpoint.ListOutput], err error) {
	f, err := s.Open(ctx, in.Folder)
	if err != nil {
		return answer, err
	}
	answer.Output, err = f.List(ctx, in.Path, in.Cursor, in.Limit)
	return answer, err
}

func (s *Set) read(ctx context.Context, in endpoint.ReadInput, _ io.Reader) (answer remote.Answer[endpoint.ReadOutput], err error) {
	if _, _, guest := endpoint.CutGuestFolder(in.Folder); guest {
		// Git has answered once the file is open, and need not stay for the download.
		var done context.CancelFunc
		ctx, done = context.WithCancel(ctx)
		defer done()
	}
	f, err := s.Open(ctx, in.Folder)
	if err != nil {
		return answer, err
	}
	content, err := f.readVersion(ctx, in.Path, remote.WantedValidator(ctx))
	if err != nil {
		return answer, err
	}
	answer.Output = endpoint.ReadOutput{Modified: content.Modified.UnixMilli(), Mode: uint32(content.Mode.Perm())}
	answer.Body, answer.Size, answer.Validator = content.Body, content.Size, content.Validator
	return answer, nil
}
