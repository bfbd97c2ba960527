//go:build unix

package folder

import (
	"errors"
	"io"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/agentteam/agentteam/api/tarstream"
	"github.com/agentteam/agentteam/session/remote"
)

func TestArchiveHoldsLinksAsLinksAndNothingPrivate(t *testing.T) {
	f := shared(t, map[string]string{"dir/a": "text", "out": "->../secret", "../secret": "secret", "home/key": "secret"})
	must(t, Hide(filepath.Join(f.Dir, "home")))
	must(t, syscall.Mkfifo(filepath.Join(f.Dir, "fifo"), 0o600))
	body, about, err := f.Archive(t.Context(), "")
	must(t, err)
	defer body.Close()
	got, archive := map[string]string{}, tarstream.NewReader(body)
	for header, err := archive.Next(); !errors.Is(err, tarstream.ErrEnd); header, err = archive.Next() {
		must(t, err)
		content, _ := io.ReadAll(archive)
		got[header.Name] = header.Linkname + string(content)
	}
	if !maps.Equal(got, map[string]string{"dir/": "", "dir/a": "text", "out": "../secret"}) || about.Bytes != 4 {
		t.Errorf("got %q and a size of %d", got, about.Bytes)
	}
}

func TestArchiveFailsIfAFileChangesUnderIt(t *testing.T) {
	f := shared(t, map[string]string{"big": strings.Repeat("x", 1<<20)})
	body, _, err := f.Archive(t.Context(), "")
	must(t, err)
	defer body.Close()
	_, err = body.Read(make([]byte, 1))
	must(t, err)
	must(t, os.WriteFile(filepath.Join(f.Dir, "big"), make([]byte, 2<<20), 0o600))
	_, err = io.ReadAll(body)
	wantCode(t, f, "the archive", err, remote.CodeChanged)
}
