package rig

import (
	"fmt"
	"os"
	"strings"
	"time"
)

// ProcessorTime returns what the program has used so far, in steps of 10 ms. It needs Linux.
func (p *Process) ProcessorTime() (time.Duration, error) {
	stat, err := os.ReadFile(fmt.Sprintf("/proc/%d/stat", p.process.Pid))
	if err != nil {
		return 0, err
	}
	// The times are the 12th and 13th fields after the program's name, which may hold spaces.
	fields := strings.Fields(string(stat[strings.LastIndexByte(string(stat), ')')+1:]))
	var user, system time.Duration
	_, err = fmt.Sscan(strings.Join(fields[11:], " "), &user, &system)
	return (user + system) * 10 * time.Millisecond, err
}
