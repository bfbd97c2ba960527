package folder

import (
	"fmt"

	"golang.org/x/sys/unix"
)

// identityOf needs the time of birth, since a new directory often gets the inode of one
// that was just deleted. The device's number would not outlast a reboot.
func identityOf(dir string) (string, error) {
	var stat unix.Statx_t
	err := unix.Statx(unix.AT_FDCWD, dir, 0, unix.STATX_INO|unix.STATX_BTIME, &stat)
	return fmt.Sprint(stat.Ino, stat.Btime.Sec, stat.Btime.Nsec), err
}
