//go:build unix

package folder

import (
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/agentteam/agentteam/api/endpoint"
	"github.com/agentteam/agentteam/session/remote"
)

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// shared makes a folder that holds the given files. A value that starts with
// "->" makes a symbolic link.
func shared(t testing.TB, files map[string]string) *Folder {
	t.Helper()
	f := New(Share{Name: "app", Dir: filepath.Join(t.TempDir(), "app")})
	must(t, os.Mkdir(f.Dir, 0o700))
	for name, content := range files {
		put(t, f, name, content)
	}
	return f
}

func put(t testing.TB, f *Folder, name, content string) {
	t.Helper()
	path := filepath.Join(f.Dir, name)
	must(t, os.MkdirAll(filepath.Dir(path), 0o700))
	if target, isLink := strings.CutPrefix(content, "->"); isLink {
		must(t, os.Symlink(target, path))
	} else {
		must(t, os.WriteFile(path, []byte(content), 0o600))
	}
}

// settle waits until a path is old enough to be held open or indexed. File times
// come from the kernel, so no simulated clock can stand in.
func settle(t testing.TB, f *Folder, name string) {
	t.Helper()
	info, err := os.Stat(filepath.Join(f.Dir, name))
	must(t, err)
	<-time.After(untilSettled(info))
}

func read(t testing.TB, f *Folder, path string) (string, error) {
	content, err := f.Read(t.Context(), path)
	if err != nil {
		return "", err
	}
	defer content.Body.Close()
	data, err := io.ReadAll(content.Body)
	return string(data), err
}

func wantContent(t *testing.T, f *Folder, path, want string) {
	t.Helper()
	if got, err := read(t, f, path); err != nil || got != want {
		t.Errorf("read %q = %.40q, %v; want %.40q", path, got, err, want)
	}
}

func wantCode(t *testing.T, f *Folder, what string, err error, want remote.Code) {
	t.Helper()
	if got := remote.CodeOf(err); got != want {
		t.Errorf("%.60q gives %q (%v), want %q", what, got, err, want)
	} else if strings.Contains(err.Error(), filepath.Dir(f.Dir)) {
		t.Errorf("%.60q gives an error that names a local path: %v", what, err)
	}
}

func wantReadCode(t *testing.T, f *Folder, path string, want remote.Code) {
	t.Helper()
	_, err := read(t, f, path)
	wantCode(t, f, path, err, want)
}

func listAll(t testing.TB, f *Folder, path string, limit int) (names []string) {
	t.Helper()
	for cursor := ""; ; {
		page, err := f.List(t.Context(), path, cursor, limit)
		must(t, err)
		for _, entry := range page.Entries {
			names = append(names, entry.Name)
		}
		if cursor = page.Next; cursor == "" {
			return names
		}
	}
}

func TestShareThatWasDeletedAndMadeAgainIsServed(t *testing.T) {
	f := shared(t, map[string]string{"src/a": "old"})
	settle(t, f, "src")
	wantContent(t, f, "src/a", "old")

	must(t, os.Rename(f.Dir, f.Dir+".old"))
	wantReadCode(t, f, "src/a", endpoint.CodeFolderUnavailable)
	put(t, f, "src/a", "new")
	wantContent(t, f, "src/a", "new")

	must(t, os.RemoveAll(f.Dir))
	if f.Available() {
		t.Error("a deleted share is available")
	}
	put(t, f, "src/a", "newer")
	wantContent(t, f, "src/a", "newer")
}

func TestUnsharingEndsReadsUnderWay(t *testing.T) {
	big := strings.Repeat("x", 2*smallFile)
	kept, gone := shared(t, map[string]string{"big": big}).Share, shared(t, map[string]string{"big": big}).Share
	gone.Name = "gone"
	var set Set
	set.Replace([]Share{kept, gone})
	open := func(name string) (*Folder, Content) {
		f, err := set.Get(name)
		must(t, err)
		content, err := f.Read(t.Context(), "big")
		must(t, err)
		t.Cleanup(func() { content.Body.Close() })
		return f, content
	}
	_, staying := open("APP")
	f, leaving := open("gone")

	set.Replace([]Share{kept})
	_, err := io.ReadAll(leaving.Body)
	wantCode(t, f, "a read under way", err, endpoint.CodeNotFound)
	_, err = set.Get("gone")
	wantCode(t, f, "a new read", err, endpoint.CodeNotFound)
	if data, err := io.ReadAll(staying.Body); err != nil || string(data) != big {
		t.Errorf("the other folder's read gave %d bytes, %v", len(data), err)
	}
}
