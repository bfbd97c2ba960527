//go:build unix

package folder

import (
	"context"
	"os"
	"path/filepath"
	"testing"
	"testing/synctest"
	"time"

	"github.com/agentteam/agentteam/api/endpoint"
	"github.com/agentteam/agentteam/session/remote"
)

func TestLockCoversEveryShareOfTheSameFiles(t *testing.T) {
	f := shared(t, map[string]string{"src/a": "", "../app2/a": ""})
	must(t, os.Symlink(f.Dir, f.Dir+".link"))
	synctest.Test(t, func(t *testing.T) {
		unlock, err := f.Lock(t.Context())
		must(t, err)
		try := func(dir string) remote.Code {
			ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
			defer cancel()
			unlock, err := New(Share{Dir: dir, Writable: true}).LockToChange(ctx)
			if err == nil {
				unlock()
			}
			return remote.CodeOf(err)
		}
		for _, dir := range []string{f.Dir, f.Dir + ".link", filepath.Join(f.Dir, "src"), filepath.Dir(f.Dir)} {
			if got := try(dir); got != remote.CodeDeadline {
				t.Errorf("%s: got %q, want to wait", dir, got)
			}
		}
		if got := try(f.Dir + "2"); got != "" {
			t.Errorf("a neighbour got %q", got)
		}
		time.AfterFunc(time.Second, unlock)
		if got := try(f.Dir); got != "" {
			t.Errorf("a waiter got %q", got)
		}
	})
}

func TestReadOnlyFolderCannotBeLockedForAChange(t *testing.T) {
	f := shared(t, nil)
	_, err := f.LockToChange(t.Context())
	wantCode(t, f, "a change", err, endpoint.CodeReadOnly)
}
