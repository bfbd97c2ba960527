//go:build unix

package agent

import (
	"log/slog"
	"runtime"
	"time"
)

// stayAwake holds off idle sleep until release is called. The system's own tool does
// that for as long as a cat runs, and the cat reads a pipe from the daemon: so a daemon
// that dies keeps nothing awake.
func stayAwake(env Env, log *slog.Logger) (release func()) {
	name, args := "systemd-inhibit", []string{"--what=idle:sleep", "--no-ask-password", "--who=AgentTeam", "--why=An agent is working", "cat"}
	if runtime.GOOS == "darwin" {
		name, args = "caffeinate", []string{"-i", "cat"}
	}
	cmd := Program{Path: env.lookPath(name), Env: env}.command(args)
	input, err := cmd.StdinPipe()
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		log.Debug("nothing keeps the machine awake", "needs", name, "error", err)
		return func() {}
	}
	return func() {
		_ = input.Close()
		defer time.AfterFunc(stopGrace, func() { _ = cmd.Process.Kill() }).Stop()
		if err := cmd.Wait(); err != nil {
			log.Debug("the machine was not kept awake", "by", name, "error", err)
		}
	}
}
