package write

import (
	"os"

	"golang.org/x/sys/unix"
)

func renameExclusive(from, to int, name string) error {
	return unix.RenameatxNp(from, name, to, name, unix.RENAME_EXCL)
}

// Here fsync only hands a file to the drive, and Sync empties all of the drive's cache.
func sendToDisk(file *os.File) error { return unix.Fsync(int(file.Fd())) }
func flushDisk(file *os.File) error  { return file.Sync() }
