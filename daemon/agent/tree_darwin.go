package agent

import (
	"bytes"
	"os"

	"golang.org/x/sys/unix"
)

func processes() (all []member) {
	const zombie = 5
	list, _ := unix.SysctlKinfoProcSlice("kern.proc.uid", os.Getuid())
	for _, p := range list {
		pid := int(p.Proc.P_pid)
		if session, err := unix.Getsid(pid); err == nil && p.Proc.P_stat != zombie {
			all = append(all, member{pid: pid, parent: int(p.Eproc.Ppid), session: session, start: p.Proc.P_starttime.Nano()})
		}
	}
	return all
}

func marked(pid int, mark string) bool {
	argsAndEnv, _ := unix.SysctlRaw("kern.procargs2", pid)
	return bytes.Contains(argsAndEnv, []byte("\x00"+mark))
}
