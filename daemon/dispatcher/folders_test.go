package dispatcher

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/agentteam/agentteam/api"
	"github.com/agentteam/agentteam/api/command"
	"github.com/agentteam/agentteam/api/endpoint"
	"github.com/agentteam/agentteam/daemon/folder"
	"github.com/agentteam/agentteam/daemon/review"
	"github.com/agentteam/agentteam/session/remote"
)

// shell runs a script with a git that reads nobody's config.
func shell(t *testing.T, dir, script string) string {
	t.Helper()
	cmd := exec.Command("sh", "-ec", script)
	cmd.Dir, cmd.Env = dir, []string{
		"PATH=" + os.Getenv("PATH"), "HOME=" + t.TempDir(), "GIT_CONFIG_NOSYSTEM=1",
		"GIT_AUTHOR_NAME=test", "GIT_COMMITTER_NAME=test", "EMAIL=test@example.com",
	}
	output, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%s: %v: %s", script, err, output)
	}
	return strings.TrimSpace(string(output))
}

const repository = "git init -qb main; mkdir sub; echo 1 >sub/f; echo .env >.gitignore; git add .; git commit -qm first"

func (r *rig) hireIn(name, shared string, worktree bool) (*folder.Folder, endpoint.AgentCreateOutput) {
	out, err := r.tryCreate(command.Agent{Name: name, Runtime: "scripted", Folder: shared, Mode: api.ModeAllowAll}, worktree, "")
	must(r.t, err)
	f, err := r.folders.Get(out.Folder)
	must(r.t, err)
	return f, out
}

func (r *rig) reviewed(f *folder.Folder) (paths []string) {
	comparison, err := review.Open(r.t.Context(), r.keeper, f, endpoint.Sides{}, "")
	must(r.t, err)
	page, err := comparison.Files(r.t.Context(), "", 0)
	must(r.t, err)
	summary, err := comparison.Summary(r.t.Context())
	if must(r.t, err); summary.Totals.Files != len(page.Files) {
		r.t.Errorf("the summary is %+v", summary)
	}
	for _, file := range page.Files {
		paths = append(paths, file.Path)
	}
	return paths
}

func TestRefusedAgentLeavesNothing(t *testing.T) {
	r := newRig(t)
	try := func(runtime, shared string, worktree bool, code remote.Code) {
		t.Helper()
		_, err := r.tryCreate(command.Agent{Name: "a", Runtime: runtime, Folder: shared}, worktree, "")
		wantCode(t, err, code)
	}
	try("absent", "", false, api.CodeRuntimeMissing)
	try("unheard of", "", false, api.CodeRuntimeUnknown)
	try("scripted", "elsewhere", false, endpoint.CodeNotFound)
	try("scripted", "", true, remote.CodeBadRequest)
	try("scripted", "app", true, endpoint.CodeGitFailed)
	r.share(false)
	try("scripted", "app", false, endpoint.CodeReadOnly)
	try("scripted", "app", true, endpoint.CodeReadOnly)
	if left, _ := filepath.Glob(filepath.Join(r.home, "[a-z]*")); len(left) > 0 {
		t.Errorf("the home holds %v", left)
	}
}

func TestOwnFolderIsServedKeptDeletedAndBroughtBack(t *testing.T) {
	r := newRig(t)
	r.hireIn("idle", "", false)
	if kept := r.dismiss("idle"); kept != "" || len(r.folders.All()) != 1 {
		t.Errorf("an empty folder stayed: %q", kept)
	}
	f, _ := r.hireIn("a", "", false)
	if s := r.want(r.send("a", "[[write notes x]]"), api.TurnCompleted, anyText); s.Changed != 1 || strings.Join(r.reviewed(f), " ") != "notes" {
		t.Errorf("the turn changed %v, and the review has %v", s.Files, r.reviewed(f))
	}
	if shell(t, f.Dir, "git init -q; git add .; git commit -qm notes"); strings.Join(r.reviewed(f), " ") != "notes" {
		t.Errorf("after a commit the review has %v", r.reviewed(f))
	}
	must(t, os.Symlink(filepath.Join(r.home, "agents"), filepath.Join(f.Dir, "out")))
	_, err := f.Resolve("out/journal.db")
	wantCode(t, err, endpoint.CodeOutsideFolder)
	if folder.New(folder.Share{Dir: filepath.Dir(f.Dir)}).Available() {
		t.Error("the directory of all agents' folders can be served")
	}
	wantCode(t, r.Release(f), endpoint.CodeFolderInUse)

	state := r.stateDir(r.known["a"].ID)
	if kept := r.dismiss("a"); !strings.Contains(kept, "@a") || len(r.Users(f)) > 0 || alive(r.lastPrompt().PID) {
		t.Errorf("kept is %q, and the users are %v", kept, r.Users(f))
	}
	if _, err := os.Stat(state); err == nil {
		t.Error("the runtime's state stayed")
	}
	must(t, r.Release(f))
	r.shut()
	r.boot()
	_, err = r.writable("@a")
	wantCode(t, err, endpoint.CodeReadOnly)
	if other, _ := r.hireIn("a", "", false); other.Name != "@a-2" {
		t.Errorf("a second agent of that name got %s", other.Name)
	}
	if back, _ := r.hireIn("b", "@a", false); contents(filepath.Join(back.Dir, "notes")) != "x\n" || back.Expires != 0 {
		t.Errorf("it came back as %+v", back.Share)
	}

	r.dismiss("b")
	dir := r.findOwn("@a")
	dir.Expires = 1
	must(t, r.setOwn(dir.Name, dir))
	r.until("the folder to expire", func() bool { return r.findOwn("@a") == nil })
	if left, _ := os.ReadDir(filepath.Join(r.home, "recovery")); contents(filepath.Join(f.Dir, "notes")) != "" || len(left) > 0 {
		t.Errorf("its files stayed, or its points: %v", left)
	}
}

func TestRemovingAWorktreeNeverDiscardsWork(t *testing.T) {
	const commit = "echo 2 >sub/f; git commit -qam work"
	for name, c := range map[string]struct{ work, owner, kept string }{
		"untouched":       {},
		"merged":          {work: commit, owner: "git merge -q agentteam/a"},
		"owner went back": {owner: "git commit -q --amend -m other"},
		"committed":       {work: commit, kept: "has commits"},
		"detached":        {work: "git checkout -q --detach; " + commit, kept: "has commits"},
		"left its branch": {work: commit + "; git checkout -q --detach main", kept: "has commits"},
		"edited":          {work: "echo 2 >sub/f", kept: "uncommitted"},
		"untracked":       {work: "echo >new", owner: "git config status.showUntrackedFiles no", kept: "uncommitted"},
		"ignored":         {work: "echo >.env", kept: "ignores"},
		"assumed same":    {work: "git update-index --assume-unchanged sub/f; echo 2 >sub/f", kept: "told not to look"},
		"skipped":         {work: "git update-index --skip-worktree sub/f; echo 2 >sub/f", kept: "told not to look"},
		"sparse":          {work: "git update-index --skip-worktree sub/f; rm sub/f"},
		"repository gone": {owner: "rm -rf .git", kept: "could not be checked"},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t)
			shell(t, r.app, repository)
			f, _ := r.hireIn("a", "app", true)
			shell(t, f.Dir, c.work)
			shell(t, r.app, c.owner)
			kept := r.dismiss("a")
			if !strings.Contains(kept, c.kept) || (kept == "") != (c.kept == "") || f.Available() != (kept != "") {
				t.Fatalf("kept is %q, and the folder's being there is %v", kept, f.Available())
			}
			if traces := shell(t, r.app, "git branch --list 'agentteam/*' || :; ls .git/worktrees 2>/dev/null || :"); (traces == "") != (kept == "") {
				t.Errorf("the repository has %q", traces)
			}
		})
	}
}

func TestWorktreesAreApartAndShowNoMoreThanTheirSource(t *testing.T) {
	r := newRig(t)
	top := r.app
	shell(t, top, repository+"; git branch agentteam/a; printf '#!/bin/sh\ntouch %s/ran' \"$PWD\" >.git/hooks/post-checkout; chmod +x .git/hooks/*")
	r.app = filepath.Join(top, "sub")
	r.share(true)
	a, out := r.hireIn("a", "app", true)
	b, _ := r.hireIn("b", "app", true)
	if out.Branch != "agentteam/a-2" || out.Base != shell(t, top, "git rev-parse HEAD") || contents(filepath.Join(a.Dir, "f")) != "1\n" {
		t.Errorf("%+v in %s", out, a.Dir)
	}
	r.want(r.send("a", "[[write f 2]]"), api.TurnCompleted, anyText)
	shell(t, a.Dir, "git commit -qam work")
	if status := shell(t, top, "git status --short"); status != "" || strings.Join(r.reviewed(a), " ") != "f" || r.reviewed(b) != nil {
		t.Errorf("the owner's status is %q, a's review %v and b's %v", status, r.reviewed(a), r.reviewed(b))
	}
	source, _ := r.folders.Get("app")
	wantCode(t, r.Release(source), endpoint.CodeFolderInUse)
	r.share(false)
	r.want(r.send("a", "hello"), api.TurnFailed, string(endpoint.CodeReadOnly))
	if r.Serve(nil, true); len(r.folders.All()) > 0 {
		t.Error("worktrees are served though their source is not")
	}
}

func TestAgentLeavesADirectoryWhoseNameWentToAnother(t *testing.T) {
	r := newRig(t)
	r.hire("a", "scripted", "")
	r.want(r.deliver(r.delivery("a", "other", "hello")), api.TurnCompleted, anyText)
	idle, running := r.lastPrompt().PID, r.busy("a", "direct", "")
	r.app = t.TempDir()
	r.share(true)
	r.want(running, api.TurnFailed, string(endpoint.CodeNotFound))
	r.until("the idle process to end", func() bool { return !alive(idle) })
	r.want(r.send("a", "hello"), api.TurnCompleted, "echo: hello")
}
