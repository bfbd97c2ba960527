package memory

import (
	"context"
	"errors"
	"strings"

	"github.com/agentteam/agentteam/api"
	"github.com/agentteam/agentteam/api/endpoint"
	"github.com/agentteam/agentteam/server/auth"
	"github.com/agentteam/agentteam/server/store"
	"github.com/agentteam/agentteam/session/remote"
)

// reach finds a Memory to which the actor has at least that access.
func reach(v store.View, actor auth.Actor, ref string, need api.MemoryAccess) (api.Memory, error) {
	m, err := v.MemoryOf(actor.ID, actor.Workspace, ref)
	switch {
	case errors.Is(err, store.ErrNotFound):
		return m, remote.Errorf(api.CodeNotFound, `You have no Memory %.80q. "agentteam memory list" shows those that you may read.`, ref)
	case err == nil && need == api.MemoryWrite && m.Access != need:
		return api.Memory{}, remote.Errorf(endpoint.CodeReadOnly, "You may only read %s. Its owner, %s, can open it for writing.", m.Name, m.Owner.Name)
	}
	return m, err
}

func mustOwn(actor auth.Actor, m api.Memory) error {
	if actor.ID != m.Owner.ID {
		return remote.Errorf(api.CodeForbidden, "Only the owner of %s may do that. Ask %s.", m.Name, m.Owner.Name)
	}
	return nil
}

// administer changes who reaches a Memory.
func (s *Service) administer(ctx context.Context, actor auth.Actor, ref string, change func(*store.Tx, api.Memory) error) (api.Memory, error) {
	if actor.Kind != api.MemberPerson {
		return api.Memory{}, auth.ErrAgent
	}
	m, err := reach(s.Store.View(ctx), actor, ref, api.MemoryRead)
	if err != nil {
		return m, err
	}
	err = s.update(ctx, actor.Workspace, m.ID, func(tx *store.Tx) error {
		// Only what is read in the transaction stays true.
		m, err := reach(tx.View, actor, m.ID, api.MemoryRead)
		if err != nil {
			return err
		}
		tx.NoteRevocation()
		return change(tx, m)
	})
	if err != nil {
		return api.Memory{}, err
	}
	return s.Get(ctx, actor, m.ID)
}

// Bind gives one of the actor's agents a clone, or changes its access.
func (s *Service) Bind(ctx context.Context, actor auth.Actor, ref, agentRef string, access api.MemoryAccess) (api.Memory, error) {
	return s.administer(ctx, actor, ref, func(tx *store.Tx, m api.Memory) error {
		agent, err := tx.AgentOf(actor.ID, actor.Workspace, strings.TrimPrefix(agentRef, "@"))
		if errors.Is(err, store.ErrNotFound) {
			return remote.Errorf(api.CodeNotFound, `You have no agent %.80q. "agentteam agent list" shows yours.`, agentRef)
		} else if err != nil {
			return err
		}
		if access == api.MemoryWrite && m.Access != access {
			return remote.Errorf(endpoint.CodeReadOnly, "You may only read %s, so your agents may too. Bind it read-only.", m.Name)
		}
		auth.Detail(ctx, string(access))
		if err := tx.SetMemoryBinding(m.ID, agent.ID, access); err != nil {
			return err
		}
		bound, err := tx.MemoriesOf(agent.ID, actor.Workspace)
		if len(bound) > api.MaxBindings {
			return remote.Errorf(remote.CodeTooLarge, "An agent may have %d Memories. Unbind one from %s first.", api.MaxBindings, agent.Name)
		}
		return err
	})
}

// Unbind takes a Memory from an agent. The owner of either may.
func (s *Service) Unbind(ctx context.Context, actor auth.Actor, ref, agentRef string) (api.Memory, error) {
	return s.administer(ctx, actor, ref, func(tx *store.Tx, m api.Memory) error {
		bindings, err := tx.MemoryBindings(m.ID)
		if err != nil {
			return err
		}
		for _, b := range bindings {
			if (b.Agent.ID == agentRef || strings.EqualFold(b.Agent.Name, strings.TrimPrefix(agentRef, "@"))) && (actor.ID == b.Owner.ID || actor.ID == m.Owner.ID) {
				return tx.SetMemoryBinding(m.ID, b.Agent.ID, "")
			}
		}
		return remote.Errorf(api.CodeNotFound, `%s is not bound to %.80q. "agentteam memory list" shows its agents.`, m.Name, agentRef)
	})
}

// Grant sets the access of a member or of [api.Everyone], or with "" takes it back.
// Their agents lose whatever they do.
func (s *Service) Grant(ctx context.Context, actor auth.Actor, ref, memberRef string, access api.MemoryAccess) (api.Memory, error) {
	return s.administer(ctx, actor, ref, func(tx *store.Tx, m api.Memory) (err error) {
		if err := mustOwn(actor, m); err != nil {
			return err
		}
		member := api.Member{ID: api.Everyone}
		if memberRef != api.Everyone {
			member, err = tx.Person(actor.Workspace, strings.TrimPrefix(memberRef, "@"))
		}
		switch {
		case errors.Is(err, store.ErrNotFound):
			return remote.Errorf(api.CodeNotFound, "The workspace has no member %.80q. Invite them first.", memberRef)
		case err != nil:
			return err
		case member.ID == actor.ID:
			return remote.Errorf(remote.CodeBadRequest, "%s is yours already. Name another member.", m.Name)
		}
		auth.Detail(ctx, string(access))
		if err := tx.SetMemoryGrant(m.ID, member.ID, access); err != nil {
			return err
		}
		return trimBindings(tx, actor.Workspace, m.ID)
	})
}

// trimBindings leaves no agent more access than its owner has.
func trimBindings(tx *store.Tx, workspaceID, id string) error {
	bindings, err := tx.MemoryBindings(id)
	if err != nil {
		return err
	}
	for _, b := range bindings {
		owners, err := tx.MemoryOf(b.Owner.ID, workspaceID, id)
		if errors.Is(err, store.ErrNotFound) || err == nil && owners.Access == api.MemoryRead {
			err = tx.SetMemoryBinding(id, b.Agent.ID, owners.Access)
		}
		if err != nil {
			return err
		}
	}
	return nil
}
