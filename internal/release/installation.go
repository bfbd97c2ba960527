package release

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/gofrs/flock"
)

// ownerFile, beside the program, is a package's claim on it. It says how to update.
const ownerFile = "how-to-update.txt"

// Installation is a directory with the program and its runtimes, locked for an update.
type Installation struct {
	program string
	// work is on the program's file system, so that a rename can install a file.
	work string
	lock *flock.Flock
}

// CheckOwner refuses a program that something else installed and will replace.
func CheckOwner(program string) error {
	dir := filepath.Dir(program)
	if wayOut, err := os.ReadFile(filepath.Join(dir, ownerFile)); err == nil {
		return fmt.Errorf("%s belongs to a package. %s", program, strings.TrimSpace(string(wayOut)))
	}
	if _, err := os.Stat(filepath.Join(dir, "..", "app.asar")); err == nil {
		return fmt.Errorf("%s belongs to the desktop application, which updates it too: open that, and take the update that it offers", program)
	}
	return nil
}

// Open locks the installation of a program, whose path has no links, and clears away
// what an update that was cut short has left.
func Open(program string) (*Installation, error) {
	work := workDir(program)
	i := &Installation{program, work, flock.New(filepath.Join(work, "lock"))}
	locked, err := false, os.MkdirAll(work, 0o700)
	if err == nil {
		locked, err = i.lock.TryLock()
	}
	switch {
	case errors.Is(err, fs.ErrPermission):
		return nil, fmt.Errorf("you may not write to %s: update as the user who installed it", filepath.Dir(program))
	case err != nil:
		return nil, err
	case !locked:
		return nil, errors.New("another update of this program is running: let it finish")
	}
	i.sweep()
	return i, nil
}

// Close discards whatever was not installed.
func (i *Installation) Close() error {
	i.sweep()
	return i.lock.Unlock()
}

func (i *Installation) scratch() string { return filepath.Join(i.work, "scratch") }

// sweep may fail on Windows, for a program that still runs. A later one gets it.
func (i *Installation) sweep() { _ = os.RemoveAll(i.scratch()) }

// Newest is [Check] for an update. An old index has a good signature for ever, so it
// remembers the date of the one that it saw.
func (i *Installation) Newest(ctx context.Context, site Site, running string) (string, error) {
	index, err := freshIndex(ctx, i.program, site, running)
	if err != nil {
		return "", err
	}
	return index.Versions[0], writeDurably(lastIndex(i.program), 0o600, strings.NewReader(index.Published.Format(time.RFC3339Nano)))
}

// Check returns the site's newest version, which is not before the running one. It writes nothing.
func Check(ctx context.Context, program string, site Site, running string) (string, error) {
	index, err := freshIndex(ctx, program, site, running)
	if err != nil {
		return "", err
	}
	return index.Versions[0], nil
}

func workDir(program string) string { return filepath.Join(filepath.Dir(program), ".agentteam-update") }

func lastIndex(program string) string { return filepath.Join(workDir(program), "last-index") }

func freshIndex(ctx context.Context, program string, site Site, running string) (Index, error) {
	index, err := site.Index(ctx)
	if err != nil {
		return index, err
	}
	text, _ := os.ReadFile(lastIndex(program))
	if last, _ := time.Parse(time.RFC3339Nano, string(text)); index.Published.Before(last) {
		return index, site.refusal(indexFile, fmt.Errorf("it is from %s, and this computer has already seen one from %s",
			index.Published.Format(time.RFC3339), last.Format(time.RFC3339)))
	}
	if newest := index.Versions[0]; Compare(newest, running) < 0 {
		return index, fmt.Errorf("refusing to downgrade from %s to %s, the newest at %s: an older version may not read this one's data", running, newest, site.Address)
	}
	return index, nil
}
