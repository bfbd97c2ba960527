package main

import (
	"os"

	"golang.org/x/sys/unix"
)

const terminalDevice = "/dev/tty"

func discardTyped(terminal *os.File) error {
	return unix.IoctlSetInt(int(terminal.Fd()), unix.TCFLSH, unix.TCIFLUSH)
}
