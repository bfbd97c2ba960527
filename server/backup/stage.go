package backup

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/gofrs/flock"

	"github.com/agentteam/agentteam/api/endpoint"
)

// StageName is the directory in which a restore gathers files. It is inside their target,
// which may be a mount point.
const StageName = ".restoring"

// Stage fills an empty directory, or leaves it as it was.
type Stage struct {
	// Dir is where the files go until [Stage.Commit].
	Dir    string
	target string
	// made are the directories that were not there, innermost first.
	made []string
	// placed are the entries that have moved to the target.
	placed []string
	lock   *flock.Flock
}

// NewStage claims a directory that is missing or empty. It clears what a killed restore left there.
func NewStage(target string) (*Stage, error) {
	target, err := filepath.Abs(target)
	if err != nil {
		return nil, err
	}
	entries, err := os.ReadDir(target)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	if i := slices.IndexFunc(entries, func(e fs.DirEntry) bool { return e.Name() != StageName && e.Name() != "lost+found" }); i >= 0 {
		return nil, fmt.Errorf("%s is not empty (it has %s): restore into a new directory, or move this one away first", target, entries[i].Name())
	}
	s := &Stage{Dir: filepath.Join(target, StageName, "files"), target: target, lock: flock.New(filepath.Join(target, StageName, "lock"))}
	for dir := target; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if _, err := os.Lstat(dir); err != nil {
			s.made = append(s.made, dir)
		}
	}
	if err := os.MkdirAll(filepath.Dir(s.Dir), 0o700); err != nil {
		return nil, err
	}
	if locked, err := s.lock.TryLock(); !locked {
		return nil, errors.Join(fmt.Errorf("another restore is writing to %s", target), err)
	}
	// The marker keeps a daemon on this host from serving the keys.
	err = errors.Join(os.RemoveAll(s.Dir), os.Mkdir(s.Dir, 0o700), os.WriteFile(filepath.Join(s.Dir, endpoint.PrivateMarker), nil, 0o600))
	if err != nil {
		s.Close(false)
		return nil, err
	}
	return s, nil
}

// Commit moves the files to the target.
func (s *Stage) Commit() error {
	err := filepath.WalkDir(s.Dir, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() {
			flush(path)
		}
		return err
	})
	entries, unread := os.ReadDir(s.Dir)
	if err = errors.Join(err, unread); err != nil {
		return err
	}
	defer flush(s.target)
	for _, entry := range entries {
		place := filepath.Join(s.target, entry.Name())
		if err := os.Rename(filepath.Join(s.Dir, entry.Name()), place); err != nil {
			return err
		}
		s.placed = append(s.placed, place)
	}
	return nil
}

// Close removes the stage. Unless keep is set, it also takes back a commit.
func (s *Stage) Close(keep bool) {
	if !keep {
		for _, place := range s.placed {
			_ = os.RemoveAll(place)
		}
	}
	_ = os.RemoveAll(s.Dir)
	_ = s.lock.Close()
	_ = os.RemoveAll(filepath.Dir(s.Dir))
	for _, dir := range s.made {
		_ = os.Remove(dir) // if it is empty
	}
	flush(s.target)
}
