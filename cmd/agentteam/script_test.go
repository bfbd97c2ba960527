package main

import (
	"errors"
	"fmt"
	"os"
	"regexp"
	"strconv"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/agentteam/agentteam/daemon/agent"
	"github.com/agentteam/agentteam/daemon/agent/acp/acptest"
	"github.com/agentteam/agentteam/daemon/profile"
)

func TestMain(m *testing.M) {
	acptest.Main()
	testscript.Main(m, map[string]func(){"agentteam": asReleased})
}

// TestScripts runs the commands as users do, in processes of their own.
func TestScripts(t *testing.T) { testscript.Run(t, scripts("testdata")) }

func scripts(dir string, variables ...string) testscript.Params {
	return testscript.Params{
		Dir: dir,
		Setup: func(env *testscript.Env) error {
			env.Vars = append(env.Vars, variables...)
			env.Setenv("AGENTTEAM_HOME", env.WorkDir+"/home")
			env.Setenv("GORACE", "atexit_sleep_ms=0")
			// A daemon runs the login shell, and a turn keeps the computer awake through its bus.
			env.Setenv("SHELL", "/bin/sh")
			env.Setenv("DBUS_SYSTEM_BUS_ADDRESS", "unix:path="+env.WorkDir+"/no-bus")
			return nil
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){"until": until, "capture": capture, "create": create, "scripted": scripted},
	}
}

// until PATTERN COMMAND... runs a command again and again until its output matches.
func until(ts *testscript.TestScript, _ bool, args []string) {
	pattern := regexp.MustCompile("(?m)" + args[0])
	for deadline := time.Now().Add(time.Minute); time.Now().Before(deadline); time.Sleep(50 * time.Millisecond) {
		if ts.Exec(args[1], args[2:]...) == nil && pattern.MatchString(ts.ReadFile("stdout")) {
			return
		}
	}
	ts.Fatalf("never printed %s", pattern)
}

// capture VARIABLE FILE PATTERN sets a variable to the pattern's group.
func capture(ts *testscript.TestScript, _ bool, args []string) {
	match := regexp.MustCompile(args[2]).FindStringSubmatch(ts.ReadFile(args[1]))
	if match == nil {
		ts.Fatalf("%s does not match %s", args[1], args[2])
	}
	ts.Setenv(args[0], match[1])
}

// create NAME [COUNT] makes files whose names, written with Go's escapes, an archive cannot hold.
// With a count, NAME is a format for the numbers below it. Each file holds "made".
func create(ts *testscript.TestScript, _ bool, args []string) {
	name, err := strconv.Unquote(`"` + args[0] + `"`)
	ts.Check(err)
	names := []string{name}
	if len(args) > 1 {
		count, err := strconv.Atoi(args[1])
		ts.Check(err)
		names = make([]string, count)
		for i := range names {
			names[i] = fmt.Sprintf(name, i)
		}
	}
	for _, name := range names {
		ts.Check(os.WriteFile(ts.MkAbs(name), []byte("made"), 0o600))
	}
}

// scripted writes a profile whose runtime "scripted" is the scripted ACP agent.
func scripted(ts *testscript.TestScript, _ bool, _ []string) {
	ts.Check(saveScriptedProfile(ts.Getenv("AGENTTEAM_HOME"), ts.MkAbs("acp")))
}

func saveScriptedProfile(home, dir string) error {
	runtimes := []agent.RuntimeSettings{{Name: "scripted", Command: acptest.Command(dir)}}
	return errors.Join(os.MkdirAll(home, 0o700), profile.Save(home, &profile.Profile{Settings: agent.Settings{Runtimes: runtimes}}))
}
