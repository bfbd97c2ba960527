package write

import (
	"errors"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/sys/windows"
)

func rename(from, to *os.Root, name string) error {
	source, err := windows.UTF16PtrFromString(filepath.Join(from.Name(), name))
	destination, other := windows.UTF16PtrFromString(filepath.Join(to.Name(), name))
	if err := errors.Join(err, other); err != nil {
		return err
	}
	return windows.MoveFileEx(source, destination, 0)
}

func canRename(from, to string) bool {
	return strings.EqualFold(filepath.VolumeName(from), filepath.VolumeName(to))
}

// checkAccess cannot tell here without writing, so the write itself will.
func checkAccess(string) error { return nil }
