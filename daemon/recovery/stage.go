package recovery

import (
	"errors"
	"io/fs"
	"log/slog"
	"os"
	"strconv"

	"github.com/agentteam/agentteam/api/endpoint"
	"github.com/agentteam/agentteam/daemon/profile"
	"github.com/agentteam/agentteam/session/remote"
)

// stage is a private directory in the folder. New files are written there first
// and old ones are moved there, so the change itself is renames, which need no
// space and can be taken back.
const stage = ".agentteam-restore"

// stagedFile is in a store while its folder has a stage, and holds the folder's path.
const stagedFile = "/staged"

var errUnsettled = remote.Errorf(endpoint.CodeExists,
	"An earlier restore was cut short and cannot be taken back. Delete %s at the top of the folder, then restore the point from before it.", stage)

func staged(side string, i int) string { return stage + "/" + side + strconv.Itoa(i) }

// makeStage puts in a file named for the point before, which ties the stage to one journal.
func (s *Store) makeStage(root *os.Root, before string) error {
	if err := root.Mkdir(stage, 0o700); errors.Is(err, fs.ErrExist) {
		return remote.Errorf(endpoint.CodeExists, "A restore needs the name %s at the top of the folder. If no other daemon is restoring there, rename or delete what has it.", stage)
	} else if err != nil {
		return err
	}
	err := errors.Join(
		root.WriteFile(stage+"/"+endpoint.PrivateMarker, nil, 0o600),
		root.WriteFile(stage+"/.gitignore", []byte("*\n"), 0o600),
		root.WriteFile(stage+"/"+before, nil, 0o600),
		profile.WriteFile(s.dir+stagedFile, []byte(s.Folder.Dir)),
	)
	if err != nil {
		_, _ = root.RemoveAll(stage), os.Remove(s.dir+stagedFile)
	}
	return err
}

// cutShort is a restore that was taken back.
type cutShort struct {
	folder, before string
	// kept is how many paths stayed as somebody else left them.
	kept int
}

// settle takes back a store's unfinished restore, if it has one, and removes its stage.
func settle(store string) (cut cutShort, err error) {
	dir, err := os.ReadFile(store + stagedFile)
	if errors.Is(err, fs.ErrNotExist) {
		return cut, nil
	} else if err != nil {
		return cut, err
	}
	cut.folder = string(dir)
	root, err := os.OpenRoot(cut.folder)
	if err != nil {
		return cut, err
	}
	defer root.Close()
	switch j, err := loadJournal(store); {
	case errors.Is(err, fs.ErrNotExist), !stampAt(root, stage+"/"+j.Before).Exists:
	case err != nil:
		return cut, err
	default:
		cut.before = j.Before
		if cut.kept, err = j.undo(root); err != nil {
			return cut, err
		}
	}
	if err := os.RemoveAll(store + journalFile); err != nil {
		return cut, err
	}
	_ = root.RemoveAll(stage) // It holds only what points hold.
	return cut, os.Remove(store + stagedFile)
}

// Settle takes back the restores that the last daemon left half-done. Call it before
// any folder is served.
func (k *Keeper) Settle(logger *slog.Logger) {
	for _, store := range k.stores() {
		if cut, err := settle(store); err != nil {
			logger.Warn("a restore was cut short and cannot be taken back yet", "folder", cut.folder, "error", err)
		} else if cut.before != "" {
			logger.Warn("took back a restore that was cut short", "folder", cut.folder, "point_before", cut.before, "paths_edited_since", cut.kept)
		}
	}
}
