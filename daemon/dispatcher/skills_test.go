package dispatcher

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/agentteam/agentteam/api"
	"github.com/agentteam/agentteam/api/skill"
)

func manifest(name, description string) []byte {
	return fmt.Appendf(nil, "---\nname: %s\ndescription: %s\n---\n", name, description)
}

func (r *rig) Skill(_ context.Context, _, name string) (api.SkillFolder, error) {
	folder, ok := r.skills.LoadAndDelete(name)
	if !ok {
		return api.SkillFolder{}, errors.New("it was fetched before")
	}
	return folder.(api.SkillFolder), nil
}

// assign makes a skill the agent's only one. The server gives it once.
func (r *rig) assign(agent, name, description string) {
	folder, err := skill.New([]api.SkillFile{{Path: skill.Manifest, Content: manifest(name, description)}})
	must(r.t, err)
	r.skills.Store(name, folder)
	settings := r.known[agent]
	settings.Skills = []api.SkillRef{folder.SkillRef}
	r.known[agent] = settings
	r.connect()
}

func TestChangedSkillStartsANewProcessAndAnUnchangedOneIsNotFetchedAgain(t *testing.T) {
	own := t.TempDir()
	r := newRig(t, func(r *rig) { r.config.SkillDirs = func() []string { return []string{own} } })
	r.hire("a", "scripted", api.ModeAsk)
	turn := func() string {
		id := r.send("a", "hi")
		r.want(id, api.TurnCompleted, "echo: hi")
		return id
	}
	r.assign("a", "notes", "first")
	if id := turn(); !r.shown(id, api.AgentNotice, "needs a file named SKILL.md") || !strings.Contains(r.lastPrompt().Text, "notes: first") {
		t.Errorf("no word of the profile's broken skill, or none of the server's in %q", r.lastPrompt().Text)
	}
	pid := r.lastPrompt().PID
	if id := turn(); r.lastPrompt().PID != pid || r.shown(id, api.AgentNotice, "SKILL.md") {
		t.Error("nothing changed, but the process or the notice is new")
	}
	r.want(r.send("a", "/stop"), api.TurnCompleted, anyText)
	turn()

	pid = r.lastPrompt().PID
	r.assign("a", "notes", "second")
	if turn(); r.lastPrompt().PID == pid || !strings.Contains(r.lastPrompt().Text, "notes: second") {
		t.Errorf("after a change it got %q", r.lastPrompt().Text)
	}
	must(t, os.WriteFile(filepath.Join(own, "SKILL.md"), manifest("notes", "the machine's"), 0o600))
	if turn(); !strings.Contains(r.lastPrompt().Text, "notes: the machine's") || strings.Contains(r.lastPrompt().Text, "second") {
		t.Errorf("with a namesake in the profile it got %q", r.lastPrompt().Text)
	}
	shelves, _ := filepath.Glob(filepath.Join(r.stateDir(r.known["a"].ID), ".runtime/skills/*"))
	if inFolder, _ := os.ReadDir(r.app); len(shelves) > 2 || len(inFolder) > 0 {
		t.Errorf("the machine keeps %q, and the folder has %v", shelves, inFolder)
	}

	r.assign("a", "lost", "not to be had")
	r.skills.Clear()
	if s := r.want(r.send("a", "hi"), api.TurnFailed, api.CodeRuntimeConfig); !strings.Contains(s.Detail, "the skill lost") {
		t.Errorf("got %q", s.Detail)
	}
}

func TestWhatIsAmissIsToldOnce(t *testing.T) {
	r := newRig(t, func(r *rig) { r.config.Notices = func(_, _ string) []string { return []string{"a note is unsent"} } })
	r.hire("a", "scripted", api.ModeAsk)
	for _, first := range []bool{true, false} {
		id := r.send("a", "hi")
		if r.want(id, api.TurnCompleted, "echo: hi"); r.shown(id, api.AgentNotice, "unsent") != first {
			t.Errorf("the notice is wrong where first is %t", first)
		}
	}
}
