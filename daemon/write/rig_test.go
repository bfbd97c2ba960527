//go:build linux || darwin

package write

import (
	"archive/tar"
	"bytes"
	"cmp"
	"fmt"
	"io/fs"
	"log/slog"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/agentteam/agentteam/api/endpoint"
	"github.com/agentteam/agentteam/daemon/folder"
	"github.com/agentteam/agentteam/internal/git/gittest"
	"github.com/agentteam/agentteam/session/remote"
)

var silent = slog.New(slog.DiscardHandler)

// rig is a writable folder and a store.
type rig struct {
	gittest.Dir
	*Store
	t    *testing.T
	f    *folder.Folder
	home string
}

func newRig(t *testing.T, home string, files ...string) *rig {
	d := gittest.New(t)
	d.Write(files...)
	return rigAt(t, d, home)
}

func rigAt(t *testing.T, d gittest.Dir, home string) *rig {
	r := &rig{Dir: d, t: t, home: home, f: folder.New(folder.Share{Name: "app", Dir: d.Path, Writable: true})}
	r.Must(folder.Hide(home))
	r.restart()
	return r
}

func (r *rig) restart() {
	var err error
	r.Store, err = open(r.home, silent, func() {})
	r.Must(err)
}

// onBothDisks runs a test with a home on the folder's file system, and on another.
func onBothDisks(t *testing.T, test func(t *testing.T, newHome func() string)) {
	t.Run("one disk", func(t *testing.T) { test(t, t.TempDir) })
	t.Run("two disks", func(t *testing.T) {
		const memory = "/dev/shm"
		if checkAccess(memory) != nil || canRename(memory, os.TempDir()) {
			t.Skip("there is no second file system")
		}
		test(t, func() string {
			home, err := os.MkdirTemp(memory, "home") //nolint:usetesting // It must be on that file system.
			if err != nil {
				t.Fatal(err)
			}
			t.Cleanup(func() { _ = removeAll(home) })
			return home
		})
	})
}

// archive packs pairs of a name and its content. "->x" is a link, and a name that
// ends in "/" a directory.
func archive(files ...string) *bytes.Reader {
	var packed bytes.Buffer
	w := tar.NewWriter(&packed)
	for ; len(files) > 0; files = files[2:] {
		header, content := &tar.Header{Name: files[0], Mode: 0o755, Format: tar.FormatGNU}, files[1]
		if target, isLink := strings.CutPrefix(content, "->"); isLink {
			header.Typeflag, header.Linkname, content = tar.TypeSymlink, target, ""
		}
		header.Size = int64(len(content))
		if err := w.WriteHeader(header); err != nil {
			panic(err)
		}
		_, _ = w.Write([]byte(content))
	}
	_ = w.Close()
	return bytes.NewReader(packed.Bytes())
}

func (r *rig) seed(overwrite bool, files ...string) (endpoint.Change, error) {
	return r.Seed(r.t.Context(), r.f, endpoint.SeedInput{Overwrite: overwrite}, archive(files...))
}

func (r *rig) items() []endpoint.TrashItem {
	page, err := r.List(r.f, "")
	r.Must(err)
	return page.Items
}

// snapshot has the mode and content of all that is in the folder, hidden or not.
func (r *rig) snapshot() map[string]string {
	all := map[string]string{}
	r.Must(filepath.WalkDir(r.Path, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || path == r.home || entry.Name() == ".git" {
			return cmp.Or(err, fs.SkipDir)
		}
		info, err := entry.Info()
		if err != nil {
			return err
		}
		name := strings.TrimPrefix(path, r.Path)
		content, _ := os.Readlink(path)
		if info.Mode().IsRegular() {
			content = r.Read(name)
		}
		all[name] = fmt.Sprint(info.Mode(), " ", content)
		return nil
	}))
	return all
}

func (r *rig) want(when string, want map[string]string) {
	r.t.Helper()
	if got := r.snapshot(); !maps.Equal(got, want) {
		r.t.Fatalf("%s, the folder is\n%.60q\nwant\n%.60q", when, got, want)
	}
	if left, _ := os.ReadDir(r.changes); len(left) > 0 {
		r.t.Fatalf("%s, the home still has %v", when, left)
	}
}

// refused checks that a change fails with a code, and leaves no trace.
func (r *rig) refused(what string, code remote.Code, change func() (endpoint.Change, error)) {
	r.t.Helper()
	before, items := r.snapshot(), len(r.items())
	_, err := change()
	if err = folder.Explain(err); remote.CodeOf(err) != code || strings.Contains(err.Error(), r.Path) {
		r.t.Errorf("%.80q gave %q (%v), want %q", what, remote.CodeOf(err), err, code)
	}
	if r.want("after "+what, before); len(r.items()) != items {
		r.t.Errorf("%s changed the trash", what)
	}
}
