//go:build linux || darwin

package write

import (
	"archive/tar"
	"bytes"
	"fmt"
	"io"
	"os"
	"strings"
	"syscall"
	"testing"
	"testing/iotest"

	"github.com/agentteam/agentteam/api/endpoint"
	"github.com/agentteam/agentteam/daemon/folder"
	"github.com/agentteam/agentteam/session/remote"
)

func TestSeedKeepsAnyNameAndWhatItReplaces(t *testing.T) {
	onBothDisks(t, func(t *testing.T, newHome func() string) {
		r := newRig(t, newHome(), "src/secret", "old", "src/kept", "kept")
		r.Must(os.Chmod(r.Join("src/secret"), 0o600))
		files := []string{"src/secret", "new", "-a \"b\"\n%#/日本", "\xef\xbb\xbfx\r\n", "./src/run", ""}
		done, err := r.seed(true, append(files, "empty/", "")...)
		r.Must(err)
		for ; len(files) > 0; files = files[2:] {
			if got := r.Read(files[0]); got != files[1] {
				t.Errorf("%q holds %q", files[0], got)
			}
		}
		now := r.snapshot()
		if now["/src/secret"] != "-rw------- new" || !strings.HasPrefix(now["/src/run"], "-rwx") || now["/empty"] == "" || len(now) != 8 {
			t.Errorf("the folder is %q", now)
		}
		if item := done.Trashed; done.Files != 3 || done.Bytes != 9 || item.Path != "src/secret" || !item.Replaced || item.Bytes != 3 {
			t.Errorf("got %+v, %+v", done, item)
		}

		restore := func(overwrite bool) (endpoint.Change, error) {
			return r.Restore(t.Context(), r.f, done.Trashed.ID, overwrite)
		}
		r.refused("a restore over a file", endpoint.CodeExists, func() (endpoint.Change, error) { return restore(false) })
		undone, err := restore(true)
		if r.Must(err); r.Read("src/secret") != "old" {
			t.Error("the replaced file did not come back")
		}
		_, err = r.Restore(t.Context(), r.f, undone.Trashed.ID, true)
		r.Must(err)
		r.want("after undoing the restore", now)
	})
}

func TestBadSeedIsRefusedWhole(t *testing.T) {
	onBothDisks(t, func(t *testing.T, newHome func() string) {
		r := newRig(t, newHome(), "file", "", "dir/a", "", "state/"+endpoint.PrivateMarker, "")
		outside := t.TempDir()
		r.Must(os.Symlink(outside, r.Join("out")))
		r.Must(os.Symlink("dir", r.Join("in")))
		r.Must(syscall.Mkfifo(r.Join("fifo"), 0o600))
		for code, seeds := range map[remote.Code][][]string{
			endpoint.CodeInvalidPath: {
				{"../x", ""}, {"a/../../x", ""}, {outside + "/x", ""}, {"link", "->file"}, {"out/x", ""}, {"in/x", ""}, {"out", ""}, {"in/", ""},
				{".git/config", ""}, {"a/.GiT/hooks/x", ""}, {".git. /x", ""}, {"git~1/x", ""}, {".g\u200cit/x", ""}, {".git", ""},
				{"dir/" + endpoint.PrivateMarker, ""}, {"a", "", "a", ""}, {"a", "", "a/b", ""}, {strings.Repeat("n", 300), ""}, {strings.Repeat("n/", 3000) + "n", ""},
			},
			endpoint.CodeNotAFile:         {{"dir", ""}, {"fifo", ""}, {".", ""}},
			endpoint.CodeNotADirectory:    {{"file/x", ""}, {"file/", ""}},
			endpoint.CodePermissionDenied: {{"state/x", ""}, {"state/x/", ""}},
		} {
			for _, files := range seeds {
				r.refused(files[0], code, func() (endpoint.Change, error) {
					return r.seed(true, append([]string{"good", "", "dir/a", "new"}, files...)...)
				})
			}
		}
		if leaked, _ := os.ReadDir(outside); len(leaked) > 0 {
			t.Errorf("wrote %v outside", leaked)
		}
		r.refused("an overwrite", endpoint.CodeExists, func() (endpoint.Change, error) { return r.seed(false, "good", "", "file", "new") })
		r.f = folder.New(folder.Share{Dir: r.Path})
		r.refused("a seed", endpoint.CodeReadOnly, func() (endpoint.Change, error) { return r.seed(true, "good", "") })
		r.refused("a delete", endpoint.CodeReadOnly, func() (endpoint.Change, error) { return r.Delete(t.Context(), r.f, "file") })
		r.refused("a restore", endpoint.CodeReadOnly, func() (endpoint.Change, error) { return r.Restore(t.Context(), r.f, newID(), false) })
	})
}

func TestNamesThatDifferOnlyInCaseAreBothWrittenOrRefused(t *testing.T) {
	r := newRig(t, t.TempDir(), "probe", "")
	for _, files := range [][]string{{"readme", "1", "README", "2"}, {"src/a", "1", "SRC/b", "2"}} {
		if r.Read("PROBE") == "" { // This disk folds case.
			r.refused(files[2], endpoint.CodeInvalidPath, func() (endpoint.Change, error) { return r.seed(true, files...) })
		} else if _, err := r.seed(true, files...); err != nil || r.Read(files[0]) != "1" || r.Read(files[2]) != "2" {
			t.Errorf("%q: %v", files, err)
		}
	}
}

func TestSeedTakesAfterADirectoryThatHandsDownItsGroup(t *testing.T) {
	r := newRig(t, t.TempDir())
	r.Must(os.Chmod(r.Path, 0o770|os.ModeSetgid))
	r.Write("by hand/a", "")
	_, err := r.seed(false, "seeded/a", "")
	if now := r.snapshot(); err != nil || strings.Contains(now["/seeded"], "g") != strings.Contains(now["/by hand"], "g") {
		t.Errorf("got %v, and the folder is %q", err, now)
	}
}

func TestBodyCutAnywhereChangesNothing(t *testing.T) {
	r := newRig(t, t.TempDir(), "a", "old")
	whole, _ := io.ReadAll(archive("a", "new", "b/c", strings.Repeat("x", 600)))
	broke := remote.Errorf(remote.CodeLinkFailed, "broke")
	for size := 0; size <= len(whole); size += 128 {
		seed := func(oneFile bool, body io.Reader) func() (endpoint.Change, error) {
			in := endpoint.SeedInput{Overwrite: true, OneFile: oneFile, Path: map[bool]string{true: "a"}[oneFile]}
			return func() (endpoint.Change, error) { return r.Seed(t.Context(), r.f, in, body) }
		}
		if size < len(whole) {
			r.refused(fmt.Sprint("an end at ", size), remote.CodeBadRequest, seed(false, bytes.NewReader(whole[:size])))
		}
		for _, oneFile := range []bool{false, true} {
			r.refused(fmt.Sprint("a break at ", size), remote.CodeLinkFailed, seed(oneFile, io.MultiReader(bytes.NewReader(whole[:size]), iotest.ErrReader(broke))))
		}
	}
}

func TestLimitsRefuseBeforeTheBytesAreRead(t *testing.T) {
	r := newRig(t, t.TempDir())
	var header bytes.Buffer
	r.Must(tar.NewWriter(&header).WriteHeader(&tar.Header{Name: "big", Size: endpoint.MaxSeedBytes + 1}))
	r.refused("a large archive", remote.CodeTooLarge, func() (endpoint.Change, error) { return r.Seed(t.Context(), r.f, endpoint.SeedInput{}, &header) })
	r.refused("a large file", remote.CodeTooLarge, func() (endpoint.Change, error) {
		return r.Seed(t.Context(), r.f, endpoint.SeedInput{Path: "big", OneFile: true, Size: endpoint.MaxSeedBytes + 1}, nil)
	})

	c, err := r.begin(r.f, nil, purpose{creates: true})
	r.Must(err)
	defer c.end()
	u := &upload{change: c, done: endpoint.Change{Files: endpoint.MaxSeedFiles - 1, Bytes: endpoint.MaxSeedBytes - 2}}
	r.Must(u.file([]string{"last"}, 0o600, 0, strings.NewReader("1")))
	if err := u.file([]string{"one more"}, 0o600, 0, strings.NewReader("")); remote.CodeOf(err) != remote.CodeTooLarge {
		t.Errorf("one file too many gave %v", err)
	}
	u.done.Files = 0
	if err := u.file([]string{"undeclared"}, 0o600, 0, strings.NewReader("12")); remote.CodeOf(err) != remote.CodeTooLarge {
		t.Errorf("one byte too many gave %v", err)
	}
}

func TestFileThatAppearsDuringASeedIsNeverOverwritten(t *testing.T) {
	for step := 0; ; step++ {
		r, left, theirs := newRig(t, t.TempDir()), step, false
		r.reached = func() {
			if left--; left == -1 && r.Read("b") == "<none>" {
				r.Write("b", "theirs")
				theirs = true
			}
		}
		_, err := r.seed(false, "a", "ours", "b", "ours")
		if theirs == (err == nil) || theirs && (r.Read("b") != "theirs" || r.Read("a") != "<none>") {
			t.Fatalf("at step %d: %v, and the folder is %q", step, err, r.snapshot())
		}
		if left >= 0 {
			return
		}
	}
}

func TestValidateSaysWhatAWriteWouldMeetAndWritesNothing(t *testing.T) {
	r := newRig(t, t.TempDir(), "file", "12345", "dir/a", "", "state/"+endpoint.PrivateMarker, "", "state/key", "secret")
	r.Must(os.Symlink("..", r.Join("up")))
	before := r.snapshot()
	for path, want := range map[string]string{
		"": "directory 0", "dir": "directory 0", "file": "file 5", "new/er/file": "",
		"file/x": "NOT_A_DIRECTORY", "up/x": "INVALID_PATH", "up": "INVALID_PATH", "../x": "INVALID_PATH", ".git/x": "INVALID_PATH",
		"state": "PERMISSION_DENIED", "state/key": "PERMISSION_DENIED", "state/none": "PERMISSION_DENIED",
	} {
		out, err := Validate(r.f, path, 1)
		got := ""
		if out.Refusal != nil {
			got = string(out.Refusal.Code)
		} else if out.Existing != nil {
			got = fmt.Sprint(out.Existing.Kind, " ", out.Existing.Size)
		}
		if err != nil || got != want || (out.Free > 0) != (out.Refusal == nil) || strings.HasPrefix(path, "state") && out.Existing != nil {
			t.Errorf("%q: got %+v, %v; want %s", path, out, err, want)
		}
	}
	r.want("after looking", before)
}

func FuzzSeedStaysInsideAndIsWholeOrNothing(f *testing.F) {
	for _, files := range [][]string{{"a", "1", "d/", ""}, {"../a", ""}, {"l", "->..", "l/x", ""}, {".git/x", ""}} {
		packed, _ := io.ReadAll(archive(files...))
		f.Add(packed)
	}
	f.Fuzz(func(t *testing.T, body []byte) {
		outer := newRig(t, t.TempDir(), "app/a", "old")
		before := outer.snapshot()
		app := folder.New(folder.Share{Dir: outer.Join("app"), Writable: true})
		if _, err := outer.Seed(t.Context(), app, endpoint.SeedInput{Overwrite: true}, bytes.NewReader(body)); err != nil {
			outer.want("after a refusal", before)
		} else if beside, _ := os.ReadDir(outer.Path); len(beside) != 1 {
			t.Errorf("beside the folder are %v", beside)
		}
	})
}
