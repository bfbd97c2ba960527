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
	"github.com/agentteam/agentteam/api/endpoint"
	"github.com/agentteam/agentteam/api/skill"
	"github.com/agentteam/agentteam/daemon/tools"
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

func TestLaunchesKeepTheirOwnTokens(t *testing.T) {
	r := newRig(t)
	r.hire("a", "scripted", api.ModeAsk)
	for _, text := range []string{"one", "two", "/stop", "three"} {
		r.want(r.send("a", text), api.TurnCompleted, anyText)
	}
	page, err := r.launches(t.Context(), endpoint.LaunchesInput{Limit: 1})
	must(t, err)
	older, err := r.launches(t.Context(), endpoint.LaunchesInput{Before: page.Launches[0].ID})
	must(t, err)
	if !page.More || older.More || len(older.Launches) != 1 {
		t.Fatalf("got %+v, then %+v", page, older)
	}
	for turns, l := range map[int64]api.Launch{1: page.Launches[0], 2: older.Launches[0]} {
		ours := l.Context[0]
		if l.Turns != turns || l.Usage[0].Input != 10*turns || l.Resumed != (turns == 1) || ours.Tokens != ours.Bytes*turns/4 || int(ours.Bytes) != len(r.prompts()[0].Text)-len("\none") {
			t.Errorf("after %d turns: %+v", turns, l)
		}
	}
}

func TestMeterCountsARoundOfCallsAsOneRequest(t *testing.T) {
	m := &meter{size: map[api.ContextPart]int64{api.ContextTools: 400}, sent: map[api.ContextPart]int64{}, ours: map[string]bool{}}
	m.sentTurn("From ann: hi", api.Message{Text: "hi"})
	for _, event := range []api.AgentEvent{
		{Kind: api.AgentThinking},
		{Kind: api.AgentToolCall, Tool: &api.ToolCall{ID: "1", Name: "mcp__" + tools.ServerName + "__read_history"}},
		{Kind: api.AgentToolCall, Tool: &api.ToolCall{ID: "2", Name: "Bash"}},
		{Kind: api.AgentToolResult, Tool: &api.ToolCall{ID: "2", Output: "not ours"}},
		{Kind: api.AgentToolResult, Tool: &api.ToolCall{ID: "1", Output: strings.Repeat("x", 80)}},
		{Kind: api.AgentText},
		{Kind: api.AgentText},
	} {
		m.observe(event)
	}
	got := m.reading()
	if want := "2 2 [{instructions 0 0} {tools 400 200} {skills 0 0} {framing 10 5} {results 80 20}]"; fmt.Sprint(got.Requests, got.ToolCalls, got.Context) != want {
		t.Errorf("got %+v, want %s", got, want)
	}
}
