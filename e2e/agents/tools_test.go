//go:build unix

package agents

import (
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/agentteam/agentteam/api"
	"github.com/agentteam/agentteam/api/client"
	"github.com/agentteam/agentteam/daemon/agent/acp/acptest"
	"github.com/agentteam/agentteam/daemon/tools"
)

// inside is a shell that an agent has started, in a turn that lasts until end.
type inside struct {
	*site
	credential, cwd, stdin string
	end                    func()
}

func (s *site) enter(conversation, mention string) *inside {
	gate := filepath.Join(s.t.TempDir(), "gate")
	turn := s.begin("send", conversation, mention+" [[env "+tools.ExecVariable+"]][[wait "+gate+"]]", "--wait")
	return &inside{site: s, credential: turn.prints(`(http://\S+ \w+)\n`), cwd: s.app, end: func() {
		s.check(os.WriteFile(gate, nil, 0o600))
		turn.exits(0)
	}}
}

func (in *inside) exec(status int, args ...string) printed {
	in.t.Helper()
	cmd := exec.CommandContext(in.ctx, in.server.Config.Binary, append([]string{"exec"}, args...)...)
	cmd.Env, cmd.Dir, cmd.Stdin = []string{tools.ExecVariable + "=" + in.credential}, in.cwd, strings.NewReader(in.stdin)
	output, _ := cmd.CombinedOutput()
	in.t.Logf("$ agentteam exec %s\n%.1500s", strings.Join(args, " "), output)
	if cmd.ProcessState.ExitCode() != status {
		in.t.Fatalf("%s, want status %d", cmd.ProcessState, status)
	}
	return printed{in.t, string(output)}
}

func TestAgentSendsAndReadsMessages(t *testing.T) {
	s := scriptedSite(t)
	s.run(0, "agent", "create", "tester", "--runtime", "scripted")
	s.run(0, "channel", "create", "release", "fixer", "tester")
	s.run(0, "channel", "create", "private", "tester")
	s.run(0, "send", "private", "the swordfish plan")
	in := s.enter("fixer", "")
	in.exec(0).has(`^send_message +Send`, `^more `)
	in.exec(0, "update-task", "--help").has(`exec update_task TASK \[flags\]`, `--status string +open\|in_progress`)
	in.exec(1, "send_message").has("TEXT is missing")
	in.exec(1, "memory_search", "x").has("no tool")
	owner := in.exec(0, "list_conversations").has(`"#release".*"tester \(agent\)"`, `"name":"(@\w+)".*"here":true`)

	// The call waits for the new link, and takes the token that comes with it.
	s.server.Kill()
	s.check(s.server.Start(s.ctx))
	in.exec(0, "send_message", "Half way.")
	in.exec(0, "send_message", "The swordfish is ready.", "--to", "Release")
	in.exec(0, "send_message", "For you.", "--to", owner)
	in.exec(1, "send_message", "Hello.", "--to", "#private").has("no conversation")
	in.exec(1, "send_message", "Hello.", "--to", "@tester").has("write @tester in a message to #release")
	s.run(0, "history", "fixer").has(`(?s)Half way.*For you`)
	in.exec(0, "search_history", `"swordfish"* -(`).has(`\A[^\n]*"in":"#release"[^\n]*is ready[^\n]*\n\z`)
	in.exec(1, "read_history", "--in", "private").has("no conversation")

	for i := range 30 {
		must(s.api.Send(s.ctx, "release", api.NewMessage{Text: fmt.Sprint("note ", i, " ", strings.Repeat("x", 350))}, ""))
	}
	cursor := in.exec(0, "read_history", "--in", "#release").has(`\A.*note 29 `, `bytes more, call more with cursor (\S+)\]`)
	cursor = in.exec(0, "more", cursor).has(`note 5 `, `older ones, call more with cursor (\S+)\]`)
	in.exec(0, "more", cursor).has(`\A.*note 4 `, `is ready.*\n\z`)

	attachesOnlyFromItsFolder(in)

	in.end()
	in.exec(1, "send_message", "Late.").has("not in a turn")
	s.run(0, "send", "fixer", "/stop", "--wait")
	in.exec(1, "send_message", "Later.").has("has ended")
	s.check(s.laptop.Stop())
	in.exec(1, "send_message", "Too late.").has("it has stopped")
}

func attachesOnlyFromItsFolder(in *inside) {
	s, report := in.site, strings.Repeat("a line of the report\n", 50_000)
	in.cwd = filepath.Join(s.app, "out")
	s.check(os.Mkdir(in.cwd, 0o700))
	s.check(os.WriteFile(filepath.Join(in.cwd, "report.txt"), []byte(report), 0o600))
	s.check(os.WriteFile(filepath.Join(s.dir, "secret"), []byte("hush"), 0o600))
	s.check(os.Symlink("../../secret", filepath.Join(in.cwd, "link")))
	s.check(syscall.Mkfifo(filepath.Join(in.cwd, "fifo"), 0o600))
	s.check(os.WriteFile(filepath.Join(in.cwd, "huge"), nil, 0o600))
	s.check(os.Truncate(filepath.Join(in.cwd, "huge"), api.MaxAttachment+1))
	for path, why := range map[string]string{
		"../../secret": "inside your folder", filepath.Join(s.dir, "secret"): "inside your folder",
		"link": "out of the folder", "fifo": "FIFO", ".": "directory", "absent": "no such file", "huge": "1 GiB",
	} {
		in.exec(1, "send_message", "Never.", "--files", "report.txt", "--files", path).has("nothing was sent", why)
	}
	s.check(os.Remove(filepath.Join(in.cwd, "huge")))
	in.stdin = "From a pipe."
	in.exec(0, "send_message", "-", "--files", "report.txt")
	last := must(s.api.History(s.ctx, "fixer", client.Page{Limit: 2})).Messages
	if last[0].Text != "For you." || last[1].Text != in.stdin || len(last[1].Attachments) != 1 {
		s.t.Fatalf("the last messages are %+v", last)
	}
	file := must(s.api.OpenAttachment(s.ctx, last[1].Attachments[0].ID))
	defer file.Close()
	if string(must(io.ReadAll(file))) != report {
		s.t.Error("the attachment is not the file")
	}
}

func TestAgentKeepsTasksSchedulesAndAReview(t *testing.T) {
	s := scriptedSite(t)
	s.run(0, "agent", "create", "tester", "--runtime", "scripted")
	s.run(0, "channel", "create", "release", "fixer", "tester")
	fixer, tester := s.enter("fixer", ""), s.enter("release", "@tester")
	task := fixer.exec(0, "create_task", "Mend it", "--description", "It leaks.", "--in", "#release").has(`"task":(\d+)`)
	fixer.exec(0, "claim_task", task).has(`"in_progress".*It leaks`)
	tester.exec(1, "claim_task", task).has("fixer")
	fixer.exec(0, "update_task", task, "--status", "done", "--note", "Mended.")
	tester.exec(0, "list_tasks").has(`^None\.$`)
	tester.exec(0, "list_tasks", "--all").has(`"done".*"fixer"`)
	tester.exec(0, "list_tasks", "--task", task).has(`"note":"Mended\."`)

	fixer.exec(1, "create_schedule", "Look again.", "--cron", "61 * * *").has(`(?i)cron`)
	schedule := fixer.exec(0, "create_schedule", "Look again.", "--cron", "0 9 * * mon", "--time-zone", "Asia/Tokyo").has(`"pending","needs_approval_of"`, `"id":"(\w+)"`)
	tester.exec(0, "list_schedules").has(`^None\.$`)
	tester.exec(1, "cancel_schedule", schedule)
	s.run(0, "schedule", "approve", schedule)
	fixer.exec(0, "list_schedules").has(`"active"`)
	fixer.exec(0, "cancel_schedule", schedule).has(`"cancelled"`)

	// The verdict comes when the turn, the process and the daemon that asked are all gone.
	review := fixer.exec(0, "request_review", "I mended it.").has(`is asked \((\w+)\)`)
	fixer.end()
	tester.end()
	s.check(s.laptop.Stop())
	must(s.api.AnswerReview(s.ctx, review, api.ReviewVerdict{Status: api.ReviewChangesRequested, Comments: []api.LineComment{{Path: "a.go", Line: 3, Text: "Name this better."}}}))
	profile := filepath.Join(s.laptop.Home(), "profile.yaml")
	s.check(os.WriteFile(profile, append(must(os.ReadFile(profile)), `
exec_tools: [list_reviews]
mcp_servers: [{name: files, command: [cat]}, {name: unused, command: [cat], disabled: true}]
`...), 0o600))
	s.start()
	fixer = s.enter("fixer", "")
	if prompts := acptest.Prompts(t, s.acp); !strings.Contains(prompts[len(prompts)-2].Text, "Name this better.") || !slices.Equal(prompts[len(prompts)-2].MCPServers, []string{"files", tools.ServerName}) {
		t.Errorf("the agent was told %+v", prompts)
	}
	fixer.exec(0, "list_reviews").has(`"changes_requested".*"line":3`)
	fixer.exec(0).has(`\Alist_reviews .*\nmore .*\n\n`)
	fixer.exec(1, "list_tasks").has("no tool")
	fixer.end()
}
