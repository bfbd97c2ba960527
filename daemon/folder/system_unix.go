//go:build linux || darwin

package folder

import (
	"io/fs"
	"os"
	"syscall"
)

var aliases map[syscall.Errno][]error

func isNameable(string) bool { return true }

// Identify makes an entry of a directory's listing fit for [os.SameFile].
func Identify(_ *os.Root, _ string, listed fs.FileInfo) (fs.FileInfo, error) { return listed, nil }
