package chat_test

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/agentteam/agentteam/api"
	"github.com/agentteam/agentteam/api/skill"
)

func skillFiles(name, description string, more ...api.SkillFile) api.SkillFiles {
	manifest := fmt.Appendf(nil, "---\nname: %s\ndescription: %s\n---\nDo it.\n", name, description)
	return api.SkillFiles{Files: append(more, api.SkillFile{Path: "SKILL.md", Content: manifest})}
}

// awaitSkill waits until the machine is told that the agent's one skill is so described,
// or with "" that it has none.
func (m *machine) awaitSkill(agent, description string) {
	m.r.t.Helper()
	for deadline := time.Now().Add(patience); ; time.Sleep(time.Millisecond) {
		has := m.told(agent).Skills
		if len(has) == 0 && description == "" || len(has) == 1 && has[0].Description == description {
			return
		} else if time.Now().After(deadline) {
			m.r.t.Fatalf("%s has %+v, want %q", agent, has, description)
		}
	}
}

func (r *rig) skillBlobs() int {
	return len(must(os.ReadDir(filepath.Join(r.dir, "skills", r.workspace))))
}

func refusedWith(t *testing.T, code string) func(any, error) {
	return func(_ any, err error) {
		t.Helper()
		if problem, ok := errors.AsType[*api.Problem](err); !ok || problem.Code != code {
			t.Errorf("got %v, want %s", err, code)
		}
	}
}

func TestAuthorsChangeReachesOnlyTheirOwnAgents(t *testing.T) {
	r := start(t)
	ann, author := r.person("ann")
	bob, other := r.person("bob")
	hers, his := r.machine("hers", ann, author), r.machine("his", bob, other)
	hers.agent("annbot")
	his.agent("bobbot")

	first := must(author.PutSkill(r.ctx, "notes", skillFiles("notes", "first")))
	must(author.AssignSkill(r.ctx, "annbot", "notes", ""))
	must(other.AssignSkill(r.ctx, "bobbot", "NOTES", first.Version))
	hers.awaitSkill("annbot", "first")
	his.awaitSkill("bobbot", "first")

	second := must(author.PutSkill(r.ctx, "notes", skillFiles("notes", "second")))
	hers.awaitSkill("annbot", "second")
	bobbot := r.as(his.told("bobbot").Token)
	if has := must(other.AgentSkills(r.ctx, "bobbot")); has[0].Version != first.Version || has[0].Latest != second.Version {
		t.Errorf("his agent has %+v", has)
	}
	refusedWith(t, api.CodePreconditionFailed)(other.AssignSkill(r.ctx, "bobbot", "notes", first.Version))
	refusedWith(t, api.CodeNameTaken)(other.PutSkill(r.ctx, "notes", skillFiles("notes", "his")))
	refusedWith(t, api.CodeNameTaken)(r.PutSkill(r.ctx, "notes", skillFiles("notes", "the workspace's owner's")))
	refusedWith(t, api.CodeForbidden)(other.DeleteSkill(r.ctx, "notes"))
	refusedWith(t, api.CodeNotFound)(author.AssignSkill(r.ctx, "bobbot", "notes", ""))
	refusedWith(t, api.CodeNotFound)(r.UnassignSkill(r.ctx, "bobbot", "notes"))
	refusedWith(t, api.CodeForbidden)(bobbot.AssignSkill(r.ctx, "bobbot", "notes", ""))
	refusedWith(t, api.CodeForbidden)(bobbot.UnassignSkill(r.ctx, "bobbot", "notes"))
	refusedWith(t, api.CodeForbidden)(bobbot.PutSkill(r.ctx, "own", skillFiles("own", "an agent's")))
	refusedWith(t, api.CodeForbidden)(bobbot.Skill(r.ctx, "notes"))
	refusedWith(t, api.CodeForbidden)(bobbot.AgentSkill(r.ctx, "annbot", "notes"))

	// Neither its end nor a new skill under its name changes his agent.
	must(author.DeleteSkill(r.ctx, "notes"))
	hers.awaitSkill("annbot", "")
	must(author.PutSkill(r.ctx, "notes", skillFiles("notes", "third")))
	if kept := must(bobbot.AgentSkill(r.ctx, "bobbot", "notes")); kept.Description != "first" || r.skillBlobs() != 2 {
		t.Errorf("his agent has %+v, and the server %d versions", kept.SkillRef, r.skillBlobs())
	}
	must(other.AssignSkill(r.ctx, "bobbot", "notes", ""))
	his.awaitSkill("bobbot", "third")

	must(r.DeleteSkill(r.ctx, "notes")) // as the workspace's owner
	must(other.UnassignSkill(r.ctx, "bobbot", "notes"))
	if his.awaitSkill("bobbot", ""); r.skillBlobs() != 0 {
		t.Errorf("%d versions are left", r.skillBlobs())
	}
}

func TestLargestSkillComesBackWholeAndARefusalKeepsIt(t *testing.T) {
	r := start(t)
	data := api.SkillFile{Path: "assets/data.bin", Content: make([]byte, skill.MaxSize-100), Executable: true}
	data.Content[7] = 0xff
	saved := must(r.PutSkill(r.ctx, "big", skillFiles("big", "large", data)))

	refusedWith(t, "TOO_LARGE")(r.PutSkill(r.ctx, "big", skillFiles("big", "many", slices.Repeat([]api.SkillFile{{Path: "x", Content: []byte("x")}}, skill.MaxFiles)...)))
	refusedWith(t, "BAD_REQUEST")(r.PutSkill(r.ctx, "big", skillFiles("big", "out", api.SkillFile{Path: "../x", Content: []byte("x")})))
	refusedWith(t, "BAD_REQUEST")(r.PutSkill(r.ctx, "big", skillFiles("other", "misnamed")))
	refusedWith(t, api.CodeNotFound)(r.Skill(r.ctx, "no\x00such"))
	r.restart()
	if back := must(skill.New(must(r.Skill(r.ctx, "big")).Files)); back.Version != saved.Version || len(must(r.Skills(r.ctx))) != 1 {
		t.Errorf("saved %+v, and got back %+v", saved, back.SkillRef)
	}
}
