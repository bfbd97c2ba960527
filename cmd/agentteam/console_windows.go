package main

import "golang.org/x/sys/windows"

// A console prints escape sequences as text until a program asks it to act on them.
func init() {
	for _, output := range []windows.Handle{windows.Stdout, windows.Stderr} {
		var mode uint32
		if windows.GetConsoleMode(output, &mode) == nil {
			_ = windows.SetConsoleMode(output, mode|windows.ENABLE_PROCESSED_OUTPUT|windows.ENABLE_VIRTUAL_TERMINAL_PROCESSING)
		}
	}
}
