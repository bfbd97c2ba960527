// Package recovery saves the state of a folder and puts it back.
//
// A folder's points live in a git directory of the daemon's own, as commits
// without parents under refs/points. A commit's message is the point as JSON. Its
// tree has "files", with exact bytes and empty directories, and "notes", with
// what git forgets: permission bits, and the paths that were left out. A restore
// never touches those paths.
//
// We read the files ourselves, through [os.Root], so no attribute or filter can
// change a byte. The user's repository is asked only what it ignores.
package recovery

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"os"
	"path/filepath"
	"sync"

	"github.com/agentteam/agentteam/daemon/folder"
	"github.com/agentteam/agentteam/internal/git"
)

// Keeper has the recovery points of all folders. A daemon needs exactly one.
type Keeper struct {
	dir   string
	turns sync.Map // a store's directory to its turn
}

// NewKeeper keeps points in a daemon's home.
func NewKeeper(home string) *Keeper { return &Keeper{dir: filepath.Join(home, "recovery")} }

// Store is the points of one directory, under whichever names it is shared. It
// serves one request, like the worktree in it.
type Store struct {
	Folder   *folder.Folder
	Worktree *git.Worktree

	dir string
	git git.Runner
	// turn is held while objects are added or dropped.
	turn chan struct{}
	// saved is the revision of the last point that this request made.
	saved string
}

// Open looks at a folder. It writes nothing and needs no closing.
func (k *Keeper) Open(ctx context.Context, f *folder.Folder) (*Store, error) {
	top, err := f.Resolve("")
	if err != nil {
		return nil, err
	}
	top.Close()
	resolved, err := filepath.EvalSymlinks(f.Dir)
	if err != nil {
		return nil, err
	}
	worktree, err := git.Open(ctx, resolved)
	if err != nil {
		return nil, err
	}
	dir := k.storeOf(resolved)
	turn, _ := k.turns.LoadOrStore(dir, make(chan struct{}, 1))
	// A restore relies on the point before it, so that must outlive a power cut.
	return &Store{Folder: f, Worktree: worktree, dir: dir, git: git.Own(dir).Set("core.fsync", "all"), turn: turn.(chan struct{})}, nil
}

func (k *Keeper) storeOf(resolved string) string {
	name := sha256.Sum256([]byte(resolved))
	return filepath.Join(k.dir, hex.EncodeToString(name[:8]))
}

// Forget drops the points of a directory that is gone for good.
func (k *Keeper) Forget(dir string) error { return os.RemoveAll(k.storeOf(resolveGone(dir))) }

// resolveGone follows the links in as much of a path as is left.
func resolveGone(path string) string {
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		return resolved
	} else if filepath.Dir(path) == path {
		return path
	}
	return filepath.Join(resolveGone(filepath.Dir(path)), filepath.Base(path))
}

// Objects returns the object directory that holds the trees of [Store.Side].
func (s *Store) Objects() string { return filepath.Join(s.dir, "objects") }

func (s *Store) exists() bool {
	_, err := os.Stat(filepath.Join(s.dir, "HEAD"))
	return err == nil
}

// acquire waits for the store's turn, and makes the store if need be.
func (s *Store) acquire(ctx context.Context) (release func(), err error) {
	select {
	case s.turn <- struct{}{}:
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	release = func() { <-s.turn }
	if !s.exists() {
		if err = git.Init(s.dir, "sha1"); err == nil && s.Folder.Own {
			err = os.WriteFile(s.dir+ownFile, nil, 0o600)
		}
		if err != nil {
			release()
			return nil, err
		}
	}
	return release, nil
}

// Git runs commands in the store. They must only read.
func (s *Store) Git() git.Runner { return s.git }
