package agent

import (
	"log/slog"
	"runtime"

	"golang.org/x/sys/windows"
)

var setExecutionState = windows.NewLazySystemDLL("kernel32.dll").NewProc("SetThreadExecutionState")

// stayAwake holds off idle sleep until the same goroutine calls release: Windows ties
// the wish to a thread.
func stayAwake(_ Env, log *slog.Logger) (release func()) {
	const continuous, systemRequired = 0x80000000, 0x1
	runtime.LockOSThread()
	if previous, _, err := setExecutionState.Call(continuous | systemRequired); previous == 0 {
		log.Debug("nothing keeps the machine awake", "error", err)
	}
	return func() {
		_, _, _ = setExecutionState.Call(continuous)
		runtime.UnlockOSThread()
	}
}
