//go:build unix

package recovery

import (
	"context"
	"log/slog"
	"os"
	"runtime"
	"syscall"
	"testing"
	"time"

	"github.com/agentteam/agentteam/api/endpoint"
	"github.com/agentteam/agentteam/daemon/folder"
	"github.com/agentteam/agentteam/daemon/profile"
	"github.com/agentteam/agentteam/internal/git/gittest"
	"github.com/agentteam/agentteam/session/remote"
)

// ambush is a request that runs a function before one of a restore's renames.
type ambush struct {
	context.Context
	journal string
	left    int
	run     func()
}

func (a *ambush) Err() error {
	if _, err := os.Stat(a.journal); err == nil {
		if a.left--; a.left == -1 {
			a.run()
		}
	}
	return a.Context.Err()
}

// restoreWith reports whether the restore returned. [runtime.Goexit] kills it.
func (p place) restoreWith(point string, step int, run func()) (returned bool, err error) {
	s, done := p.store(), make(chan struct{})
	go func() {
		defer close(done)
		_, err = s.Restore(&ambush{p.t.Context(), s.dir + journalFile, step, run}, endpoint.RestoreInput{Point: point}, false)
		returned = true
	}()
	<-done
	return returned, err
}

func TestARestoreThatWasKilledIsTakenBackAtTheNextStart(t *testing.T) {
	p := keep(t, gittest.New(t))
	p.Write("a", "1", "dir/b", "1", "closed/c", "1", "other/empty/x", "")
	p.Remove("other/empty/x")
	p.In("link/empty")
	saved, point := p.contents(), p.save()
	p.Remove("dir", "link")
	p.Write("a", "2", "dir", "2", "new/c", "2", "closed/c", "2")
	p.Must(os.Symlink("other", p.Join("link")))
	p.Must(os.Chmod(p.Join("closed"), 0o500))
	changed, step := p.contents(), 0
	for ; ; step++ {
		returned, err := p.restoreWith(point, step, runtime.Goexit)
		if p.Must(err); returned {
			break
		}
		p.keeper.Settle(slog.New(slog.DiscardHandler))
		p.wantContents(changed)
	}
	if p.wantContents(saved); step < 10 {
		t.Errorf("the restore had only %d steps", step)
	}
}

func TestWhatIsWrittenDuringOrAfterACutRestoreIsNotLost(t *testing.T) {
	// Steps 0 and 1 take b and a away, and steps 2 and 3 put a and b in.
	for step, want := range []remote.Code{remote.CodeChanged, remote.CodeChanged, remote.CodeOutcomeUnknown, ""} {
		p := keep(t, gittest.New(t))
		p.Write("a", "1", "b", "1")
		point := p.save()
		p.Write("a", "2", "b", "2")
		returned, err := p.restoreWith(point, step, func() {
			if p.Write("a", "edited"); want == "" {
				runtime.Goexit()
			}
		})
		p.keeper.Settle(slog.New(slog.DiscardHandler))
		if got := p.Read("a") + p.Read("b"); got != "edited2" || returned && remote.CodeOf(err) != want {
			t.Errorf("at step %d the files hold %s, after %v", step, got, err)
		}
	}
}

func TestAGitDirectoryUnderAnyNameIsNeverRestored(t *testing.T) {
	p := keep(t, gittest.New(t))
	p.Git("init", "--quiet", "--separate-git-dir=.bare")
	p.Write(".gitignore", "", "a", "1")
	p.Commit("first") // It tracks its own git directory too.
	p.Git("init", "--quiet", "--bare", "mirror.git")
	point := p.save()
	p.Write("a", "2")
	p.Git("commit", "--quiet", "--message=second", "a")
	p.Git("push", "--quiet", "mirror.git", "HEAD:refs/heads/pushed")
	p.restore(endpoint.RestoreInput{Point: point, AcceptMovedHead: true}, "overwrite a")
	if _, err := keep(t, p.In("mirror.git")).store().Save(t.Context(), ""); remote.CodeOf(err) != remote.CodeBadRequest {
		t.Errorf("a point of a bare repository gave %v", err)
	}
}

func TestADamagedRepositoryIsNamedAsTheCause(t *testing.T) {
	p := keep(t, gittest.Repository(t, "a", "1"))
	p.save()
	p.Write(".git/index", "junk")
	p.wantRefusal(endpoint.RestoreInput{Point: Latest}, endpoint.CodeGitFailed)
}

func TestAFIFOThatGitWouldOpenIsRefused(t *testing.T) {
	p := keep(t, gittest.New(t))
	p.Write("a", "1")
	p.save()
	p.Must(syscall.Mkfifo(p.Join(".gitignore"), 0o600))
	p.wantRefusal(endpoint.RestoreInput{Point: Latest}, remote.CodeBadRequest)
}

func TestPointsGoThirtyDaysAfterTheirShare(t *testing.T) {
	p := keep(t, gittest.New(t))
	p.save()
	own, err := p.keeper.Open(t.Context(), folder.New(folder.Share{Dir: t.TempDir(), Own: true}))
	p.Must(err)
	_, err = own.Save(t.Context(), "")
	p.Must(err)
	s, shared := p.store(), []profile.Server{{Folders: []profile.Folder{{Path: p.Path}}}}
	expire := func(servers []profile.Server, monthLater bool) bool {
		for _, store := range p.keeper.stores() {
			if monthLater {
				_ = os.Chtimes(store+unsharedFile, time.Time{}, time.Now().Add(-keptFor-time.Hour))
			}
		}
		p.keeper.Expire(servers)
		return !s.exists()
	}
	if expire(nil, true) || expire(nil, false) || expire(shared, true) || expire(nil, true) {
		t.Fatal("the points went too soon")
	}
	if !expire(nil, true) || !own.exists() {
		t.Errorf("the stores are %q", p.keeper.stores())
	}
}
