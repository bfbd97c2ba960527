package control

import (
	"bytes"
	"errors"
	"fmt"
	"os"
)

// processStart pairs the boot's ID with the ticks from boot to the process's
// start. A time of day would move whenever the clock is corrected.
func processStart(pid int) (string, error) {
	boot, err := os.ReadFile("/proc/sys/kernel/random/boot_id")
	if err != nil {
		return "", err
	}
	stat, err := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
	if err != nil {
		return "", err
	}
	// The program's name, in brackets, may itself hold spaces and brackets.
	const stateField, startField = 0, 19
	fields := bytes.Fields(stat[bytes.LastIndexByte(stat, ')')+1:])
	if len(fields) <= startField || string(fields[stateField]) == "Z" {
		return "", errors.New("the process has ended")
	}
	return fmt.Sprintf("%s:%s", bytes.TrimSpace(boot), fields[startField]), nil
}
