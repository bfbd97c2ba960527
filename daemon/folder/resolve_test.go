//go:build unix

package folder

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"testing/synctest"
	"time"

	"github.com/agentteam/agentteam/api/endpoint"
	"github.com/agentteam/agentteam/session/remote"
)

func TestBadPathsGetStableErrors(t *testing.T) {
	f := shared(t, map[string]string{
		"a": "a", "dir/b": "b", "../secret": "secret",
		"up": "->../secret", "updir": "->..", "dir/deep": "->../../secret", "round": "->../app/a",
		"loop": "->loop", "dangling": "->nothing", "tofifo": "->fifo",
	})
	put(t, f, "absolute", "->"+filepath.Join(f.Dir, "../secret"))
	must(t, syscall.Mkfifo(filepath.Join(f.Dir, "fifo"), 0o600))
	for code, paths := range map[remote.Code][]string{
		endpoint.CodeInvalidPath:   {"..", "../secret", "dir/../a", f.Dir + "/a", "a\x00", "loop", strings.Repeat("n", 300), strings.Repeat("d/", 3000)},
		endpoint.CodeOutsideFolder: {"up", "updir/secret", "dir/deep", "round", "absolute"},
		endpoint.CodeNotFound:      {"nothing", "dangling", "a/below", "fifo/below", `dir\b`},
		endpoint.CodeNotAFile:      {"", "dir", "fifo", "tofifo"},
	} {
		for _, path := range paths {
			wantReadCode(t, f, path, code)
		}
	}
	for path, code := range map[string]remote.Code{
		"..": endpoint.CodeInvalidPath, "updir": endpoint.CodeOutsideFolder, "nothing": endpoint.CodeNotFound,
		"a": endpoint.CodeNotADirectory, "fifo": endpoint.CodeNotADirectory,
	} {
		_, err := f.List(t.Context(), path, "", 0)
		wantCode(t, f, path, err, code)
	}
}

func TestUnreadableFileIsPermissionDenied(t *testing.T) {
	if os.Geteuid() == 0 {
		t.Skip("root may read anything")
	}
	f := shared(t, map[string]string{"locked": "x"})
	must(t, os.Chmod(filepath.Join(f.Dir, "locked"), 0))
	wantReadCode(t, f, "locked", endpoint.CodePermissionDenied)
}

func TestLinksInsideTheFolderAreFollowed(t *testing.T) {
	f := shared(t, map[string]string{"x/y/file": "here", "x/side": "side", "short": "->x/y", "x/y/back": "->../side", "chain": "->short/../side"})
	put(t, f, "x/absolute", "->"+filepath.Join(f.Dir, "short/file"))
	for path, want := range map[string]string{"short/file": "here", "short/back": "side", "chain": "side", "x/absolute": "here", "./x//y/file": "here"} {
		wantContent(t, f, path, want)
	}
}

func TestPrivateStateIsNeverVisible(t *testing.T) {
	f := shared(t, map[string]string{
		"notes": "n", ".agentteam/profile.yaml": "key", ".agentteam/up/token": "token", "srv/data/db": "db",
		"link": "->.agentteam", "deep": "->.agentteam/up", "file": "->.agentteam/profile.yaml", "through": "->.agentteam/../notes",
	})
	put(t, f, "absolute", "->"+filepath.Join(f.Dir, "srv/data/db"))
	must(t, Hide(filepath.Join(f.Dir, ".agentteam")))
	settle(t, f, "srv/data")
	wantContent(t, f, "srv/data/db", "db")
	must(t, Hide(filepath.Join(f.Dir, "srv/data"))) // while it is held open

	for _, path := range []string{
		".agentteam", ".agentteam/profile.yaml", ".AgentTeam/profile.yaml", ".agentteam/up/token",
		"link", "link/profile.yaml", "deep", "deep/token", "file", "through", "absolute", "srv/data", "srv/data/db",
	} {
		wantReadCode(t, f, path, endpoint.CodeNotFound)
		_, err := f.List(t.Context(), path, "", 0)
		wantCode(t, f, path, err, endpoint.CodeNotFound)
	}
	if names := append(listAll(t, f, "", 1), listAll(t, f, "srv", 1)...); slices.Contains(names, ".agentteam") || slices.Contains(names, "data") {
		t.Errorf("listings show %q", names)
	}
	for _, dir := range []string{".agentteam", ".agentteam/up", "deep"} {
		wantReadCode(t, New(Share{Dir: filepath.Join(f.Dir, dir)}), "token", endpoint.CodeFolderUnavailable)
	}
}

func TestNameThatKeepsChangingNeverGivesPrivateBytesOrBlocks(t *testing.T) {
	f := shared(t, map[string]string{"state/sub/file": "secret", "real/file": "plain", "link": "->state/sub"})
	must(t, Hide(filepath.Join(f.Dir, "state")))
	must(t, syscall.Mkfifo(filepath.Join(f.Dir, "fifo"), 0o600))
	stop := make(chan struct{})
	var renaming sync.WaitGroup
	renaming.Go(func() {
		for i := 0; ; i++ {
			select {
			case <-stop:
				return
			default:
			}
			name, spot := filepath.Join(f.Dir, []string{"real", "link", "real", "fifo"}[i%4]), filepath.Join(f.Dir, "spot")
			if os.Rename(name, spot) != nil || os.Rename(spot, name) != nil {
				t.Error("cannot rename")
				return
			}
		}
	})
	for range 5000 {
		if got, err := read(t, f, "spot/file"); err == nil && got != "plain" {
			t.Errorf("read %q", got)
		}
	}
	close(stop)
	renaming.Wait()
}

func TestDirectoriesAreClosedSoonAfterUse(t *testing.T) {
	f := shared(t, map[string]string{"a/b": "b"})
	synctest.Test(t, func(t *testing.T) {
		place, err := f.Resolve("a/b")
		must(t, err)
		place.Close()
		if _, err := place.Dir.Stat("."); err != nil {
			t.Errorf("the directory was not held: %v", err)
		}
		time.Sleep(holdFor)
		synctest.Wait()
		if _, err := place.Dir.Stat("."); err == nil || len(f.held) > 0 {
			t.Error("a directory is still open")
		}
	})
}

func FuzzResolveStaysInside(f *testing.F) {
	folder := shared(f, map[string]string{"d/a": "plain", "../secret": "secret", "p/secret": "secret", "d/up": "->..", "out": "->..", "in": "->p"})
	must(f, Hide(filepath.Join(folder.Dir, "p")))
	for _, seed := range []string{"d/a", "d/up/d/a", "d/up/out/secret", "in/secret", "d/./../p/secret", "//", "\xff\x00"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, path string) {
		got, err := read(t, folder, path)
		if err == nil && got != "plain" || remote.CodeOf(err) == remote.CodeInternal {
			t.Errorf("read %q = %q, %v", path, got, err)
		}
	})
}
