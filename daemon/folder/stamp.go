package folder

import (
	"io/fs"
	"os"
	"time"
)

// stamp is the metadata that differs after a file was written, replaced or
// deleted. Times are in nanoseconds.
type stamp struct {
	size, modified int64
	// changed is the inode's change time where there is one. Unlike modified, no
	// program can set it back.
	changed     int64
	file, links uint64
}

func unchanged(before, now fs.FileInfo) bool {
	return os.SameFile(before, now) && stampOf(before) == stampOf(now)
}

// File systems round their times: to the kernel's tick, or to as much as two
// seconds.
const (
	fineTick   = 20 * time.Millisecond
	coarseTick = 2 * time.Second
)

// untilSettled returns for how long a file could yet change and keep its stamp.
func untilSettled(info fs.FileInfo) time.Duration {
	changed, tick := time.Unix(0, stampOf(info).changed), fineTick
	if changed.Nanosecond() == 0 {
		tick = coarseTick
	}
	if age := time.Since(changed); age.Abs() < tick {
		return tick - age
	}
	return 0
}
