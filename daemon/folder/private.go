package folder

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/agentteam/agentteam/api/endpoint"
)

// Hide makes dir, if need be, and keeps it out of every folder from now on.
//
// The mark is a file inside the directory and not a name on a list, so it holds
// under any spelling, link or mount, for other daemons, and for a copy.
func Hide(dir string) error { return mark(dir, endpoint.PrivateMarker) }

// revealMarker ends the search for a private directory above its own.
const revealMarker = ".agentteam-folders"

// RevealBelow makes dir, which lies in a hidden directory, and lets each directory in
// it be a folder. They stay out of any folder that is above them.
func RevealBelow(dir string) error { return mark(dir, revealMarker) }

func mark(dir, name string) error {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	marker, err := os.OpenFile(filepath.Join(dir, name), os.O_CREATE|os.O_RDONLY, 0o600)
	if err != nil {
		return err
	}
	return marker.Close()
}

// IsPrivate reports whether the absolute path dir is a hidden directory or lies
// inside one.
func IsPrivate(dir string) bool {
	if resolved, err := filepath.EvalSymlinks(dir); err == nil {
		dir = resolved
	}
	for below := ""; dir != below; below, dir = dir, filepath.Dir(dir) {
		if _, err := os.Lstat(filepath.Join(dir, endpoint.PrivateMarker)); err == nil {
			return true
		}
		if _, err := os.Lstat(filepath.Join(dir, revealMarker)); err == nil && below != "" {
			return false
		}
	}
	return false
}

// refusePrivate returns nil only if the directory is known to have no marker. A
// private directory gives the same error as one that does not exist.
func refusePrivate(parent *os.Root, name string) error {
	_, err := parent.Lstat(filepath.Join(name, endpoint.PrivateMarker))
	switch {
	case err == nil:
		return errNotFound
	case errors.Is(err, fs.ErrNotExist):
		return nil
	}
	return err
}
