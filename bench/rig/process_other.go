//go:build !linux

package rig

import (
	"os"
	"syscall"
)

func tiedToParent(bool) *syscall.SysProcAttr { return nil }

func killGroup(*os.Process) {}
