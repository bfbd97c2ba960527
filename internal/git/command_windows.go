package git

import (
	"context"
	"os/exec"
	"syscall"

	"golang.org/x/sys/windows"
)

// command keeps git from opening a console window when the daemon has none to pass on.
func command(ctx context.Context, program string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.SysProcAttr = &syscall.SysProcAttr{CreationFlags: windows.CREATE_NO_WINDOW}
	return cmd
}
