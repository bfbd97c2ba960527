//go:build unix

package agent

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/agentteam/agentteam/api"
)

func vet(t *testing.T, runtimes *Runtimes, launch Launch) error {
	_, err := runtimes.Vet(t.Context(), launch)
	return err
}

func TestBarePATHFindsRuntimeAndLoginAsInUsersShell(t *testing.T) {
	m, home := newMachine(t, `echo "fake 1.10.0 (build 7)"`), t.TempDir()
	profile := "echo Welcome; export PATH=" + m.bin + ":$PATH FAKE_KEY='two\nlines' AGENTTEAM_TOKEN=secret; sleep 300 &\n"
	if err := os.WriteFile(filepath.Join(home, ".profile"), []byte(profile), 0o600); err != nil {
		t.Fatal(err)
	}
	t.Setenv("HOME", home)
	t.Setenv("SHELL", "/bin/sh")
	t.Setenv("PATH", "/usr/bin:/bin")
	m.config.Env, m.config.Drivers = nil, []Driver{shellDriver{minVersion: "1.9.0"}}
	runtimes := NewRuntimes(m.config)
	want := api.Runtime{Name: "fake", Path: filepath.Join(m.bin, "fake"), Version: "1.10.0", Login: api.LoggedIn}
	if got := runtimes.Detect(t.Context()); len(got) != 1 || got[0] != want {
		t.Errorf("found %+v, want %+v", got, want)
	}
	if env := runtimes.shell.env; env.Get("FAKE_KEY") != "two\nlines" || env.Get("AGENTTEAM_TOKEN") != "" {
		t.Errorf("the key is %q and the owner's token %q", env.Get("FAKE_KEY"), env.Get("AGENTTEAM_TOKEN"))
	}

	shell := ShellEnv{Omit: []string{"FAKE_KEY"}, Set: map[string]string{"CI": "1"}}
	runtimes.config.Settings = func() Settings { return Settings{ShellEnv: shell} }
	if program, err := runtimes.find(t.Context(), Info{Program: "fake"}, RuntimeSettings{}); err != nil || program.Env.Get("FAKE_KEY") != "" || program.Env.Get("CI") != "1" {
		t.Errorf("shell_env was not followed: %v", err)
	}
	shell.Skip = true
	if _, err := runtimes.find(t.Context(), Info{Program: "fake"}, RuntimeSettings{}); err == nil {
		t.Error("the shell's PATH counts although it is skipped")
	}
}

func TestBrokenShellLeavesDaemonsEnvironment(t *testing.T) {
	m := newMachine(t, "")
	t.Setenv("SHELL", "/bin/false")
	t.Setenv("PATH", m.bin)
	m.config.Env = nil
	if err := vet(t, NewRuntimes(m.config), m.launch()); err != nil {
		t.Error(err)
	}
}

func TestMissingOldAndLoggedOutRuntimesSayWhatToDo(t *testing.T) {
	m := newMachine(t, "echo 1.9.9")
	m.config.Drivers = []Driver{shellDriver{minVersion: "1.10.0"}}
	runtimes := NewRuntimes(m.config)
	wantFailure(t, vet(t, runtimes, Launch{Runtime: "fkae"}), api.CodeRuntimeUnknown, "choose one of fake")
	wantFailure(t, vet(t, runtimes, m.launch()), api.CodeRuntimeTooOld, "1.9.9", "1.10.0", "install it")

	m.install("fake", "echo 'node: not found'; exit 127")
	wantFailure(t, vet(t, runtimes, m.launch()), api.CodeRuntimeCrashed, "node: not found")

	m.install("fake", "echo 2.0.0")
	found := runtimes.Detect(t.Context())[0]
	wantFailure(t, &Failure{found.Code, found.Detail}, api.CodeLoginRequired, `run "fake login"`)
	wantFailure(t, vet(t, runtimes, Launch{Runtime: "Fake", Mode: "yolo"}), api.CodeRuntimeConfig, "accept_edits")
	wantFailure(t, vet(t, runtimes, Launch{Runtime: "fake", Model: "--dangerous"}), api.CodeRuntimeConfig)
	wantFailure(t, vet(t, runtimes, Launch{Runtime: "fake", Model: "a&calc"}), api.CodeRuntimeConfig)
	wantFailure(t, vet(t, runtimes, Launch{Runtime: "fake", Resume: "--dangerous"}), api.CodeResumeFailed)
	_, err := runtimes.Start(t.Context(), Launch{Runtime: "fake", Dir: m.dir + "/gone"})
	wantFailure(t, err, api.CodeRuntimeConfig, "gone")

	t.Chdir(m.bin)
	m.config.Env = Env{"PATH=.:/bin"}
	wantFailure(t, vet(t, NewRuntimes(m.config), m.launch()), api.CodeRuntimeMissing, "install it")
}

func TestSessionThatIsNamedAfterItsFolderResumes(t *testing.T) {
	m := newMachine(t, "")
	if err := vet(t, NewRuntimes(m.config), Launch{Runtime: "fake", Resume: "/sessions/--R&D-100%--/1.jsonl"}); err != nil {
		t.Error(err)
	}
}

func TestProviderThatTheProfileLacksIsNamedBeforeTheLogin(t *testing.T) {
	m := newMachine(t, "echo {}; read prompt")
	m.config.Settings = func() Settings {
		return Settings{Runtimes: []RuntimeSettings{{Name: "fake", Model: "lcoal/big"}}, Providers: []Provider{{Name: "local"}}}
	}
	runtimes := NewRuntimes(m.config)
	warning, err := runtimes.Vet(t.Context(), m.launch())
	if err != nil {
		t.Fatal(err)
	}
	for _, got := range []string{warning, runtimes.Detect(t.Context())[0].Detail, m.start().host.LoginRequired().Detail} {
		if !strings.HasPrefix(got, `the machine's profile has no provider named "lcoal"`) || !strings.Contains(got, `run "fake login"`) {
			t.Errorf("the person is told: %s", got)
		}
	}
}

func TestProfileAddsAgentAndProvider(t *testing.T) {
	m := newMachine(t, `echo {}; read prompt; echo "{\"text\":\"$1 $COLOUR\"}"; echo {}; read prompt`)
	settings := Settings{
		Runtimes:  []RuntimeSettings{{Name: "fake", Command: []string{filepath.Join(m.bin, "fake"), "--acp"}, Env: map[string]string{"COLOUR": "green"}, Model: "Local/org/big"}},
		Providers: []Provider{{Name: "local", KeyEnv: "LOCAL_KEY"}},
	}
	m.config.Drivers, m.config.ACP = nil, func(string) Driver { return shellDriver{} }
	m.config.Settings = func() Settings { return settings }
	wantFailure(t, vet(t, NewRuntimes(m.config), m.launch()), api.CodeLoginRequired, "LOCAL_KEY")

	m.config.Env = m.config.Env.With("LOCAL_KEY=secret")
	p := m.start()
	if p.host.Model != "org/big" || p.host.Provider.Key != "secret" || p.host.Mode != api.ModeAsk {
		t.Errorf("the driver got %+v and %+v", p.host.Launch, p.host.Provider)
	}
	if events, _ := play(t, p); len(events) != 1 || events[0].Text != "--acp green" {
		t.Errorf("the runtime said %+v", events)
	}
}

func TestAcceptEditsCoversOnlyOrdinaryFilesOfTheFolder(t *testing.T) {
	h, outside := &Host{Launch: Launch{Dir: t.TempDir()}}, t.TempDir()
	for name, target := range map[string]string{"out": outside, "dangling": outside + "/new", "self": "."} {
		if err := os.Symlink(target, filepath.Join(h.Dir, name)); err != nil {
			t.Fatal(err)
		}
	}
	for _, path := range []string{"a.go", "new/dir/a.go", h.Dir + "/a.go", "self/a.go", ".github/ci.yml"} {
		if !h.Ordinary(path) {
			t.Errorf("%s is not covered", path)
		}
	}
	for path := range strings.FieldsSeq("../a out/a out/../a dangling new/../../a /etc/hosts .git/config sub/.GIT/hooks/x .codex/config.toml .mcp.json") {
		if h.Ordinary(path) {
			t.Errorf("%s is covered", path)
		}
	}
}
