//go:build linux || darwin

package folder

import (
	"io/fs"
	"syscall"
)

func stampOf(info fs.FileInfo) stamp {
	stat := info.Sys().(*syscall.Stat_t)
	return stamp{
		size: info.Size(), modified: info.ModTime().UnixNano(), changed: changeTime(stat),
		file: stat.Ino, links: uint64(stat.Nlink), //nolint:unconvert // Its width differs between platforms.
	}
}
