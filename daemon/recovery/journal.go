package recovery

import (
	"bytes"
	"encoding/gob"
	"errors"
	"io/fs"
	"maps"
	"os"
	"path"
	"slices"

	"github.com/agentteam/agentteam/daemon/profile"
)

// journalFile is in a store for as long as its folder may hold part of a restore.
const journalFile = "/journal"

// journal is all that this process, or the next, needs to take a restore back. How far
// the restore came is not in it: the stage shows that.
type journal struct {
	// Before is the ID of the point that holds what is replaced.
	Before string
	// Steps has each directory before what is in it.
	Steps []step
	// Permissions are those of directories, before the restore touched them.
	Permissions map[string]fs.FileMode
}

type step struct {
	Path                    string
	Old, New                stamp
	WasDirectory, Directory bool
}

// stamp is what a write to a file changes and a rename does not. It is zero for no file.
type stamp struct {
	Exists         bool
	Size, Modified int64
}

func stampAt(root *os.Root, name string) stamp {
	info, err := root.Lstat(name)
	if err != nil {
		return stamp{}
	}
	return stamp{true, info.Size(), info.ModTime().UnixNano()}
}

func (j journal) save(store string) error {
	var data bytes.Buffer
	if err := gob.NewEncoder(&data).Encode(j); err != nil {
		return err
	}
	return profile.WriteFile(store+journalFile, data.Bytes())
}

func loadJournal(store string) (j journal, err error) {
	data, err := os.ReadFile(store + journalFile)
	if err == nil {
		err = gob.NewDecoder(bytes.NewReader(data)).Decode(&j)
	}
	return j, err
}

// undo takes back whichever steps were taken, and can be cut short and run again. Days
// may have passed, so it keeps what somebody has written since, and counts those paths.
func (j journal) undo(root *os.Root) (kept int, err error) {
	opened := map[string]fs.FileMode{}
	for _, at := range j.Steps {
		if at.Directory && !at.WasDirectory {
			opened[at.Path] = 0o700
		}
	}
	maps.Copy(opened, j.Permissions)
	if err := setPermissions(root, opened, 0o700); err != nil {
		return 0, err
	}
	edited := map[string]bool{}
	for i, at := range slices.Backward(j.Steps) {
		switch {
		case at.Directory && !at.WasDirectory && isDirectory(root, at.Path):
			_ = root.Remove(at.Path) // It stays if something in it does.
		case !at.New.Exists || stampAt(root, staged("new", i)).Exists:
		case isDirectory(root, path.Dir(at.Path)) && stampAt(root, at.Path) == at.New:
			if err := root.Rename(at.Path, staged("new", i)); err != nil {
				return 0, err
			}
		default:
			edited[at.Path] = true
		}
	}
	for i, at := range j.Steps {
		switch away := stampAt(root, staged("old", i)).Exists || at.WasDirectory && !isDirectory(root, at.Path); {
		case !away:
		case edited[at.Path] || !isDirectory(root, path.Dir(at.Path)) || stampAt(root, at.Path).Exists:
			edited[at.Path] = true
		case at.WasDirectory:
			err = root.Mkdir(at.Path, 0o700)
		default:
			err = root.Rename(staged("old", i), at.Path)
		}
		if err != nil {
			return 0, err
		}
	}
	return len(edited), setPermissions(root, j.Permissions, 0)
}

// isDirectory is false if a symbolic link is anywhere on the way.
func isDirectory(root *os.Root, name string) bool {
	for ; name != "."; name = path.Dir(name) {
		if info, err := root.Lstat(name); err != nil || !info.IsDir() {
			return false
		}
	}
	return true
}

// setPermissions changes those of the paths that are directories, and adds extra bits.
func setPermissions(root *os.Root, permissions map[string]fs.FileMode, extra fs.FileMode) (err error) {
	paths := slices.Sorted(maps.Keys(permissions))
	if extra == 0 {
		slices.Reverse(paths) // A directory may be closed only after what is in it.
	}
	for _, name := range paths {
		want := permissions[name] | extra
		if info, missing := root.Lstat(name); missing == nil && info.Mode()&permissionBits != want && isDirectory(root, name) {
			err = errors.Join(err, root.Chmod(name, want))
		}
	}
	return err
}
