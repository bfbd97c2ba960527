package write

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/agentteam/agentteam/daemon/folder"
	"github.com/agentteam/agentteam/daemon/profile"
)

var errUnreached = errors.New("it is not yet taken back, or its folder cannot be reached")

// resume settles a change that no request is working on.
func (s *Store) resume(ctx context.Context, id string) error {
	c := &change{store: s, id: id}
	for _, state := range []string{stateOpen, stateCommitted, stateUndone} {
		if err := load(c.record(state), &c.journal); err == nil {
			c.state = state
		} else if !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	defer c.closeTrees()
	if c.state != stateOpen {
		return c.finish()
	}
	if len(c.Steps) > 0 {
		if err := c.undoLeftover(ctx); err != nil && (c.reachable() || !expired(id)) {
			return err
		}
	}
	return c.finish()
}

// reachable is false while the disk with the work directory is unplugged.
func (c *change) reachable() bool {
	_, err := os.Stat(c.work(itemDir))
	return err == nil
}

func (c *change) undoLeftover(ctx context.Context) error {
	f := folder.New(folder.Share{Dir: c.Dir})
	unlock, err := f.Lock(ctx)
	if err != nil {
		return err
	}
	defer unlock()
	if c.target, err = openFolder(f); err != nil {
		return err
	}
	if err := c.openWork(); err != nil {
		return err
	}
	whole, err := c.undo()
	if err == nil {
		c.store.logger.Info("took back a change that was cut short", "folder", c.Dir, "whole", whole)
	}
	return err
}

// undo takes back whichever steps were taken, and can itself be cut short and run
// again. Days may have passed since the steps. So what somebody has edited in the
// meantime stays, the file that it replaced goes to the trash, and whole is false.
func (c *change) undo() (whole bool, err error) {
	whole = true
	var stranded []step
	for _, s := range slices.Backward(c.Steps) {
		switch err := c.takeBack(s); {
		case errors.Is(err, fs.ErrExist), errors.Is(err, fs.ErrNotExist), errors.Is(err, errNotDir), errors.Is(err, errLink):
			whole, stranded = false, append(stranded, s)
		case err != nil:
			return false, err
		}
		c.store.reached()
	}
	if _, err := c.keep(context.Background(), stranded); err != nil {
		return false, err
	}
	err = c.become(stateUndone)
	return whole && err == nil, err
}

// takeBack needs no record of how far a step came: the work directory shows it.
func (c *change) takeBack(s step) error {
	names := s.names()
	if s.Out {
		if aside, err := c.outgoing.look(names); aside == nil {
			return err
		}
	}
	if s.In {
		waiting, err := c.incoming.look(names)
		if err == nil && waiting == nil {
			err = c.withdraw(names)
		}
		if err != nil {
			return err
		}
	}
	if s.Out {
		return move(c.outgoing, c.target, names)
	}
	return nil
}

func (c *change) withdraw(names []string) error {
	there, err := c.target.look(names)
	if there == nil {
		return err
	}
	if c.editedSince(there) {
		return fs.ErrExist
	}
	if there.IsDir() {
		dir, err := c.target.dir(names)
		if err != nil {
			return err
		}
		err = folder.Walk(context.Background(), dir, func(v *folder.Visit) error {
			if v.Err != nil || slices.ContainsFunc(v.Entries, c.editedSince) {
				return fs.ErrExist
			}
			return nil
		})
		if err != nil {
			return err
		}
	}
	defer c.store.reached()
	return move(c.target, c.incoming, names)
}

func (c *change) editedSince(info fs.FileInfo) bool {
	return info.ModTime().After(time.Unix(0, c.Planned)) && !info.ModTime().After(time.Now())
}

func (c *change) closeTrees() {
	for _, t := range []**tree{&c.target, &c.incoming, &c.outgoing} {
		if *t != nil && (*t).dirs[0] != nil {
			(*t).close()
		}
		*t = nil
	}
}

// end clears up after a request, or leaves that for later. It may be called twice.
func (c *change) end() {
	if c.target == nil {
		return
	}
	c.closeTrees()
	if c.state == stateOpen {
		c.store.postpone(c.id, errUnreached)
	} else if err := c.finish(); err != nil {
		c.store.postpone(c.id, err)
	}
}

// finish files what went out, and removes all else. It can be run again.
func (c *change) finish() error {
	c.closeTrees()
	bin := c.store.bin(c.Dir)
	if _, err := os.Stat(c.record(itemDir, itemFile)); err == nil {
		if err := errors.Join(os.MkdirAll(bin, 0o700), os.Rename(c.record(itemDir), filepath.Join(bin, c.id))); err != nil {
			return err
		}
		c.store.reached()
	}
	if c.state == stateCommitted && c.Restores != "" {
		if err := removeItem(filepath.Join(bin, c.Restores)); err != nil {
			return err
		}
		c.store.reached()
	}
	if c.Annex != "" {
		if _, err := os.Stat(c.Dir); err != nil && !expired(c.id) {
			return errUnreached
		}
		// The files that hide the annex go last.
		for _, dir := range []string{c.work(incomingDir), c.work(itemDir), c.Annex} {
			if err := removeAll(dir); err != nil {
				return err
			}
			c.store.reached()
		}
		profile.FlushDir(filepath.Dir(c.Annex))
	}
	return removeAll(c.record())
}
