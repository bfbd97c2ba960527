package main

import (
	"context"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"

	"github.com/agentteam/agentteam/daemon/profile"
)

// upDir is where "up" keeps its state, and tells client commands how to reach it.
// They believe the access file only while the lock is held, because a crash
// leaves the file behind.
type upDir string

func (d upDir) path(name string) string { return filepath.Join(string(d), name) }
func (d upDir) lock() *flock.Flock      { return flock.New(d.path("up.lock")) }
func (d upDir) accessFile() string      { return d.path("access.json") }

func upDirIn(home string) upDir { return upDir(filepath.Join(home, "up")) }

// claim makes this process the one "up" of the directory, until release.
func (d upDir) claim(ctx context.Context) (release func(), err error) {
	if err := os.MkdirAll(string(d), 0o700); err != nil {
		return nil, err
	}
	// A client command that is looking holds the lock for a moment.
	ctx, cancel := context.WithTimeout(ctx, 500*time.Millisecond)
	defer cancel()
	lock := d.lock()
	if _, err := lock.TryLockContext(ctx, 10*time.Millisecond); errors.Is(err, context.DeadlineExceeded) {
		return nil, errors.New(`"agentteam up" is already running: stop it, or give this one another AGENTTEAM_HOME`)
	} else if err != nil {
		return nil, err
	}
	_ = os.Remove(d.accessFile())
	return func() {
		_ = os.Remove(d.accessFile())
		_ = lock.Close()
	}, nil
}

func (d upDir) publish(a access) error {
	text, err := json.Marshal(a)
	if err != nil {
		return err
	}
	return os.WriteFile(d.accessFile(), text, 0o600)
}

func runningUp() (a access, ok bool) {
	home, err := profile.Home()
	if err != nil {
		return a, false
	}
	dir := upDirIn(home)
	text, err := os.ReadFile(dir.accessFile())
	if err != nil || json.Unmarshal(text, &a) != nil {
		return a, false
	}
	lock := dir.lock()
	defer lock.Close()
	free, err := lock.TryRLock()
	return a, err == nil && !free
}
