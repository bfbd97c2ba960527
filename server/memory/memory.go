// Package memory is the server's side of Memory: who may reach which, and the
// repository of each.
//
// A Memory is its owner's, who may open it to other members. An agent reaches only
// what its own owner has bound to it, and never more than that person may. Methods act
// for an [auth.Actor], to whom what they may not read does not exist.
package memory

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/agentteam/agentteam/api"
	"github.com/agentteam/agentteam/api/endpoint"
	"github.com/agentteam/agentteam/internal/git"
	"github.com/agentteam/agentteam/internal/notes"
	"github.com/agentteam/agentteam/internal/notes/search"
	"github.com/agentteam/agentteam/server/auth"
	"github.com/agentteam/agentteam/server/store"
	"github.com/agentteam/agentteam/session/remote"
)

// Config is what a service is made of.
type Config struct {
	Store *store.Store
	// Blobs is the directory under which repositories are kept, and Local one that no
	// other node uses, for indexes.
	Blobs, Local string
	// Reconfigure runs a transaction, and has the machines that it names sent their bindings.
	Reconfigure func(ctx context.Context, workspaceID string, work func(*store.Tx) (machineIDs []string, err error)) error
	Logger      *slog.Logger
}

// Service is safe for concurrent use.
type Service struct {
	Config
	repositories, indexDir string
	life                   context.Context
	end                    context.CancelFunc
	tidying                sync.WaitGroup

	mu      sync.Mutex
	indexes map[string]*search.Index // by Memory ID
	untidy  map[string]bool          // those that are being packed
}

// New returns a service. Close it once no request runs.
func New(ctx context.Context, config Config) (_ *Service, err error) {
	s := &Service{Config: config, indexes: map[string]*search.Index{}, untidy: map[string]bool{}}
	if s.repositories, err = filepath.Abs(filepath.Join(config.Blobs, "memory")); err != nil {
		return nil, err
	}
	if s.indexDir, err = filepath.Abs(filepath.Join(config.Local, "memory-index")); err != nil {
		return nil, err
	}
	ids, err := s.Store.View(ctx).MemoryIDs()
	if err != nil {
		return nil, err
	}
	// Another node may have deleted a Memory, or a crash have cut a deletion short.
	files, _ := os.ReadDir(s.indexDir)
	for _, file := range files {
		if id, _, _ := strings.Cut(file.Name(), "."); !slices.Contains(ids, id) {
			_ = os.Remove(filepath.Join(s.indexDir, file.Name()))
		}
	}
	s.life, s.end = context.WithCancel(context.Background())
	return s, nil
}

// Close ends what the service does by itself.
func (s *Service) Close() {
	s.end()
	s.tidying.Wait()
	for _, index := range s.indexes {
		index.Close()
	}
}

func (s *Service) repository(id string) *notes.Repository {
	return notes.At(filepath.Join(s.repositories, id+".git"))
}

func (s *Service) index(id string) *search.Index {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.indexes[id] == nil {
		s.indexes[id] = search.New(filepath.Join(s.indexDir, id+".db"), s.repository(id))
	}
	return s.indexes[id]
}

// Create makes an empty Memory.
func (s *Service) Create(ctx context.Context, actor auth.Actor, in api.NewMemory) (api.Memory, error) {
	if actor.Kind != api.MemberPerson {
		return api.Memory{}, auth.ErrAgent
	}
	if err := auth.CheckName("a Memory", in.Name); err != nil {
		return api.Memory{}, err
	}
	m := api.Memory{ID: store.NewID("mem"), Name: in.Name, Description: strings.Join(strings.Fields(in.Description), " "), Owner: api.Ref{ID: actor.ID}, Created: store.Now()}
	err := s.Store.Update(ctx, actor.Workspace, func(tx *store.Tx) error {
		if added, err := tx.AddMemory(m); err != nil {
			return err
		} else if !added {
			return remote.Errorf(api.CodeNameTaken, "The workspace already has a Memory named %q. Choose another name.", in.Name)
		}
		return s.repository(m.ID).Init()
	})
	if err != nil {
		return api.Memory{}, err
	}
	return s.Get(ctx, actor, m.ID)
}

// Get finds a Memory by ID or name.
func (s *Service) Get(ctx context.Context, actor auth.Actor, ref string) (api.Memory, error) {
	v := s.Store.View(ctx)
	m, err := reach(v, actor, ref, api.MemoryRead)
	if err != nil {
		return m, err
	}
	return m, s.describe(v, actor, &m)
}

// List gives those that the actor may read.
func (s *Service) List(ctx context.Context, actor auth.Actor) (api.Memories, error) {
	v := s.Store.View(ctx)
	all, err := v.MemoriesOf(actor.ID, actor.Workspace)
	for i := 0; i < len(all) && err == nil; i++ {
		err = s.describe(v, actor, &all[i])
	}
	return api.Memories{Memories: all}, err
}

func (s *Service) describe(v store.View, actor auth.Actor, m *api.Memory) error {
	m.GitPath = api.Prefix + "/workspaces/" + actor.Workspace + "/memories/" + m.Name + "/git"
	m.Bindings, m.Grants = []api.MemoryBinding{}, []api.MemoryGrant{}
	bindings, err := v.MemoryBindings(m.ID)
	for _, b := range bindings {
		if slices.Contains([]string{m.Owner.ID, b.Owner.ID, b.Agent.ID}, actor.ID) {
			m.Bindings = append(m.Bindings, b.MemoryBinding)
		}
	}
	if err == nil && actor.ID == m.Owner.ID {
		m.Grants, err = v.MemoryGrants(m.ID)
	}
	if err == nil {
		m.Head, err = s.repository(m.ID).Ref(notes.Branch)
	}
	return err
}

// Delete deletes one of the actor's Memories for good. Without force it must have no notes.
func (s *Service) Delete(ctx context.Context, actor auth.Actor, ref string, force bool) (api.Memory, error) {
	m, err := s.Get(ctx, actor, ref)
	if err != nil {
		return m, err
	}
	if err := mustOwn(actor, m); err != nil {
		return api.Memory{}, err
	}
	if !force {
		if all, err := s.repository(m.ID).List(ctx, m.Head); err != nil {
			return api.Memory{}, explain(err)
		} else if len(all) > 0 {
			return api.Memory{}, remote.Errorf(endpoint.CodeExists, "%s still has notes (%d), and deleting it cannot be undone. Delete it by force if you mean it.", m.Name, len(all))
		}
	}
	if err := s.update(ctx, actor.Workspace, m.ID, func(tx *store.Tx) error { return tx.DeleteMemory(m.ID) }); err != nil {
		return api.Memory{}, err
	}
	return m, errors.Join(s.Forget(m.ID), os.RemoveAll(filepath.Join(s.repositories, m.ID+".git")))
}

// Forget deletes this node's index of a Memory that has been deleted.
func (s *Service) Forget(id string) error {
	err := s.index(id).Delete()
	s.mu.Lock()
	defer s.mu.Unlock()
	delete(s.indexes, id)
	return err
}

// update runs a transaction, and tells each machine that had or now has a binding.
func (s *Service) update(ctx context.Context, workspaceID, id string, work func(*store.Tx) error) error {
	return s.Reconfigure(ctx, workspaceID, func(tx *store.Tx) (machines []string, err error) {
		before, err := tx.MemoryBindings(id)
		if err != nil {
			return nil, err
		}
		if err := work(tx); err != nil {
			return nil, err
		}
		after, err := tx.MemoryBindings(id)
		for _, b := range slices.Concat(before, after) {
			machines = append(machines, b.Machine)
		}
		slices.Sort(machines)
		return slices.Compact(machines), err
	})
}

// explain puts a failure of git in a server's terms.
func explain(err error) error {
	if failure, ok := errors.AsType[*git.Error](err); ok {
		return fmt.Errorf("in a Memory: %s", failure.Error())
	} else if errors.Is(err, git.ErrMissing) {
		return remote.Errorf(endpoint.CodeGitMissing, "Memory needs git 2.32 or later on the server. Install it there.")
	}
	return err
}
