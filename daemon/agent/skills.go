package agent

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/agentteam/agentteam/api"
	"github.com/agentteam/agentteam/api/skill"
)

// Skill is offered to a runtime beside the owner's own.
type Skill struct {
	api.SkillRef
	// Load is called only if the machine lacks the files. For a skill that has changed
	// since, it gives the new version, and for one that is gone the zero value.
	Load func(context.Context) (api.SkillFolder, error) `json:"-"`
}

// SkillOf offers a folder that is at hand.
func SkillOf(folder api.SkillFolder) Skill {
	return Skill{folder.SkillRef, func(context.Context) (api.SkillFolder, error) { return folder, nil }}
}

// BuiltinSkill makes a skill of the text of a SKILL.md that is part of the program. It
// panics if that is not valid.
func BuiltinSkill(manifest string) Skill {
	folder, err := skill.New([]api.SkillFile{{Path: skill.Manifest, Content: []byte(manifest)}})
	if err != nil {
		panic(err)
	}
	return SkillOf(folder)
}

// distinct returns a copy of skills that has only the first of each name.
func distinct(skills []Skill) (first []Skill) {
	for _, offered := range skills {
		if !slices.ContainsFunc(first, func(s Skill) bool { return s.Name == offered.Name }) {
			first = append(first, offered)
		}
	}
	return first
}

// Shelf is a directory that holds a launch's skills, or "" if there are none. It is
// named for its content, because runtimes tell the model where a skill is, and a new
// path would cost the provider's cache. It has the form of a plugin of Claude Code.
type Shelf string

// Skills has a folder for each skill.
func (s Shelf) Skills() string { return filepath.Join(string(s), "skills") }

func shelfFor(stateDir string, skills []Skill) Shelf {
	sum := sha256.New()
	for _, s := range skills {
		fmt.Fprintln(sum, s.Name, s.Version)
	}
	return Shelf(filepath.Join(stateDir, "skills", fmt.Sprintf("%.6x", sum.Sum(nil))))
}

// shelves keeps each shelf as long as a process uses it, and an agent's latest after
// that. It trusts none that an earlier daemon left, which a power cut may have emptied.
type shelves struct {
	mu    sync.Mutex
	users map[Shelf]int // has each one that this daemon has filled and kept
}

// take returns the shelf of a launch, which stays until the process ends.
func (s *shelves) take(ctx context.Context, h *Host) (Shelf, error) {
	if len(h.Skills) == 0 {
		return "", nil
	}
	shelf := shelfFor(h.StateDir, h.Skills)
	if s.hold(h.Context(), shelf, "") == nil {
		return shelf, nil
	}
	draft := Shelf(filepath.Join(h.scratch, "shelf"))
	if err := fill(ctx, draft, h.Skills); err != nil {
		return "", err
	}
	// What was loaded may be newer than what was asked for.
	shelf = shelfFor(h.StateDir, h.Skills)
	return shelf, s.hold(h.Context(), shelf, draft)
}

// hold keeps a shelf until life ends. If there is none yet, draft becomes it, and the
// agent's shelves that nothing uses go.
func (s *shelves) hold(life context.Context, shelf, draft Shelf) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	_, filled := s.users[shelf]
	if _, err := os.Stat(string(shelf)); !filled || err != nil {
		if draft == "" {
			return fs.ErrNotExist
		}
		parent := filepath.Dir(string(shelf))
		others, _ := os.ReadDir(parent)
		for _, entry := range others {
			if other := Shelf(filepath.Join(parent, entry.Name())); s.users[other] == 0 {
				delete(s.users, other)
				_ = os.RemoveAll(string(other)) // The next change tries again.
			}
		}
		if err := errors.Join(os.MkdirAll(parent, 0o700), os.Rename(string(draft), string(shelf))); err != nil {
			return err
		}
	}
	s.users[shelf]++
	context.AfterFunc(life, func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.users[shelf]--
	})
	return nil
}

// fill writes skills onto a shelf, and sets their versions to those that it got.
func fill(ctx context.Context, shelf Shelf, skills []Skill) error {
	plugin := filepath.Join(string(shelf), ".claude-plugin")
	for _, dir := range []string{shelf.Skills(), plugin} {
		if err := os.MkdirAll(dir, 0o700); err != nil {
			return err
		}
	}
	loads, ctx := errgroup.WithContext(ctx)
	loads.SetLimit(8)
	loads.Go(func() error {
		return os.WriteFile(filepath.Join(plugin, "plugin.json"), []byte(`{"name": "agentteam"}`), 0o600)
	})
	for i := range skills {
		loads.Go(func() error {
			if err := skills[i].put(ctx, shelf); err != nil {
				return fmt.Errorf("the skill %s is not ready: %w", skills[i].Name, err)
			}
			return nil
		})
	}
	return loads.Wait()
}

func (s *Skill) put(ctx context.Context, shelf Shelf) error {
	folder, err := s.Load(ctx)
	if s.Version = folder.Version; err != nil || folder.Version == "" {
		return err
	}
	// A server's word is not taken for what becomes a path.
	if folder, err = skill.New(folder.Files); err != nil {
		return err
	}
	dir := filepath.Join(shelf.Skills(), folder.Name)
	if err := skill.Write(dir, folder.Files); err != nil {
		return err
	}
	at := slices.IndexFunc(folder.Files, func(f api.SkillFile) bool { return f.Path == skill.Manifest })
	manifest, err := skill.ForRuntime(folder.Files[at].Content)
	if err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(dir, skill.Manifest), manifest, 0o600)
}
