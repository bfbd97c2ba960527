package folder_test

import (
	"io"
	"os"
	"path/filepath"
	"syscall"
	"testing"
	"time"

	"github.com/agentteam/agentteam/api/endpoint"
	"github.com/agentteam/agentteam/daemon/folder"
	"github.com/agentteam/agentteam/session/remote"
)

func withOneFile(t *testing.T) *folder.Folder {
	dir := t.TempDir()
	if err := os.Mkdir(filepath.Join(dir, "sub"), 0o700); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(filepath.Join(dir, "sub", "a"), []byte("text"), 0o600); err != nil {
		t.Fatal(err)
	}
	return folder.New(folder.Share{Name: "app", Dir: dir})
}

func TestAWalkOpensWhatItHasListed(t *testing.T) {
	body, about, err := withOneFile(t).Archive(t.Context(), "")
	if err != nil {
		t.Fatal(err)
	}
	defer body.Close()
	if _, err := io.Copy(io.Discard, body); err != nil || about.Bytes != 4 {
		t.Errorf("%d bytes, %v", about.Bytes, err)
	}
}

func TestNamesThatWindowsChangesOrBarsAreRefused(t *testing.T) {
	f := withOneFile(t)
	for _, path := range []string{"sub/a.", "sub/a ", "sub./a", "sub/a?", "sub/*", "sub/a\n", `sub\a`, "sub/a::$DATA", "NUL"} {
		if _, err := f.Read(t.Context(), path); remote.CodeOf(err) != endpoint.CodeInvalidPath {
			t.Errorf("%q gives %v", path, err)
		}
	}
}

func TestAFileThatAProgramKeepsToItselfIsNamedAsSuch(t *testing.T) {
	f := withOneFile(t)
	name, _ := syscall.UTF16PtrFromString(filepath.Join(f.Dir, "sub", "a"))
	held, err := syscall.CreateFile(name, syscall.GENERIC_WRITE, 0, nil, syscall.OPEN_EXISTING, 0, 0)
	if err != nil {
		t.Fatal(err)
	}
	defer syscall.CloseHandle(held)
	if _, err := f.Read(t.Context(), "sub/a"); remote.CodeOf(err) != endpoint.CodePermissionDenied {
		t.Errorf("got %v", err)
	}
}

func TestAFolderCanBeMovedRightAfterARequest(t *testing.T) {
	f := withOneFile(t)
	if old := time.Now().Add(-time.Hour); os.Chtimes(f.Dir, old, old) != nil {
		t.Fatal("cannot age the directory")
	}
	place, err := f.Resolve("sub/a")
	if err != nil {
		t.Fatal(err)
	}
	place.Close()
	if err := os.Rename(f.Dir, f.Dir+"-moved"); err != nil {
		t.Error(err)
	}
}
