// Package write changes the files of shared folders, and keeps the trash.
//
// A seed, a delete and a restore are all the same thing: a list of renames between
// the folder and a work directory on the same file system. New files are complete
// before the first rename, what they replace is moved aside and not destroyed, and
// the list is on disk. So a change that fails, or is cut by a kill or a power cut,
// can be taken back, and a [Store] does that when it is next opened.
//
// No change follows a symbolic link, enters .git or touches a private directory.
package write

import (
	"context"
	"log/slog"
	"os"
	"path/filepath"
	"sync"
	"time"
)

// tidyEvery is how often old trash is removed. It is also how often a change is
// tried again that could not be settled, as when its disk was unplugged.
const tidyEvery = time.Hour

// Store is a daemon's trash, and its record of the changes under way.
type Store struct {
	changes, trash string
	logger         *slog.Logger
	stop           context.CancelFunc
	tidying        sync.WaitGroup
	// reached is called between any two things that a change does to a disk.
	reached func()

	mu        sync.Mutex
	unsettled []string // IDs of changes that no request is working on
}

// Open takes back the changes that the last daemon in home left half-done. The
// caller holds the home's lock until it has called [Store.Close].
func Open(home string, logger *slog.Logger) (*Store, error) {
	s, err := open(home, logger, func() {})
	if err != nil {
		return nil, err
	}
	var ctx context.Context
	ctx, s.stop = context.WithCancel(context.Background())
	s.tidying.Go(func() {
		for tick := time.Tick(tidyEvery); ; s.settleLeftovers(ctx) {
			s.expire(ctx)
			select {
			case <-tick:
			case <-ctx.Done():
				return
			}
		}
	})
	return s, nil
}

func open(home string, logger *slog.Logger, reached func()) (*Store, error) {
	s := &Store{changes: filepath.Join(home, "changes"), trash: filepath.Join(home, "trash"), logger: logger, reached: reached}
	if err := os.MkdirAll(s.changes, 0o700); err != nil {
		return nil, err
	}
	left, err := os.ReadDir(s.changes)
	for _, entry := range left {
		s.unsettled = append(s.unsettled, entry.Name())
	}
	s.settleLeftovers(context.Background())
	return s, err
}

// Close stops the tidying. It does not wait for requests.
func (s *Store) Close() {
	s.stop()
	s.tidying.Wait()
}

func (s *Store) settleLeftovers(ctx context.Context) {
	s.mu.Lock()
	ids := s.unsettled
	s.unsettled = nil
	s.mu.Unlock()
	for _, id := range ids {
		if err := s.resume(ctx, id); err != nil {
			s.postpone(id, err)
		}
	}
}

func (s *Store) postpone(id string, cause error) {
	s.logger.Warn("a change to a folder cannot be settled yet, and will be tried again", "record", filepath.Join(s.changes, id), "error", cause)
	s.mu.Lock()
	defer s.mu.Unlock()
	s.unsettled = append(s.unsettled, id)
}
