package agent

import (
	"fmt"
	"os/exec"
	"path/filepath"
	"strings"

	"golang.org/x/sys/windows"
)

// throughInterpreter has cmd.exe run a batch file, such as npm's shim. Windows would do
// that itself, but with a line that loses its first and last quote if the file's path and
// an argument both have a space, and that ends at an ampersand in either.
func throughInterpreter(cmd *exec.Cmd) error {
	if kind := strings.ToLower(filepath.Ext(cmd.Path)); kind != ".cmd" && kind != ".bat" {
		return nil
	}
	if strings.HasPrefix(filepath.VolumeName(cmd.Dir), `\\`) {
		// It would run in the Windows directory instead.
		return fmt.Errorf("%s is a batch file, which cannot run in the network path %s: map that to a drive letter and share it from there, or give the runtime's .exe as its command in the profile", cmd.Path, cmd.Dir)
	}
	// Or else a repository could supply the "node" that a shim runs.
	cmd.Env = Env(cmd.Env).With("NoDefaultCurrentDirectoryInExePath=1")
	words := make([]string, len(cmd.Args))
	for i, arg := range cmd.Args {
		if words[i] = windows.EscapeArg(arg); !strings.HasPrefix(words[i], `"`) && strings.ContainsAny(arg, "&|<>^(),;=") {
			// Backslashes before a closing quote count in pairs.
			words[i] = `"` + words[i] + arg[len(strings.TrimRight(arg, `\`)):] + `"`
		}
	}
	system, err := windows.GetSystemDirectory()
	cmd.Path = filepath.Join(system, "cmd.exe")
	// With /s only the outer quotes go, and /d leaves out the user's start-up commands.
	cmd.SysProcAttr.CmdLine = `cmd.exe /d /s /c "` + strings.Join(words, " ") + `"`
	return err
}
