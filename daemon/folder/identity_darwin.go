package folder

import (
	"fmt"
	"syscall"
)

func identityOf(dir string) (string, error) {
	var stat syscall.Stat_t
	err := syscall.Stat(dir, &stat)
	return fmt.Sprint(stat.Ino, stat.Birthtimespec.Nano()), err
}
