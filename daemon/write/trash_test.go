//go:build linux || darwin

package write

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
	"testing"
	"testing/synctest"
	"time"

	"pgregory.net/rapid"

	"github.com/agentteam/agentteam/api/endpoint"
	"github.com/agentteam/agentteam/internal/git/gittest"
	"github.com/agentteam/agentteam/session/remote"
)

func TestAnyTreeComesBackFromTheTrashExact(t *testing.T) {
	onBothDisks(t, func(t *testing.T, newHome func() string) {
		r := newRig(t, newHome())
		var grow func(draw *rapid.T, path string, depth int)
		grow = func(draw *rapid.T, path string, depth int) {
			mode := fs.FileMode(rapid.IntRange(0, 0o777).Draw(draw, "mode"))
			switch kind := rapid.IntRange(0, 3).Draw(draw, "kind"); {
			case kind == 0:
				r.Must(os.Symlink(rapid.SampledFrom([]string{"..", "/", "nowhere"}).Draw(draw, "target"), path))
			case kind == 1 || depth == 0:
				r.Must(os.WriteFile(path, rapid.SliceOf(rapid.Byte()).Draw(draw, "content"), 0o600))
				r.Must(os.Chmod(path, mode|0o400))
			default:
				r.Must(os.Mkdir(path, 0o700))
				for _, name := range rapid.SliceOfNDistinct(rapid.StringMatching("[a-c \n%é-]{1,3}"), 0, 3, rapid.ID).Draw(draw, "names") {
					grow(draw, filepath.Join(path, name), depth-1)
				}
				r.Must(os.Chmod(path, mode|0o700))
			}
		}
		rapid.Check(t, func(draw *rapid.T) {
			r.Must(removeAll(r.Join("up")))
			r.Must(os.Mkdir(r.Join("up"), 0o700))
			empty := r.snapshot()
			grow(draw, r.Join("up/tree"), 3)
			full := r.snapshot()
			done, err := r.Delete(t.Context(), r.f, "up/tree")
			r.Must(err)
			if r.want("after the delete", empty); rapid.Bool().Draw(draw, "parent goes too") {
				r.Remove("up")
			}
			_, err = r.Restore(t.Context(), r.f, done.Trashed.ID, false)
			r.Must(err)
			if r.want("after the restore", full); len(r.items()) > 0 {
				t.Fatal("the item is still in the trash")
			}
		})
	})
}

func TestDeleteRefusesOurOwnStateAndWhatIsNotTheFolders(t *testing.T) {
	d := gittest.Repository(t, "a/file", "", "other/file", "")
	r := rigAt(t, d, d.Join("a/b/home"))
	r.Must(os.Symlink("a/b/home", r.Join("home")))
	r.Must(os.Symlink("other", r.Join("link")))
	r.Must(syscall.Mkfifo(r.Join("fifo"), 0o600))
	for code, paths := range map[remote.Code][]string{
		endpoint.CodePermissionDenied: {"a", "a/b", "a/b/home", "a/b/home/changes", "a/b/home/none", "home"},
		endpoint.CodeInvalidPath:      {"", ".", "..", "/", ".git", ".git/HEAD", "link/file"},
		endpoint.CodeNotFound:         {"none", "none/none"},
		endpoint.CodeNotAFile:         {"fifo"},
	} {
		for _, path := range paths {
			r.refused(path, code, func() (endpoint.Change, error) { return r.Delete(t.Context(), r.f, path) })
		}
	}
	if _, err := r.Delete(t.Context(), r.f, "link"); err != nil || r.Read("other/file") != "" {
		t.Errorf("deleting a link took its target, or failed: %v", err)
	}
}

func TestTrashIsEachFoldersOwnAndComesInPages(t *testing.T) {
	r := newRig(t, t.TempDir(), "a", "")
	done, err := r.Delete(t.Context(), r.f, "a")
	r.Must(err)
	other := newRig(t, r.home)
	bin, err := r.binOf(r.f)
	r.Must(err)
	for _, id := range []string{done.Trashed.ID, "../" + filepath.Base(bin) + "/" + done.Trashed.ID, "", "."} {
		other.refused(id, endpoint.CodeNotFound, func() (endpoint.Change, error) { return other.Restore(t.Context(), other.f, id, true) })
	}

	for i := range pageItems {
		id := fmt.Sprintf("%s%05d", done.Trashed.ID[:len(done.Trashed.ID)-randomLetters], i)
		r.Must(os.Mkdir(filepath.Join(bin, id), 0o700))
		r.Must(save(filepath.Join(bin, id, itemFile), endpoint.TrashItem{ID: id}))
	}
	first, err := r.List(r.f, "")
	r.Must(err)
	last, err := r.List(r.f, first.Next)
	if err != nil || len(first.Items) != pageItems || len(last.Items) != 1 || last.Next != "" || last.Items[0].ID >= first.Next {
		t.Errorf("the pages have %d and %+v, %v", len(first.Items), last, err)
	}
	_, err = r.Purge(t.Context(), r.f, done.Trashed.ID)
	if _, gone := os.Stat(filepath.Join(bin, done.Trashed.ID)); err != nil || gone == nil {
		t.Errorf("the purge gave %v", err)
	}
}

func TestTrashIsKeptForItsLifetimeAndNoLonger(t *testing.T) {
	r := newRig(t, t.TempDir(), "dir/read-only/a", "")
	r.Must(os.Chmod(r.Join("dir/read-only"), 0o500))
	synctest.Test(t, func(t *testing.T) {
		store, err := Open(r.home, silent)
		r.Must(err)
		defer store.Close()
		_, err = store.Delete(t.Context(), r.f, "dir")
		r.Must(err)
		if time.Sleep(endpoint.TrashLifetime - time.Second); len(r.items()) != 1 {
			t.Error("the item went early")
		}
		time.Sleep(tidyEvery + time.Minute)
		synctest.Wait()
		if left, _ := fs.Glob(os.DirFS(r.trash), "*/*"); len(left) > 0 {
			t.Errorf("%v outlived the trash's lifetime", left)
		}
	})
}
