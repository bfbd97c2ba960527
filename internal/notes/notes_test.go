package notes_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"strings"
	"testing"

	"github.com/agentteam/agentteam/api"
	"github.com/agentteam/agentteam/internal/git"
	"github.com/agentteam/agentteam/internal/notes"
	"github.com/agentteam/agentteam/internal/notes/notestest"
)

func serve(r *notes.Repository) notes.Exchange {
	return func(ctx context.Context, service string, request io.Reader) (io.ReadCloser, error) {
		if service == notes.UploadPack {
			return r.Upload(ctx, request, false)
		}
		report, _, err := r.Receive(ctx, request, func() error { return nil })
		return io.NopCloser(strings.NewReader(report)), err
	}
}

func TestPaths(t *testing.T) {
	for _, path := range []string{"a.md", "-rf", "会議/メモ 1.md", "heading.md", "console.md", "50% #1.md"} {
		if err := notes.CheckPath(path); err != nil {
			t.Error(err)
		}
	}
	for _, path := range []string{
		"", "/a", "a//b", "a/", "../a", ".git/config", "a/.gitattributes", "GIT~1/config", "x/HEAD", "NUL.md", "a:b", `a\b`, "a.", "a /b", "a\nb", "\xff", strings.Repeat("a", 256),
	} {
		if notes.CheckPath(path) == nil {
			t.Errorf("%q passes", path)
		}
	}
}

func TestAPushThatWouldDropACommitIsRefused(t *testing.T) {
	server, a, b := notestest.New(t), notestest.New(t), notestest.New(t)
	head := notestest.Put(t, a, "a.md", "first")
	if err := a.Push(t.Context(), serve(server), head); err != nil {
		t.Fatal(err)
	}
	if err := b.Push(t.Context(), serve(server), notestest.Put(t, b, "b.md", "second")); !errors.Is(err, notes.ErrBehind) {
		t.Errorf("got %v", err)
	}
	if got := notestest.Texts(t, server); !maps.Equal(got, map[string]string{"a.md": "first"}) {
		t.Errorf("the server has %v", got)
	}
}

func TestNeitherSideTakesWhatIsNoNote(t *testing.T) {
	inline := func(mode, path, text string) string {
		return fmt.Sprintf("M %s inline %s\ndata %d\n%s\n", mode, path, len(text), text)
	}
	const next = "commit refs/heads/main\ncommitter t <> 1 +0000\ndata 0\n"
	huge := inline("100644", "big", strings.Repeat("0", api.MaxNote+1))
	for want, changes := range map[string]string{
		"symbolic link":    inline("120000", "out", "/etc"),
		"submodule":        "M 160000 " + strings.Repeat("1", 40) + " sub\n",
		"executable":       inline("100755", "run", "x"),
		"begin with a dot": inline("100644", ".gitattributes", "* filter=x"),
		"hasDotgit":        inline("100644", ".Git/config", "x"),
		"letter case":      inline("100644", "a", "x") + inline("100644", "A/b", "x"),
		"over 8 MiB, the":  huge,
		"The history has":  huge + next + "D big\n",
	} {
		t.Run(want, func(t *testing.T) {
			t.Parallel()
			dir := t.TempDir()
			bad, good := notes.At(dir), notestest.New(t)
			if err := bad.Init(); err != nil {
				t.Fatal(err)
			}
			if _, err := git.Own(dir).Output(t.Context(), strings.NewReader(next+changes), "fast-import", "--quiet"); err != nil {
				t.Skip("this git refuses to make it:", err)
			}
			head, _ := bad.Ref(notes.Branch)
			for _, err := range []error{bad.Push(t.Context(), serve(good), head), good.Pull(t.Context(), serve(bad), head)} {
				if err == nil || !strings.Contains(err.Error(), want) {
					t.Errorf("got %v", err)
				}
			}
			if _, err := good.List(t.Context(), head); !strings.Contains(fmt.Sprint(err), "not a tree") {
				t.Errorf("the commit was kept: %v", err)
			}
		})
	}
}

func FuzzReceiveMovesNothingWithoutAPack(f *testing.F) {
	for _, seed := range []string{"", "0000", "0001", "zzzz", "0009a b c0000", "0067" + strings.Repeat("0", 40) + " " + strings.Repeat("1", 40) + " refs/heads/main\x00a\n0000PACK"} {
		f.Add(seed)
	}
	r := notestest.New(f)
	f.Fuzz(func(t *testing.T, request string) {
		if _, moved, _ := r.Receive(t.Context(), strings.NewReader(request), func() error { return nil }); moved {
			t.Error("the branch has moved")
		}
	})
}
