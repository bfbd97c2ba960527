package control

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"

	"github.com/agentteam/agentteam/daemon/folder"
	"github.com/agentteam/agentteam/daemon/layout"
	"github.com/agentteam/agentteam/daemon/profile"
)

// A lock's holder that does not answer may be starting, stopping, or a command
// in the middle of an edit. It gets this long.
const (
	patience = 3 * time.Second
	retry    = 20 * time.Millisecond
)

var (
	// ErrRunning means that another daemon has the home.
	ErrRunning = errors.New("a daemon is already running")
	// ErrUnhealthy means that something has the home but cannot be reached.
	ErrUnhealthy = errors.New("a daemon holds the lock but does not answer")
)

// Lock is the right to a home. The system takes it back when the process ends,
// however it ends, so no recorded PID decides whether a daemon may start.
type Lock struct {
	home string
	file *flock.Flock
}

// Release gives up the home.
func (l *Lock) Release() error { return l.file.Close() }

// Acquire takes the home for a daemon, and makes it if need be.
func Acquire(ctx context.Context, home string) (*Lock, error) {
	lock, running, err := claim(ctx, home)
	if running != nil {
		return nil, fmt.Errorf(`%w for %s, as process %d: "agentteam status" shows what it does`, ErrRunning, home, running.Process.PID)
	}
	return lock, err
}

// claim returns either the home's lock or the daemon that has it.
func claim(ctx context.Context, home string) (*Lock, *Client, error) {
	if err := folder.Hide(home); err != nil {
		return nil, nil, fmt.Errorf("prepare the directory for AgentTeam's state (AGENTTEAM_HOME): %w", err)
	}
	waiting, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	file := flock.New(filepath.Join(home, "daemon.lock"))
	for {
		locked, err := file.TryLock()
		if err != nil {
			return nil, nil, fmt.Errorf("lock %s: %w", file.Path(), err)
		}
		if locked {
			if err := layout.Upgrade(home, profile.WriteFile); err != nil {
				return nil, nil, errors.Join(err, file.Close())
			}
			return &Lock{home, file}, nil, nil
		}
		if daemon, err := Attach(waiting, home); err == nil {
			return nil, daemon, nil
		}
		select {
		case <-time.After(retry):
		case <-waiting.Done():
			return nil, nil, cmp.Or(ctx.Err(), unhealthy(home))
		}
	}
}

func unhealthy(home string) error {
	which := "it"
	if r, err := readReceipt(home); err == nil && r.Process.alive() {
		which = fmt.Sprintf("process %d", r.Process.PID)
	}
	return fmt.Errorf("%w, so %s is left as it is: stop %s and try again", ErrUnhealthy, home, which)
}
