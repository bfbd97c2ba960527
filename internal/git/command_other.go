//go:build !windows

package git

import "os/exec"

var command = exec.CommandContext
