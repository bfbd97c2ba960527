//go:build unix

package scan

import (
	"context"
	"os"
	"syscall"
	"testing"
	"time"

	"github.com/agentteam/agentteam/api/endpoint"
	"github.com/agentteam/agentteam/daemon/folder"
	"github.com/agentteam/agentteam/internal/git/gittest"
)

func scanOf(ctx context.Context, dir string) endpoint.ScannedFolder {
	return Folders(ctx, []*folder.Folder{folder.New(folder.Share{Dir: dir})})[0]
}

func TestScanCountsOnlyWhatIsTheFolders(t *testing.T) {
	d := gittest.Repository(t, "outside", "1", "app/a", "1", "app/x.bin", "1", "app/.gitattributes", "*.bin filter=big")
	head := d.Git("rev-parse", "HEAD")
	for _, key := range []string{"filter.big.clean", "core.fsmonitor"} {
		d.Git("config", key, "touch '"+d.Join("ran")+"'")
	}
	d.Write("outside", "22", "app/a", "22", "app/x.bin", "2", "app/new/b", "333", "app/home/key", "secret")
	d.Must(os.Chtimes(d.Join("app/x.bin"), time.Unix(1, 0), time.Unix(1, 0)))
	d.Must(folder.Hide(d.Join("app/home")))
	index := d.Read(".git/index")

	got := scanOf(t.Context(), d.Join("app"))
	if want := (endpoint.GitState{Branch: "main", Head: head, Changed: 2, NotCompared: 1}); got.Files != 4 || got.Bytes != 22 || !got.Counted || *got.Git != want {
		t.Errorf("got %+v, %+v", got, got.Git)
	}
	if d.Read("ran") != "<none>" || d.Read(".git/index") != index {
		t.Error("the scan ran the repository's program, or wrote its index")
	}
	if plain := scanOf(t.Context(), t.TempDir()); plain.Git != nil || !plain.Folder.Available || !plain.Counted {
		t.Errorf("outside a repository: %+v", plain)
	}
	if gone := scanOf(t.Context(), d.Join("none")); gone.Folder.Available || gone.Counted {
		t.Errorf("without a directory: %+v", gone)
	}
}

func TestScanDoesNotWaitForAGitThatHangs(t *testing.T) {
	d := gittest.Repository(t, "a", "")
	d.Remove(".git/index")
	d.Must(syscall.Mkfifo(d.Join(".git/index"), 0o600))
	ctx, cancel := context.WithTimeout(t.Context(), 300*time.Millisecond)
	defer cancel()
	if got := scanOf(ctx, d.Path); got.Folder.Available && got.Git.Problem != tooSlow {
		t.Errorf("got %+v", got.Git)
	}
}
