package opencode

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"testing/synctest"

	"github.com/agentteam/agentteam/daemon/agent"
)

func TestBuiltinIsFoundInTheDesktopApplication(t *testing.T) {
	resources := t.TempDir()
	if err := os.WriteFile(filepath.Join(resources, "app.asar"), nil, 0o600); err != nil {
		t.Fatal(err)
	}
	if got := (Builtin{Dir: filepath.Join(resources, "bin")}).Info().Program; got != filepath.Join(resources, "runtimes", "opencode", "opencode") {
		t.Errorf("it looks for %s", got)
	}
}

func TestBuiltinEnvironmentHasOneSpellingOfEachKey(t *testing.T) {
	b, state := Builtin{Dir: t.TempDir()}, t.TempDir()
	catalog := filepath.Join(b.Dir, "runtimes", "opencode", "models.json")
	if err := errors.Join(os.MkdirAll(filepath.Dir(catalog), 0o700), os.WriteFile(catalog, nil, 0o600)); err != nil {
		t.Fatal(err)
	}
	got := b.isolate(agent.Env{
		"PATH=/bin", "OPENCODE_DB=x", "opencode_db=x", "OpenCode_Test_Home=x", "OPENCODE_TEST_HOME=x", "XDG_DATA_HOME=x", "xdg_data_home=x",
		"Xdg_State_Home=x", "xdg_cache_home=x", "xdg_config_home=x", "opencode_config_content=x", "OPENCODE_CONFIG_DIR=x", "opencode_models_path=x",
	}, state)
	want := agent.Env{"OPENCODE_DISABLE_AUTOUPDATE=1", "OPENCODE_MODELS_PATH=" + catalog, "PATH=/bin"}
	for _, dir := range [][2]string{{"CACHE", "cache"}, {"CONFIG", "config"}, {"DATA", "data"}, {"STATE", "state"}} {
		want = append(want, "XDG_"+dir[0]+"_HOME="+filepath.Join(state, "opencode", dir[1]))
	}
	if slices.Sort(got); !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestBuiltinNeverKeepsStateInTheFolder(t *testing.T) {
	if _, err := (Builtin{}).Open(t.Context(), &agent.Host{Launch: agent.Launch{Dir: t.TempDir()}}); err == nil {
		t.Error("it started without a directory for its state")
	}
}

func TestGate(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g, results := make(gate, 1), make(chan error, 3)
		started := make(chan string, 3)
		launch := func(ctx context.Context, name string, outcome <-chan error) {
			go func() { results <- g.pass(ctx, func() error { started <- name; return <-outcome }) }()
			synctest.Wait()
		}
		outcome := make(chan error)
		waiting, cancel := context.WithCancel(t.Context())
		launch(t.Context(), "first", outcome)
		launch(waiting, "cancelled", outcome)
		launch(t.Context(), "last", outcome)
		if name := <-started; name != "first" || len(started) > 0 {
			t.Fatalf("%s and %d more passed at once", name, len(started))
		}
		cancel()
		if err := <-results; !errors.Is(err, context.Canceled) {
			t.Errorf("a cancelled launch ended with %v", err)
		}
		outcome <- os.ErrClosed
		if name := <-started; name != "last" {
			t.Errorf("after a failure, %s passed", name)
		}
		outcome <- nil
		synctest.Wait()
		if launch(waiting, "cancelled", nil); len(started) > 0 {
			t.Error("a cancelled launch passed an open gate")
		}
	})
}

func TestOwnersRulesAreKept(t *testing.T) {
	rules := slices.Concat([]rule{
		{"*", "*", allow}, {"bash", "*", allow}, {"bash", "git *", allow}, {"bash", "git push *", deny},
		{"edit", "*.lock", deny}, {"docs_*", "*", allow},
	}, askRules)
	for _, c := range []struct {
		permission string
		patterns   []string
		want       string
	}{
		{"bash", []string{"git"}, allow},
		{"bash", []string{"git status", "git log"}, allow},
		{"bash", []string{"git status", "make"}, ask},
		{"bash", []string{"gitk"}, ask},
		{"bash", []string{"make", "git push origin"}, deny},
		{"bash", nil, ask},
		{"edit", []string{"a/go.lock"}, deny},
		{"edit", []string{"a/golock"}, ask},
		{"docs_search", []string{"*"}, allow},
		{"mail_send", []string{"*"}, ask},
	} {
		if got := settled(rules, c.permission, c.patterns); got != c.want {
			t.Errorf("%s %q: got %s, want %s", c.permission, c.patterns, got, c.want)
		}
	}
	if !asks(rules) || !asks(slices.Concat(rules, []rule{{"edit", "*", deny}})) || asks(slices.Concat(rules, []rule{{"bash", "rm *", allow}})) || asks(nil) {
		t.Error("a subagent's rules are misjudged")
	}
}
