//go:build unix

package review

import (
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/agentteam/agentteam/api/endpoint"
	"github.com/agentteam/agentteam/daemon/folder"
	"github.com/agentteam/agentteam/daemon/recovery"
	"github.com/agentteam/agentteam/internal/git"
	"github.com/agentteam/agentteam/internal/git/gittest"
	"github.com/agentteam/agentteam/session/remote"
)

// view asks about one directory, with one choice of sides.
type view struct {
	gittest.Dir
	t      *testing.T
	keeper *recovery.Keeper
	sides  endpoint.Sides
	path   string
}

func look(t *testing.T, d gittest.Dir) view {
	return view{Dir: d, t: t, keeper: recovery.NewKeeper(t.TempDir())}
}

func (v view) with(sides endpoint.Sides) view { v.sides = sides; return v }
func (v view) at(path string) view            { v.path = path; return v }
func (v view) folder() *folder.Folder         { return folder.New(folder.Share{Dir: v.Path}) }

func (v view) open() *Review {
	v.t.Helper()
	r, err := Open(v.t.Context(), v.keeper, v.folder(), v.sides, v.path)
	v.Must(err)
	return r
}

func (v view) save() string {
	v.t.Helper()
	point, err := v.with(endpoint.Sides{}).open().store.Save(v.t.Context(), "")
	v.Must(err)
	return point.ID
}

func (v view) summary() endpoint.Summary {
	v.t.Helper()
	summary, err := v.open().Summary(v.t.Context())
	v.Must(err)
	return summary
}

func (v view) diff() string {
	v.t.Helper()
	body, err := v.open().Diff(v.t.Context())
	v.Must(err)
	defer body.Close()
	patch, err := io.ReadAll(body)
	v.Must(err)
	return string(patch)
}

func (v view) wantFiles(want ...string) {
	v.t.Helper()
	page, err := v.open().Files(v.t.Context(), "", 0)
	v.Must(err)
	var got []string
	for _, f := range page.Files {
		counts := fmt.Sprintf("+%d-%d", f.Added, f.Removed)
		if f.Binary {
			counts = "binary"
		} else if f.Filtered {
			counts = "filtered"
		}
		got = append(got, fmt.Sprint(f.Status, " ", counts, " ", strings.TrimPrefix(f.OldPath+">", ">"), f.Path))
	}
	for _, path := range page.NotCompared {
		got = append(got, "not compared "+path)
	}
	if !slices.Equal(got, want) {
		v.t.Errorf("files are\n%q, want\n%q", got, want)
	}
}

func (v view) wantCode(want remote.Code) {
	v.t.Helper()
	r, err := Open(v.t.Context(), v.keeper, v.folder(), v.sides, v.path)
	if err == nil {
		_, err = r.Files(v.t.Context(), "", 0)
	}
	if remote.CodeOf(folder.Explain(err)) != want {
		v.t.Errorf("%+v at %q: got %v, want %s", v.sides, v.path, err, want)
	}
}

// wantPatchToApply applies the patch to a clone, which must then have the same files.
func (v view) wantPatchToApply() {
	v.t.Helper()
	clone := gittest.New(v.t)
	clone.Git("clone", "--quiet", v.Path, ".")
	if output, err := clone.Try(v.diff(), "apply", "--whitespace=nowarn"); err != nil {
		v.t.Fatalf("git apply: %s", output)
	}
	clone.Git("add", "--all")
	v.Git("add", "--all")
	if clone.Git("write-tree") != v.Git("write-tree") {
		v.t.Errorf("the patch gives other files:\n%s", clone.Git("status", "--short"))
	}
}

func (v view) touch(names ...string) {
	for _, name := range names {
		v.Must(os.Chtimes(v.Join(name), time.Time{}, time.Now().Add(-time.Hour)))
	}
}

const tenLines = "1\n2\n3\n4\n5\n6\n7\n8\n9\n10\n"

func TestStagedUnstagedAndUntrackedChangesComeTogether(t *testing.T) {
	v := look(t, gittest.Repository(t, ".gitignore", "*.log\n", "both", "a\n", "gone", "x\n", "moved", tenLines, "script", "s\n", "touched", "\x00same", "uncached", "u\n", "link", "l\n"))
	v.Write("both", "b\n")
	v.Git("add", "both")
	v.Git("rm", "--quiet", "--cached", "uncached")
	v.Write("both", "b\nc\n", "dir/there", tenLines+"11\n", "new", "n\n", "image", "\x00\x01", "empty", "", "debug.log", "ignored")
	v.Remove("gone", "moved", "link")
	v.Must(os.Symlink("/etc/hostname", v.Join("link")))
	v.Must(os.Chmod(v.Join("script"), 0o755))
	v.touch("touched")
	v.wantFiles("modified +2-1 both", "renamed +1-0 moved>dir/there", "added +0-0 empty", "deleted +0-1 gone", "added binary image",
		"modified +1-1 link", "added +1-0 new", "modified +0-0 script")
	if got := v.summary().Totals; got != (endpoint.Totals{Files: 8, Added: 5, Removed: 3}) {
		t.Errorf("totals are %+v", got)
	}
	if patch := v.at("dir/there").diff(); !strings.Contains(patch, "rename from moved") || strings.Count(patch, "diff --git") != 1 {
		t.Errorf("one renamed file's patch is\n%s", patch)
	}
	if patch := v.at("touched").diff(); patch != "" {
		t.Errorf("an unchanged file's patch is\n%s", patch)
	}
	v.wantPatchToApply()
}

func TestEveryKindOfBaseAndOtherSide(t *testing.T) {
	v := look(t, gittest.Repository(t, "a", "1\n"))
	v.Git("branch", "topic")
	v.Write("theirs", "t\n")
	v.Commit("on main")
	v.Git("switch", "--quiet", "topic")
	v.Git("branch", "--set-upstream-to", "main")
	first := v.save()
	v.Write("ours", "o\n")
	v.Commit("on topic")
	v.Write("a", "2\n")
	second := v.save()
	v.Write("late", "l\n")

	v.wantFiles("modified +1-1 a", "added +1-0 late")
	v.with(endpoint.Sides{Ref: "main"}).wantFiles("modified +1-1 a", "added +1-0 late", "added +1-0 ours", "deleted +0-1 theirs")
	v.with(endpoint.Sides{MergeBase: "main"}).wantFiles("modified +1-1 a", "added +1-0 late", "added +1-0 ours")
	v.with(endpoint.Sides{Point: first}).wantFiles("modified +1-1 a", "added +1-0 late", "added +1-0 ours")
	v.with(endpoint.Sides{Point: first, To: second}).wantFiles("modified +1-1 a", "added +1-0 ours")
	v.with(endpoint.Sides{Point: first, To: second}).at("ours").wantFiles("added +1-0 ours")
	v.with(endpoint.Sides{To: second}).wantFiles("modified +1-1 a")
	for sides, want := range map[endpoint.Sides]string{{}: "main 1 1 0", {MergeBase: "main"}: "main 1 1 1", {Point: first}: first + " 1 0 1"} {
		s := v.with(sides).summary()
		if got := fmt.Sprint(s.Against, " ", s.Ahead, s.Behind, len(s.Commits)); got != want || len(s.Commits) > 0 && s.Commits[0].Subject != "on topic" {
			t.Errorf("%+v: the summary is %+v", sides, s)
		}
	}
}

func TestBadBasesAndPathsAreRefused(t *testing.T) {
	v := look(t, gittest.Repository(t, "a", "1\n"))
	for sides, code := range map[endpoint.Sides]remote.Code{
		{Ref: "--output=x"}: remote.CodeBadRequest, {MergeBase: "-p"}: remote.CodeBadRequest, {Ref: "HEAD:a"}: remote.CodeBadRequest,
		{Ref: "main", Point: "latest"}: remote.CodeBadRequest, {Ref: "nowhere"}: endpoint.CodeUnknownRef, {Ref: "@{upstream}"}: endpoint.CodeUnknownRef,
		{Point: "abcdef"}: endpoint.CodeUnknownPoint, {To: "latest"}: endpoint.CodeUnknownPoint,
	} {
		v.with(sides).wantCode(code)
	}
	v.at("../a").wantCode(endpoint.CodeInvalidPath)
	v.at("*").wantCode(endpoint.CodeNotFound)
}

// The reference is git's own answer once everything is staged.
func TestFilesAndCountsEqualGitsOnGosSourceTree(t *testing.T) {
	v := look(t, gittest.Repository(t))
	root, err := exec.Command("go", "env", "GOROOT").Output()
	v.Must(err)
	part := "/src/net" // All of it takes a minute, so the whole is asked for by a variable.
	if os.Getenv("AGENTTEAM_TEST_ALL_OF_GO") != "" {
		part = "/src"
	}
	v.Must(os.CopyFS(v.Path, os.DirFS(strings.TrimSpace(string(root))+part)))
	v.Commit("Go")
	random := rand.New(rand.NewPCG(4, 4))
	names := strings.Split(v.Git("ls-files"), "\n")
	for _, i := range random.Perm(len(names))[:200] {
		name := names[i]
		lines := strings.SplitAfter(v.Read(name), "\n")
		at := random.IntN(len(lines))
		edited := strings.Join(slices.Replace(lines, at, min(len(lines), at+random.IntN(9)), "// edited\n"), "")
		switch i % 6 {
		case 0:
			v.Remove(name)
		case 1:
			v.Remove(name)
			v.Write("moved/"+name, edited)
		case 2:
			v.Write(name+".copy", edited)
		case 3:
			v.touch(name)
		default:
			v.Write(name, edited)
		}
	}
	var got []string
	for cursor, more := "", true; more; {
		page, err := v.open().Files(t.Context(), cursor, 70)
		v.Must(err)
		for _, f := range page.Files {
			counts := fmt.Sprintf("%d\t%d\t", f.Added, f.Removed)
			if f.Binary {
				counts = "-\t-\t"
			}
			if f.OldPath != "" {
				counts += "\x00" + f.OldPath + "\x00"
			}
			got = append(got, counts+f.Path+"\x00")
		}
		cursor, more = page.Next, page.Next != ""
	}
	v.wantPatchToApply()
	if want := v.Git("diff", "--cached", "--numstat", "-z", "--find-renames"); strings.Join(got, "") != want || len(got) < 100 {
		t.Errorf("files are\n%q, git says\n%q", strings.Join(got, ""), want)
	}
}

func FuzzParsers(f *testing.F) {
	f.Add(":100644 100644 a1 00 R090\x00old\x00new\x001\t2\t\x00old\x00new\x00")
	f.Add(":000000 100644 00 00 A\x00:a\tb\x00-\t-\t:a\tb\x00")
	f.Fuzz(func(t *testing.T, output string) {
		parseCommits(output)
		files, _ := parseCounts(git.Fields([]byte(output)))
		for _, file := range files {
			if !strings.Contains(output, "\x00"+file.Path+"\x00") {
				t.Errorf("%q is no field of the output", file.Path)
			}
		}
		var whole strings.Builder
		if err := cutLongDiffs(&whole, strings.NewReader(output), len(output)); err != nil || whole.String() != output {
			t.Errorf("a patch within the limit became %q, %v", whole.String(), err)
		}
	})
}

func TestLaterPagesComeFromTheFirstPagesComparison(t *testing.T) {
	v := look(t, gittest.Repository(t))
	v.Write("a", "1\n", "b", "1\n")
	first, err := v.open().Files(t.Context(), "", 1)
	v.Must(err)
	v.Write("b", "1\n2\n")
	linesOfB := func(v view) int {
		page, err := v.open().Files(t.Context(), first.Next, 1)
		if err != nil || len(page.Files) != 1 || page.Files[0].Path != "b" || page.Next != "" {
			t.Fatalf("%+v, %v", page, err)
		}
		return page.Files[0].Added
	}
	if same, other := linesOfB(v), linesOfB(v.at("b")); same != 1 || other != 2 {
		t.Errorf("the same question counts %d lines, and another %d", same, other)
	}
}
