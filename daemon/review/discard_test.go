//go:build unix

package review

import (
	"os"
	"testing"

	"github.com/agentteam/agentteam/api/endpoint"
	"github.com/agentteam/agentteam/internal/git/gittest"
	"github.com/agentteam/agentteam/session/remote"
)

func (v view) discard(paths ...string) endpoint.RestoreOutput {
	v.t.Helper()
	out, err := v.open().Discard(v.t.Context(), paths)
	v.Must(err)
	return out
}

func TestDiscardPutsBackOnlyTheNamedFilesAndCanBeUndone(t *testing.T) {
	top := gittest.Repository(t, "app/.gitattributes", "*.bat eol=crlf\n", "app/run.bat", "one\n", "app/*", "star\n",
		"app/private", "old\n", "app/gone/deep/file", "back\n", "app/other", "old\n")
	v := look(t, top.In("app"))
	v.Must(os.Symlink("other", v.Join("link")))
	top.Commit("link")
	v.Remove("gone", "link")
	v.Write("run.bat", "two\r\n", "*", "changed\n", "private", "new\n", "other", "new\n", "added", "new\n")
	v.Must(os.Chmod(v.Join("private"), 0o600))

	out := v.discard("run.bat", "*", "private", "gone/deep/file", "link", "added")
	v.wantFiles("modified +1-1 other")
	if info, err := os.Stat(v.Join("private")); err != nil || info.Mode().Perm() != 0o600 || v.Read("run.bat") != "one\r\n" {
		t.Errorf("private is %v (%v), and run.bat %q", info, err, v.Read("run.bat"))
	}

	_, err := v.open().store.Restore(t.Context(), endpoint.RestoreInput{Point: out.Before, Until: out.After}, false)
	if v.Must(err); v.Read("added") != "new\n" || v.Read("run.bat") != "two\r\n" {
		t.Error("the undo did not bring the changes back")
	}
}

func TestDiscardGoesByTheReviewsBase(t *testing.T) {
	v := look(t, gittest.Repository(t, "a", "1\n", "b", "1\n"))
	v.Write("a", "2\n", "b", "2\n")
	v.Commit("second")
	before := v.save()
	v.Write("a", "3\n", "b", "3\n")
	after := v.save()
	v.Write("b", "4\n")

	if out := v.with(endpoint.Sides{Point: before, To: after}).discard("a", "b"); out.Kept != 1 || v.Read("a") != "2\n" || v.Read("b") != "4\n" {
		t.Errorf("between two points: %+v", out)
	}
	if v.with(endpoint.Sides{Ref: "HEAD~"}).discard("a"); v.Read("a") != "1\n" {
		t.Errorf("against a ref, a is %q", v.Read("a"))
	}
}

func TestDiscardRefusesWhatItCannotPutBackWhole(t *testing.T) {
	v := look(t, gittest.Repository(t, ".gitattributes", "*.bin filter=lfs\n", ".gitignore", "ignored\n", "big.bin", "pointer\n", "dir/file", "1\n"))
	v.Git("config", "filter.lfs.smudge", "touch ran")
	v.Write("big.bin", "content\n", "ignored", "mine\n", "new/file", "1\n")
	for path, want := range map[string]remote.Code{
		"big.bin": remote.CodeBadRequest, "dir": remote.CodeBadRequest, "new": remote.CodeBadRequest, "": remote.CodeBadRequest,
		"ignored": endpoint.CodeNotFound, "../outside": endpoint.CodeInvalidPath,
	} {
		if _, err := v.open().Discard(t.Context(), []string{path}); remote.CodeOf(err) != want {
			t.Errorf("%q: got %v, want %s", path, err, want)
		}
	}
	if _, err := os.Stat(v.Join("ran")); err == nil || v.Read("big.bin") != "content\n" || v.Read("ignored") != "mine\n" {
		t.Error("a refused discard changed the folder")
	}
}
