// Package skills keeps a workspace's skills, and says which agents have them.
//
// A skill steers what runs on a machine, so nobody's change reaches another person's
// agent. Only its author changes a skill, and their own agents follow. Any other agent
// keeps the version that its owner assigned, even after the skill is deleted.
//
// Methods act for an [auth.Actor]. A refusal is a *remote.Error that may be shown to them.
package skills

import (
	"context"
	"errors"
	"log/slog"
	"strings"

	"github.com/agentteam/agentteam/api"
	"github.com/agentteam/agentteam/api/skill"
	"github.com/agentteam/agentteam/server/auth"
	"github.com/agentteam/agentteam/server/store"
	"github.com/agentteam/agentteam/session/remote"
)

const (
	maxPerWorkspace = 1000
	maxPerAgent     = 50
)

// Agents knows people's agents, and reaches their machines.
type Agents interface {
	// Reconfigure runs a transaction, and then has the machines that it names told
	// what their agents are now.
	Reconfigure(ctx context.Context, workspaceID string, work func(*store.Tx) (machineIDs []string, err error)) error
}

// Service is safe for concurrent use.
type Service struct {
	store  *store.Store
	agents Agents
	blobs  blobs
	logger *slog.Logger
}

// New returns a service that keeps its files below the directory blobsDir.
func New(st *store.Store, agents Agents, blobsDir string, logger *slog.Logger) (*Service, error) {
	blobs, err := openBlobs(blobsDir)
	return &Service{store: st, agents: agents, blobs: blobs, logger: logger}, err
}

func find(v store.View, actor auth.Actor, ref string) (api.Skill, error) {
	if err := actor.OnlyPeople(); err != nil {
		return api.Skill{}, err
	}
	found, err := v.Skill(actor.Workspace, ref)
	if errors.Is(err, store.ErrNotFound) {
		err = remote.Errorf(api.CodeNotFound, `There is no skill %.80q. "agentteam skill list" shows those of the workspace.`, ref)
	}
	return found, err
}

// List gives all of the workspace's skills.
func (s *Service) List(ctx context.Context, actor auth.Actor) (api.Skills, error) {
	if err := actor.OnlyPeople(); err != nil {
		return api.Skills{}, err
	}
	all, err := s.store.View(ctx).Skills(actor.Workspace)
	return api.Skills{Skills: all}, err
}

// Read gives a skill's latest version, by its name or ID.
func (s *Service) Read(ctx context.Context, actor auth.Actor, ref string) (api.SkillFolder, error) {
	return s.blobs.read(actor.Workspace, func() (string, error) {
		found, err := find(s.store.View(ctx), actor, ref)
		return found.Version, err
	})
}

// Put creates the actor's skill of that name, or replaces all of its files.
func (s *Service) Put(ctx context.Context, actor auth.Actor, name string, files []api.SkillFile) (saved api.Skill, err error) {
	if err := actor.OnlyPeople(); err != nil {
		return saved, err
	}
	folder, err := skill.New(files)
	if err != nil {
		return saved, err
	}
	if !strings.EqualFold(name, folder.Name) {
		return saved, remote.Errorf(remote.CodeBadRequest, "%s names the skill %s, and the request %.80q. Use one name in both.", skill.Manifest, folder.Name, name)
	}
	err = s.change(ctx, actor, func(tx *store.Tx) ([]store.Agent, error) {
		if saved, err = placeFor(tx, actor, folder.Name); err != nil {
			return nil, err
		}
		if err := s.blobs.write(actor.Workspace, folder); err != nil || saved.Version == folder.Version {
			return nil, err
		}
		saved.SkillRef, saved.Size, saved.Updated = folder.SkillRef, skill.Size(folder.Files), store.Now()
		if err := tx.SaveSkill(saved); err != nil {
			return nil, err
		}
		return followers(tx, actor, saved, func(agentID string) error { return tx.AssignSkill(agentID, saved) })
	})
	return saved, err
}

// placeFor returns the skill that the actor may write under a name, which may be a new one.
func placeFor(tx *store.Tx, actor auth.Actor, name string) (api.Skill, error) {
	existing, err := tx.Skill(actor.Workspace, name)
	if err == nil && existing.Author.ID != actor.ID {
		err = remote.Errorf(api.CodeNameTaken, "The skill %s is %s's, and only they can change it. Give yours another name in its %s.", name, existing.Author.Name, skill.Manifest)
	}
	if !errors.Is(err, store.ErrNotFound) {
		return existing, err
	}
	count, err := tx.CountSkills()
	if count >= maxPerWorkspace {
		err = remote.Errorf(remote.CodeTooLarge, "A workspace may have %d skills. Delete one first.", maxPerWorkspace)
	}
	return api.Skill{ID: store.NewID("sk"), Author: api.Ref{ID: actor.ID, Name: actor.Name}}, err
}

// Delete takes a skill off the list, and from the actor's own agents. It is for the
// skill's author, and for the workspace's owner, who may have to clear up after one.
func (s *Service) Delete(ctx context.Context, actor auth.Actor, ref string) (gone api.Skill, err error) {
	err = s.change(ctx, actor, func(tx *store.Tx) ([]store.Agent, error) {
		if gone, err = find(tx.View, actor, ref); err != nil {
			return nil, err
		}
		if owner, err := tx.OwnsWorkspace(actor.ID); err != nil {
			return nil, err
		} else if !owner && gone.Author.ID != actor.ID {
			return nil, remote.Errorf(api.CodeForbidden, "The skill %s is %s's. Only they and the workspace's owner can delete it.", gone.Name, gone.Author.Name)
		}
		if err := tx.DeleteSkill(gone.ID); err != nil {
			return nil, err
		}
		return followers(tx, actor, gone, func(agentID string) error { return tx.UnassignSkill(agentID, gone.Name) })
	})
	return gone, err
}

// followers applies a change to those of the actor's agents that have a skill.
func followers(tx *store.Tx, actor auth.Actor, of api.Skill, apply func(agentID string) error) ([]store.Agent, error) {
	agents, err := tx.AgentsWithSkill(actor.ID, of.ID)
	for _, agent := range agents {
		if err == nil {
			err = apply(agent.ID)
		}
	}
	return agents, err
}

// change runs work, which returns the agents that it changed, and then deletes the
// versions that nothing has any more.
func (s *Service) change(ctx context.Context, actor auth.Actor, work func(*store.Tx) ([]store.Agent, error)) error {
	err := s.agents.Reconfigure(ctx, actor.Workspace, func(tx *store.Tx) (machines []string, err error) {
		agents, err := work(tx)
		for _, agent := range agents {
			machines = append(machines, agent.Machine.ID)
		}
		return machines, err
	})
	if err != nil {
		return err
	}
	// In a transaction, no other change is between writing a file and naming it.
	err = s.store.Update(context.WithoutCancel(ctx), actor.Workspace, func(tx *store.Tx) error {
		wanted, err := tx.SkillVersions()
		if err != nil {
			return err
		}
		return s.blobs.keepOnly(actor.Workspace, wanted)
	})
	if err != nil {
		s.logger.Warn("old versions of skills stay until the next change", "error", err)
	}
	return nil
}
