//go:build unix

package review

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/agentteam/agentteam/api/endpoint"
	"github.com/agentteam/agentteam/daemon/folder"
	"github.com/agentteam/agentteam/daemon/recovery"
	"github.com/agentteam/agentteam/internal/git/gittest"
)

func TestOddNamesAreListedAndDiffedUnderTheirTrueNames(t *testing.T) {
	names := []string{"a b", `"q"`, "new\nline", "50%#", "-dash", "日本語", ":(top)*", "tab\t", `back\slash`, "git~1"}
	if runtime.GOOS == "linux" {
		names = append(names, "\xff\xfe")
	}
	slices.Sort(names)
	v := look(t, gittest.Repository(t, "keep", ""))
	point := endpoint.Sides{Point: v.save()}
	var want []string
	for _, name := range names {
		v.Write(name, "x\n")
		want = append(want, "added +1-0 "+name)
	}
	for _, v := range []view{v, v.with(point)} {
		v.wantFiles(want...)
		for _, name := range names {
			if patch := v.at(name).diff(); strings.Count(patch, "\n+x\n") != 1 {
				t.Errorf("the patch of %q is\n%s", name, patch)
			}
		}
	}
	v.Remove("git~1") // Git itself will not add it.
	v.wantPatchToApply()
}

func TestLookingChangesNothingAndThePersonNeverMeetsOurLock(t *testing.T) {
	v := look(t, gittest.Repository(t, "dir/touched", "t\n", "edited", "e\n"))
	v.Git("gc", "--quiet")
	v.touch("dir/touched")
	v.Write("edited", "f\n", "new", "n\n")
	// A lock that came and went would still show in its directory's time.
	stamps := func() map[string]string {
		all := map[string]string{}
		v.Must(filepath.Walk(v.Path, func(path string, info fs.FileInfo, err error) error {
			all[path] = string(folder.Fingerprint(nil, info))
			return err
		}))
		return all
	}
	before := stamps()
	for _, v := range []view{v, v.with(endpoint.Sides{To: v.save()})} {
		v.summary()
		v.diff()
		v.wantFiles("modified +1-1 edited", "added +1-0 new")
	}
	if !maps.Equal(before, stamps()) {
		t.Error("the folder or its repository was written to")
	}
}

func TestAnUntrackedNodeModulesIsPagedBoundedAndCancellable(t *testing.T) {
	v := look(t, gittest.Repository(t, "a", "1\n"))
	v.Write("a", "2\n")
	for i := range maxCounted + 1 {
		v.Write(fmt.Sprintf("node_modules/%04d", i), "x\n")
	}
	if got := v.summary().Totals; got != (endpoint.Totals{Files: maxCounted + 2, Added: 1, Removed: 1, Uncounted: maxCounted + 1}) {
		t.Errorf("totals are %+v", got)
	}
	first, err := v.open().Files(t.Context(), "", 0)
	v.Must(err)
	next, err := v.open().Files(t.Context(), first.Next, 1)
	if err != nil || len(first.Files) != 1000 || len(next.Files) != 1 || next.Files[0].Path != "node_modules/0999" || next.Files[0].Added != 1 {
		t.Errorf("after %d files comes %+v, %v", len(first.Files), next, err)
	}
	scratch := t.TempDir()
	t.Setenv("TMPDIR", scratch)
	ctx, cancel := context.WithCancel(t.Context())
	body, err := v.open().Diff(ctx)
	cancel()
	v.Must(errors.Join(err, body.Close()))
	if _, err := v.open().Summary(ctx); !errors.Is(err, context.Canceled) {
		t.Errorf("a cancelled summary gave %v", err)
	}
	if left, _ := os.ReadDir(scratch); len(left) > 0 {
		t.Errorf("%v was left behind", left)
	}
}

func TestEveryStateOfARepositoryGetsATrueAnswer(t *testing.T) {
	t.Run("no commit yet", func(t *testing.T) {
		v := look(t, gittest.Repository(t))
		v.Write("staged", "s\n")
		v.Git("add", ".")
		v.Write("untracked", "u\n")
		v.wantFiles("added +1-0 staged", "added +1-0 untracked")
		if s := v.summary(); s.Branch != "main" || s.Head != "" || s.Totals.Files != 2 {
			t.Errorf("%+v", s)
		}
	})
	t.Run("detached HEAD in a linked worktree", func(t *testing.T) {
		main, v := gittest.Repository(t, "a", "1\n"), look(t, gittest.New(t))
		main.Git("worktree", "add", "--quiet", "--detach", v.Path)
		v.Write("a", "2\n")
		v.wantFiles("modified +1-1 a")
		if s := v.summary(); s.Branch != "" || s.Head != main.Git("rev-parse", "HEAD") {
			t.Errorf("%+v", s)
		}
	})
	t.Run("merge in progress", func(t *testing.T) {
		v := look(t, gittest.Repository(t, "both", "0\n", "ours", "0\n"))
		v.Git("switch", "--quiet", "--create", "other")
		v.Write("both", "1\n")
		v.Remove("ours")
		v.Commit("other")
		v.Git("switch", "--quiet", "main")
		v.Write("both", "2\n", "ours", "2\n")
		v.Commit("main")
		_, _ = v.Try("", "merge", "other")
		v.wantFiles("conflicted +4-0 both", "conflicted +0-0 ours")
		if s := v.summary(); s.Operation != "merge" {
			t.Errorf("%+v", s)
		}
	})
	t.Run("submodule and nested repository", func(t *testing.T) {
		v := look(t, gittest.Repository(t))
		v.Git("submodule", "add", "--quiet", gittest.Repository(t, "inner", "1\n").Path, "sub")
		v.Commit("add")
		v.In("sub").Commit("move on")
		v.In("nested").Git("init", "--quiet")
		v.wantFiles("added +0-0 nested", "modified +1-1 sub")
		if patch := v.diff(); !strings.Contains(patch, "+Subproject commit") || !strings.HasPrefix(patch, endpoint.LeftOutPrefix) {
			t.Error(patch)
		}
	})
	t.Run("folder below the root", func(t *testing.T) {
		top := gittest.Repository(t, "secret", tenLines, "app/a", "1\n")
		top.Write("secret2", "s\n")
		top.Commit("secret work")
		top.Git("mv", "secret", "app/in")
		top.Write("app/a", "2\n", "secret3", "s\n")
		v := look(t, top.In("app")).with(endpoint.Sides{Ref: "HEAD~"})
		for _, v := range []view{v, v.with(endpoint.Sides{Ref: "HEAD~", To: v.save()})} {
			v.wantFiles("modified +1-1 a", "added +10-0 in")
			if all := fmt.Sprint(v.summary(), v.diff()); strings.Contains(all, "secret") || !strings.Contains(all, "+++ b/a\n") {
				t.Error(all)
			}
		}
	})
	t.Run("sparse checkout and SHA-256", func(t *testing.T) {
		v := look(t, gittest.New(t))
		v.Git("init", "--quiet", "--object-format=sha256")
		v.Commit("empty")
		v.Write("in/a", "a\n", "out/b", "b\n")
		v.Commit("two")
		v.Git("sparse-checkout", "set", "in")
		v.wantFiles()
		v.with(endpoint.Sides{Ref: "HEAD~"}).wantFiles("added +1-0 in/a", "added +1-0 out/b")
	})
	t.Run("no repository", func(t *testing.T) {
		v := look(t, gittest.New(t))
		v.Write("a", tenLines, "notes", "n\n")
		v.wantCode(endpoint.CodeNoBase)
		if s := v.summary(); s.Repository || s.Base.Kind != "none" {
			t.Errorf("%+v", s)
		}
		v.save()
		v.Remove("a")
		v.Write("b", tenLines, ".gitignore", "notes\n")
		v.wantFiles("added +1-0 .gitignore", "renamed +0-0 a>b")
	})
	t.Run("FIFO in place of a file", func(t *testing.T) {
		v := look(t, gittest.Repository(t, "a", "1\n"))
		v.Remove("a")
		v.Must(syscall.Mkfifo(v.Join("a"), 0o600))
		v.wantFiles("deleted +0-1 a")
	})
}

func TestCRLFBOMUTF16AndBinaryBytesAreExactAndALongLineIsMarkedAsCut(t *testing.T) {
	v := look(t, gittest.Repository(t, "crlf", "a\r\nb\r\n", "bom", "\ufeffa\n", "utf16", "\xff\xfea\x00", "latin1", "\xe9"))
	v.Write("crlf", "a\r\nc\r\n", "bom", "\ufeffb\n", "utf16", "\xff\xfeb\x00", "latin1", "\xe8", "binary", "\x00\x01\x02")
	v.wantPatchToApply()
	v.Commit("second")
	v.Write("line", strings.Repeat("x", 10<<20), "next", "n\n", "video", "")
	v.Must(os.Truncate(v.Join("video"), maxText+1))
	patch := v.diff()
	if strings.Count(patch, "\n"+endpoint.CutLine) != 2 || !strings.Contains(patch, "\n+n\n") || len(patch) > endpoint.MaxFileDiff+1000 {
		t.Errorf("the patch has %d bytes and ends in %q", len(patch), patch[len(patch)-400:])
	}
	if output, _ := gittest.Repository(t).Try(patch, "apply"); !strings.Contains(output, "corrupt patch") {
		t.Errorf("git apply said %q of a cut patch", output)
	}
}

func TestLineEndingsThatGitConvertsAreNoChange(t *testing.T) {
	v := look(t, gittest.Repository(t, "same", "a\n", "edited", "a\nb\n"))
	v.Git("config", "core.autocrlf", "true")
	v.Write("same", "a\r\n", "edited", "a\r\nc\r\n")
	v.wantFiles("modified +1-1 edited")
}

func TestFilteredFilesAreNeverFalselyModifiedNorShownDecrypted(t *testing.T) {
	pointer := fmt.Sprintf("version https://git-lfs.github.com/spec/v1\noid sha256:%x\nsize 5\n", sha256.Sum256([]byte("large")))
	v := look(t, gittest.Repository(t, ".gitattributes", "*.key filter=crypt\n*.bin filter=lfs\n", "same.bin", pointer, "other.bin", pointer))
	v.Git("config", "filter.crypt.clean", "tr a-z n-za-m")
	v.Write("touched.key", "secret\n", "resting.key", "secret\n")
	v.touch("resting.key")
	v.Commit("keys")
	v.Git("config", "filter.lfs.clean", "false")
	point := v.save()
	v.touch("touched.key")
	v.Write("same.bin", "large", "other.bin", "LARGE", "new.key", "secret\n")
	v.wantFiles("added filtered new.key", "modified filtered other.bin", "not compared touched.key")
	for _, sides := range []endpoint.Sides{{}, {Point: point}, {To: v.save()}} {
		if patch := v.with(sides).diff(); strings.Contains(patch, "secret") || !strings.Contains(patch, `"new.key"`) {
			t.Errorf("%+v: the patch is\n%s", sides, patch)
		}
	}
}

func TestARepositoryWhoseConfigNamesProgramsRunsNoneOfThem(t *testing.T) {
	v, tools := look(t, gittest.Repository(t, ".gitattributes", "*.x filter=a.b=c\n*.y diff=d\n", "a.x", "1\n", "b.y", "1\n")), gittest.New(t)
	v.Git("submodule", "add", "--quiet", gittest.Repository(t, ".gitattributes", "* filter=inner\n", "f", "1\n").Path, "sub")
	v.Commit("add")
	tools.Write("post-index-change", "#!/bin/sh\necho \"$0 $*\" >>"+tools.Join("ran")+"\nexit 1\n")
	program := tools.Join("post-index-change")
	tools.Must(os.Chmod(program, 0o755))
	v.Write("a.x", "2\n", "b.y", "2\n", "sub/f", "2\n")
	// An index that is older than its entries makes git read, and so filter, each file.
	v.touch(".git/index", ".git/modules/sub/index")
	for _, key := range []string{
		"filter.a.b=c.clean", "filter.a.b=c.process", "diff.d.textconv", "diff.d.command", "diff.external", "core.fsmonitor", "core.pager", "gpg.program", "core.sshCommand",
	} {
		v.Git("config", key, program)
	}
	for key, value := range map[string]string{
		"core.hooksPath": tools.Path, "diff.submodule": "diff", "diff.ignoreSubmodules": "none", "log.showSignature": "true",
		"remote.origin.url": "ssh://localhost/none", "remote.origin.promisor": "true", "protocol.allow": "always",
	} {
		v.Git("config", key, value)
	}
	v.In("sub").Git("config", "filter.inner.clean", program)
	for _, sides := range []endpoint.Sides{{}, {Ref: "HEAD~"}, {Point: v.save()}, {To: "latest"}} {
		v.with(sides).summary()
		v.with(sides).diff()
	}
	missing := v.Git("rev-parse", "HEAD:b.y")
	v.Remove(".git/objects/" + missing[:2] + "/" + missing[2:])
	v.wantCode(endpoint.CodeGitFailed)
	v.with(endpoint.Sides{Ref: missing}).wantCode(endpoint.CodeUnknownRef)
	if ran := tools.Read("ran"); ran != "<none>" {
		t.Fatalf("these ran:\n%s", ran)
	}
	if _, _ = v.Try("", "status"); tools.Read("ran") == "<none>" {
		t.Error("git itself ran none either, so this test shows nothing")
	}
}

func TestOurOwnStateInsideAShareIsInNoAnswer(t *testing.T) {
	v := look(t, gittest.Repository(t, "home/committed", "secret\n", "gone/"+endpoint.PrivateMarker, "", "gone/key", "secret\n"))
	point := v.save() // from before the directory was ours
	v.Must(folder.Hide(v.Join("home")))
	v.Remove("gone")
	v.Write("home/committed", "secret 2\n", "home/deep/key", "secret\n", "a", "a\n")
	for _, v := range []view{v, v.with(endpoint.Sides{Point: point}), v.with(endpoint.Sides{To: point}).at("gone")} {
		if patch := v.diff(); strings.Contains(patch, "secret") {
			t.Error(patch)
		}
	}
	v.keeper = recovery.NewKeeper(v.Join("home"))
	v.wantFiles("added +1-0 a")
	v.at("home/deep/key").wantCode(endpoint.CodeNotFound)
	v.with(endpoint.Sides{To: v.save()}).wantFiles("added +1-0 a")
}
