package write

import "golang.org/x/sys/unix"

func renameExclusive(from, to int, name string) error {
	return unix.RenameatxNp(from, name, to, name, unix.RENAME_EXCL)
}
