package main

import (
	"os"

	"golang.org/x/sys/windows"
)

const terminalDevice = "CONIN$"

func discardTyped(terminal *os.File) error {
	return windows.FlushConsoleInputBuffer(windows.Handle(terminal.Fd()))
}
