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

// Only an administrator may flush a whole volume, so each file takes its turn.
func sendToDisk(file *os.File) error { return file.Sync() }
func flushDisk(file *os.File) error  { return file.Sync() }
