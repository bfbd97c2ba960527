//go:build e2e && linux

package agents

import (
	"context"
	"fmt"
	"strings"
	"testing"

	"github.com/agentteam/agentteam/api"
	"github.com/agentteam/agentteam/bench/rig"
	"github.com/agentteam/agentteam/daemon/agent/modeltest"
)

func TestAgentHandsATaskToAnotherMachineWhichFindsItsNote(t *testing.T) {
	type object = map[string]any
	s := newOwnerSite(t, "codex")
	desk := must(s.server.Join(s.ctx, rig.MachineConfig{Name: "desk", Folder: t.TempDir()}))
	s.install(desk, "claude")
	s.check(desk.Start())
	s.check(desk.Await(s.ctx, func(m api.Machine) bool { return m.Online }))
	s.run(0, "agent", "create", "scout", "--machine", "laptop", "--runtime", "codex")
	s.run(0, "agent", "create", "fixer", "--machine", "desk", "--runtime", "claude", "--mode", "allow_all")
	s.run(0, "channel", "create", "release", "scout", "fixer")
	if _, offered := s.modelSees("scout", "hello there").Find("memory_search"); offered {
		t.Error("an agent without a Memory has its tools")
	}
	s.run(0, "memory", "create", "team")
	s.run(0, "memory", "bind", "team", "scout")
	s.run(0, "memory", "bind", "team", "fixer")

	s.model.On("task 1 is yours",
		modeltest.Use("claim_task", object{"task": 1}),
		modeltest.Use("memory_write", object{"path": "leak.md", "text": "# The leak\n\nThe pool leaks when flushQuota is zero.\n"}),
		modeltest.Use("update_task", object{"task": 1, "assignee": "fixer", "note": "over to you, see the notes"}),
		modeltest.Say("Handed over."))
	// What the second agent learns of the note, it can only have from its Memory.
	s.model.On("over to you, see the notes",
		modeltest.Use("claim_task", object{"task": 1}),
		modeltest.Use("memory_search", object{"query": "pool leaks"}),
		modeltest.Shell("agentteam exec memory_read --path leak.md | agentteam exec update_task 1 --status done --note -"),
		modeltest.Say("Mended."))
	s.run(0, "task", "create", "Find out why it runs dry", "--for", "scout")

	var task api.Task
	s.check(rig.Await(s.ctx, func(ctx context.Context) (err error) {
		if task, err = s.api.Task(ctx, "1"); err == nil && !task.Status.Ended() {
			err = fmt.Errorf("the task is %+v", task)
		}
		return err
	}))
	if task.Status != api.TaskDone || task.Assignee.Name != "fixer" || !strings.Contains(task.Note, "flushQuota is zero") {
		t.Errorf("the task is %+v", task)
	}
	if found := s.model.Requests("over to you, see the notes")[2].Results[1]; !strings.Contains(found, "leak.md") || !strings.Contains(found, "flushQuota") {
		t.Errorf("the search gave %q", found)
	}
}
