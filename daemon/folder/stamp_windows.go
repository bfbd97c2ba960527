package folder

import (
	"io/fs"
	"syscall"
)

// Windows reports no change time or file ID here, so the time of creation tells
// a file from its replacement.
func stampOf(info fs.FileInfo) stamp {
	created := info.Sys().(*syscall.Win32FileAttributeData).CreationTime
	modified := info.ModTime().UnixNano()
	return stamp{size: info.Size(), modified: modified, changed: modified, file: uint64(created.Nanoseconds())}
}
