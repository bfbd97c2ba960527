package rig

import (
	"os"
	"syscall"
)

func tiedToParent(ownPIDNamespace bool) *syscall.SysProcAttr {
	attributes := &syscall.SysProcAttr{Setpgid: true, Pdeathsig: syscall.SIGKILL}
	if ownPIDNamespace {
		attributes.Cloneflags = syscall.CLONE_NEWPID
	}
	return attributes
}

func killGroup(leader *os.Process) { _ = syscall.Kill(-leader.Pid, syscall.SIGKILL) }
