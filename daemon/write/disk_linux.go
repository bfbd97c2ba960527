package write

import (
	"os"

	"golang.org/x/sys/unix"
)

func renameExclusive(from, to int, name string) error {
	return unix.Renameat2(from, name, to, name, unix.RENAME_NOREPLACE)
}

func sendToDisk(*os.File) error     { return nil }
func flushDisk(file *os.File) error { return unix.Syncfs(int(file.Fd())) }
