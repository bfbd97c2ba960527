package memory

import (
	"context"
	"io"

	"github.com/agentteam/agentteam/api"
	"github.com/agentteam/agentteam/internal/notes"
	"github.com/agentteam/agentteam/server/auth"
	"github.com/agentteam/agentteam/server/store"
)

// Advertise opens git's smart HTTP protocol for a service.
func (s *Service) Advertise(ctx context.Context, actor auth.Actor, ref, service string, modern bool) ([]byte, error) {
	need := api.MemoryRead
	if service == notes.ReceivePack {
		need = api.MemoryWrite
	}
	m, err := reach(s.Store.View(ctx), actor, ref, need)
	if err != nil {
		return nil, err
	}
	refs, err := s.repository(m.ID).Advertise(ctx, service, modern)
	return refs, explain(err)
}

// Upload answers a fetch. The caller closes the answer.
func (s *Service) Upload(ctx context.Context, actor auth.Actor, ref string, request io.Reader, modern bool) (io.ReadCloser, error) {
	m, err := reach(s.Store.View(ctx), actor, ref, api.MemoryRead)
	if err != nil {
		return nil, err
	}
	answer, err := s.repository(m.ID).Upload(ctx, request, modern)
	return answer, explain(err)
}

// Receive takes a push, and returns git's report on it.
func (s *Service) Receive(ctx context.Context, actor auth.Actor, ref string, request io.Reader) (string, error) {
	m, err := reach(s.Store.View(ctx), actor, ref, api.MemoryWrite)
	if err != nil {
		return "", err
	}
	report, moved, err := s.repository(m.ID).Receive(ctx, request, func() error {
		_, err := reach(s.Store.View(ctx), actor, m.ID, api.MemoryWrite)
		return err
	})
	if moved {
		s.revised(actor.Workspace, m.ID)
	}
	return report, explain(err)
}

// revised tells the bound machines of a new commit, and has the repository packed. The
// commit stands whatever becomes of that: a machine also looks on each new link.
func (s *Service) revised(workspaceID, id string) {
	if err := s.update(s.life, workspaceID, id, func(tx *store.Tx) error { return tx.ReviseMemory(id) }); err != nil {
		s.Logger.Error("cannot tell machines that a Memory has changed", "memory", id, "error", err)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.untidy[id] {
		return
	}
	s.untidy[id] = true
	s.tidying.Go(func() {
		if err := s.repository(id).Tidy(s.life); err != nil && s.life.Err() == nil {
			s.Logger.Warn("cannot pack a Memory", "memory", id, "error", err)
		}
		s.mu.Lock()
		defer s.mu.Unlock()
		delete(s.untidy, id)
	})
}
