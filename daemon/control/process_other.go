//go:build !linux

package control

import (
	"strconv"

	"github.com/shirou/gopsutil/v4/process"
)

// processStart is the time of creation, which macOS and Windows record once.
func processStart(pid int) (string, error) {
	created, err := (&process.Process{Pid: int32(pid)}).CreateTime()
	return strconv.FormatInt(created, 10), err
}
