package git

import (
	"errors"
	"maps"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/agentteam/agentteam/internal/git/gittest"
)

func open(t *testing.T, d gittest.Dir) *Worktree {
	t.Helper()
	w, err := Open(t.Context(), d.Path)
	d.Must(err)
	return w
}

func TestIgnoreRulesHoldInAndOutsideARepository(t *testing.T) {
	repository := gittest.Repository(t, "sub\ndir/tracked", "", "outside", "")
	inIgnored := gittest.Repository(t, ".gitignore", "/scratch\n").In("scratch")
	for d, isRepository := range map[gittest.Dir]bool{repository.In("sub\ndir"): true, gittest.New(t): false, inIgnored: false} {
		d.Write(".gitignore", "*.log\nbuild/\n", "tracked", "", ":(odd).log", "", "build/out", "", "new", "")
		w := open(t, d)
		files, err := w.Files(t.Context())
		d.Must(err)
		if slices.Sort(files); !slices.Equal(files, []string{".gitignore", "new", "tracked"}) || w.Repository != isRepository {
			t.Errorf("%s: files are %q, repository is %v", d.Path, files, w.Repository)
		}
		ignored, err := w.Ignored(t.Context(), []string{":(odd).log", "build", "new"})
		d.Must(err)
		if !maps.Equal(ignored, map[string]bool{":(odd).log": true, "build": true}) {
			t.Errorf("%s: ignored are %v", d.Path, ignored)
		}
	}
}

func TestStateFollowsHead(t *testing.T) {
	d := gittest.Repository(t)
	expect := func(want State) {
		t.Helper()
		if got, err := open(t, d).State(t.Context()); got != want || err != nil {
			t.Errorf("state is %+v, %v; want %+v", got, err, want)
		}
	}
	expect(State{Branch: "main"})
	head := d.Commit("first")
	t.Setenv("GIT_DIR", t.TempDir()) // as inside another repository's hook
	expect(State{Branch: "main", Head: head})
	d.Write(".git/HEAD", head+"\n")
	expect(State{Head: head})
}

func TestWithoutGitTheErrorSaysSo(t *testing.T) {
	t.Setenv("PATH", t.TempDir())
	if _, err := Open(t.Context(), t.TempDir()); !errors.Is(err, ErrMissing) {
		t.Errorf("got %v", err)
	}
}

func FuzzParsePlace(f *testing.F) {
	f.Add("a\nb", "/home/x\n/.git", uint8(2))
	f.Fuzz(func(t *testing.T, name, gitDir string, depth uint8) {
		parsePlace(name)
		up, prefix := strings.Repeat("../", int(depth)), strings.Repeat(strings.ReplaceAll(name, "/", "")+"/", int(depth))
		_, gotUp, gotPrefix, gotDir, ok := parsePlace("true\nsha1\n" + up + "\n" + prefix + "\n" + gitDir)
		if !ok || gotUp != up || gotPrefix != prefix || gotDir != gitDir {
			t.Errorf("got %q, %q, %q, %v", gotUp, gotPrefix, gotDir, ok)
		}
	})
}

func FuzzEveryConfiguredFilterIsTurnedOff(f *testing.F) {
	f.Add("a.b=c", "run\nme")
	f.Fuzz(func(t *testing.T, name, command string) {
		if strings.ContainsAny(name, "\n\x00") || strings.Contains(command, "\x00") {
			t.Skip("no config can hold that")
		}
		w := Worktree{filters: map[string]bool{}}
		w.disarm(parseConfig("core.bare\x00filter." + name + ".clean\n" + command + "\x00"))
		if !slices.Contains(w.settings, setting{"filter." + name + ".clean", ""}) {
			t.Errorf("settings are %q", w.settings)
		}
		if back, err := strconv.Unquote(Quote(command)); back != command {
			t.Errorf("quoted and read back: %q, %v", back, err)
		}
	})
}
