package write

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/fxamacker/cbor/v2"

	"github.com/agentteam/agentteam/api/endpoint"
	"github.com/agentteam/agentteam/daemon/folder"
	"github.com/agentteam/agentteam/daemon/profile"
)

// The name of a change's journal says how the change stands, so that it moves on
// by one rename, which needs no free space.
const (
	stateOpen      = "open"
	stateCommitted = "committed"
	stateUndone    = "undone"
)

// In a work directory, what comes in and what goes out each mirror the folder's
// paths. What goes out has the shape of a trash item from the start.
const (
	incomingDir = "incoming"
	itemDir     = "item"
)

// journal is all that another process needs to settle a change.
type journal struct {
	// Dir is the folder's directory, without links.
	Dir string `cbor:"1,keyasint"`
	// Annex is the work directory, if that has to be in the folder, as when no
	// rename reaches the daemon's home from there.
	Annex string `cbor:"2,keyasint,omitempty"`
	// Restores is the ID of the trash item that comes in.
	Restores string `cbor:"3,keyasint,omitempty"`
	Steps    []step `cbor:"4,keyasint,omitempty"`
	// Planned is when the steps began, in nanoseconds of Unix time.
	Planned int64 `cbor:"5,keyasint,omitempty"`
}

// Paths may hold any bytes, and a plan has a step for each file of a seed.
var anyBytes, _ = cbor.DecOptions{UTF8: cbor.UTF8DecodeInvalid, MaxArrayElements: 1 << 30}.DecMode()

func load(path string, value any) error {
	data, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	return anyBytes.Unmarshal(data, value)
}

func save(path string, value any) error {
	data, err := cbor.Marshal(value)
	if err != nil {
		return err
	}
	return profile.WriteFile(path, data)
}

// change is one mutation, from its work directory's making to its removal.
type change struct {
	journal
	store *Store
	// folder is nil in a change that is being settled for an earlier process.
	folder *folder.Folder
	id     string
	// state is stateOpen only while the folder may hold part of the change.
	state                      string
	target, incoming, outgoing *tree
}

func (c *change) record(names ...string) string {
	return filepath.Join(c.store.changes, c.id, filepath.Join(names...))
}

func (c *change) work(names ...string) string {
	if c.Annex == "" {
		return c.record(names...)
	}
	return filepath.Join(c.Annex, filepath.Join(names...))
}

// source is where the incoming tree is. A trash item moves in from where it lies,
// if a rename can take it.
func (c *change) source() string {
	if c.Restores != "" && c.Annex == "" {
		return filepath.Join(c.store.bin(c.Dir), c.Restores, filesDir)
	}
	return c.work(incomingDir)
}

// purpose says what comes in, if anything does: new files, or a trash item.
type purpose struct {
	creates  bool
	restores string
}

// begin prepares a change of paths at or below dir. The caller ends it.
func (s *Store) begin(f *folder.Folder, dir []string, to purpose) (_ *change, err error) {
	c := &change{store: s, folder: f, id: newID(), journal: journal{Restores: to.restores}}
	if c.target, err = openFolder(f); err != nil {
		return nil, err
	}
	defer func() {
		if err != nil {
			c.end()
		}
	}()
	near, err := c.target.nearest(f, dir)
	if err != nil {
		return nil, err
	}
	if c.Dir, err = filepath.EvalSymlinks(f.Dir); err != nil {
		return nil, err
	}
	if err := errors.Join(checkAccess(near), os.MkdirAll(c.record(), 0o700)); err != nil {
		return nil, err
	}
	s.reached()
	if !canRename(s.changes, near) || to.creates && handsDownGroup(near) {
		if err := c.makeAnnex(near); err != nil {
			return nil, err
		}
	}
	if err := errors.Join(os.MkdirAll(c.source(), 0o700), os.MkdirAll(c.work(itemDir, filesDir), 0o700)); err != nil {
		return nil, err
	}
	s.reached()
	return c, c.openWork()
}

// handsDownGroup reports whether files must be made in dir to get the right group.
func handsDownGroup(dir string) bool {
	info, err := os.Stat(dir)
	return err == nil && info.Mode()&fs.ModeSetgid != 0
}

// makeAnnex puts the work directory in the folder, hidden from us and from git.
func (c *change) makeAnnex(near string) error {
	c.Annex = filepath.Join(near, ".agentteam-"+c.id)
	if err := save(c.record(stateOpen), c.journal); err != nil {
		return err
	}
	c.store.reached()
	if err := folder.Hide(c.Annex); err != nil {
		return err
	}
	// A full disk must not keep people from deleting, so this may fail.
	_ = os.WriteFile(c.work(".gitignore"), []byte("*\n"), 0o600)
	return nil
}

func (c *change) openWork() (err error) {
	if c.incoming, err = openTree(c.source()); err == nil {
		c.outgoing, err = openTree(c.work(itemDir, filesDir))
	}
	return err
}

// apply takes the steps, and returns the trash item of what went out. After any
// error but errHalfUndone, the folder is as it was. The caller holds its lock.
func (c *change) apply(ctx context.Context) (*endpoint.TrashItem, error) {
	if c.Annex != "" {
		profile.FlushDir(c.Annex)
	}
	c.Planned = time.Now().UnixNano()
	if err := save(c.record(stateOpen), c.journal); err != nil {
		return nil, err
	}
	c.state = stateOpen
	item, err := c.forward(ctx)
	if err == nil {
		// The item is listed before the lock is given up.
		c.end()
		return item, nil
	}
	whole, failure := c.undo()
	if !whole {
		c.store.logger.Error("a change failed and was not wholly taken back", "folder", c.Dir, "error", errors.Join(err, failure))
		return nil, errHalfUndone
	}
	return nil, err
}

func (c *change) forward(ctx context.Context) (*endpoint.TrashItem, error) {
	for _, s := range c.Steps {
		if c.store.reached(); ctx.Err() != nil {
			return nil, context.Cause(ctx)
		}
		if err := c.take(s); err != nil {
			return nil, folder.ExplainAt(s.Path, explainMove(err))
		}
	}
	c.store.reached()
	item, err := c.keep(ctx, c.Steps)
	if err != nil {
		return nil, err
	}
	return item, c.become(stateCommitted)
}

func (c *change) take(s step) error {
	names := s.names()
	if s.Out {
		if err := c.mirrorParents(names); err != nil {
			return err
		}
		// This also catches two names of a seed that the folder takes for one.
		if there, err := c.target.look(names); err != nil || !os.SameFile(there, s.seen) {
			return errRaced
		}
		if err := move(c.target, c.outgoing, names); err != nil {
			return err
		}
		c.store.reached()
	}
	if s.In {
		return move(c.incoming, c.target, names)
	}
	return nil
}

// mirrorParents makes the way to a path in the outgoing tree. A restore brings
// those directories back if they have gone, so they get the folder's modes.
func (c *change) mirrorParents(names []string) error {
	for {
		_, err := c.outgoing.dir(parentOf(names))
		if !errors.Is(err, fs.ErrNotExist) {
			return err
		}
		depth := len(c.outgoing.names)
		original, err := c.target.look(names[:depth+1])
		if original == nil {
			return errors.Join(errRaced, err)
		}
		if err := c.outgoing.dirs[depth].Mkdir(names[depth], original.Mode().Perm()|0o700); err != nil {
			return err
		}
	}
}

func (c *change) become(state string) error {
	c.flushSteps()
	c.store.reached()
	if err := os.Rename(c.record(stateOpen), c.record(state)); err != nil {
		return err
	}
	profile.FlushDir(c.record())
	c.state = state
	c.store.reached()
	return nil
}
