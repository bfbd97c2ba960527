package recovery

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/agentteam/agentteam/daemon/profile"
)

const (
	// unsharedFile is as old as the store's time without a share.
	unsharedFile = "/unshared"
	// ownFile marks the store of an agent's own folder, which ends by [Keeper.Forget].
	ownFile = "/own"
)

func (k *Keeper) stores() (dirs []string) {
	entries, _ := os.ReadDir(k.dir)
	for _, entry := range entries {
		if entry.IsDir() {
			dirs = append(dirs, filepath.Join(k.dir, entry.Name()))
		}
	}
	return dirs
}

// Expire notes which directories the servers no longer share, and drops the points of
// those that have not been shared for 30 days. What fails waits for the next call.
func (k *Keeper) Expire(servers []profile.Server) {
	shared := map[string]bool{}
	for _, server := range servers {
		for _, f := range server.Folders {
			dir, err := profile.Absolute(f.Path)
			if err != nil || dangles(dir) {
				return // We cannot tell which store is this folder's.
			}
			shared[k.storeOf(resolveGone(dir))] = true
		}
	}
	for _, store := range k.stores() {
		_, notOwn := os.Stat(store + ownFile)
		switch since, err := os.Stat(store + unsharedFile); {
		case shared[store], notOwn == nil:
			_ = os.Remove(store + unsharedFile)
		case errors.Is(err, fs.ErrNotExist):
			_ = os.WriteFile(store+unsharedFile, nil, 0o600)
		case err == nil && time.Since(since.ModTime()) > keptFor:
			_ = os.RemoveAll(store)
		}
	}
}

// dangles reports whether the last part of path that exists is a link that leads nowhere.
func dangles(path string) bool {
	if _, err := os.Lstat(path); err != nil {
		return filepath.Dir(path) != path && dangles(filepath.Dir(path))
	}
	_, err := os.Stat(path)
	return err != nil
}
