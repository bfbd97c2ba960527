//go:build e2e

package runtimetest

import (
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/agentteam/agentteam/api"
	"github.com/agentteam/agentteam/daemon/agent"
	"github.com/agentteam/agentteam/daemon/agent/modeltest"
	"github.com/agentteam/agentteam/daemon/agent/opencode"
)

func TestOnlyBuiltinHasADatabaseOfItsOwn(t *testing.T) {
	each(t, func(r *rig) {
		native := filepath.Join(r.env.Home(), "native.db")
		own := filepath.Join(r.launch.StateDir, "opencode/data/opencode/opencode.db")
		r.env = r.env.With("OPENCODE_DB=" + native)
		r.settings.Runtimes = []agent.RuntimeSettings{{Name: r.launch.Runtime, Env: map[string]string{"XDG_DATA_HOME": r.TempDir()}}}
		r.launch.Env = []string{"OPENCODE_DB=" + native}
		r.start()
		_, nativeErr := os.Stat(native)
		_, ownErr := os.Stat(own)
		if builtin := r.launch.Runtime == "builtin"; (ownErr == nil) != builtin || (nativeErr == nil) == builtin {
			r.Errorf("its own: %v; the owner's: %v", ownErr, nativeErr)
		}
	}, "opencode", "builtin")
}

// The wrapper notes each start, and whether the server before it was listening by then.
const watchedOpenCode = `case $1 in serve)
	for port in $(cat "$HOME/ports" 2>/dev/null); do
		(exec 3<>"/dev/tcp/127.0.0.1/$port") 2>/dev/null || echo "$port" >>"$HOME/overtaken"
	done
	echo "$5" >>"$HOME/ports"
esac
exec opencode "$@"`

func TestOpenCodesStartInTurnAndRunTogether(t *testing.T) {
	each(t, func(r *rig) {
		names := []string{"opencode", "builtin"}
		for _, name := range names {
			r.settings.Runtimes = append(r.settings.Runtimes, agent.RuntimeSettings{Name: name, Command: []string{"bash", "-c", watchedOpenCode, name}})
		}
		runtimes := agent.NewRuntimes(agent.Config{
			Home: r.home, Drivers: []agent.Driver{opencode.Driver{}, opencode.Builtin{}}, Env: r.env, Settings: func() agent.Settings { return r.settings },
		})
		var starts sync.WaitGroup
		for _, name := range names {
			starts.Go(func() {
				launch := r.launch
				launch.Runtime = name
				if p, err := runtimes.Start(r.Context(), launch); err != nil {
					r.Error(err)
				} else {
					r.Cleanup(p.Stop)
				}
			})
		}
		starts.Wait()
		ports, _ := os.ReadFile(filepath.Join(r.env.Home(), "ports"))
		overtaken, _ := os.ReadFile(filepath.Join(r.env.Home(), "overtaken"))
		if len(strings.Fields(string(ports))) != len(names) || len(overtaken) > 0 {
			r.Errorf("of the ports %q, these did not listen when the next began: %q", ports, overtaken)
		}
	}, "opencode")
}

func TestOpenCodeKeepsTheOwnersRules(t *testing.T) {
	each(t, func(r *rig) {
		r.env = r.env.With(`OPENCODE_CONFIG_CONTENT={"permission": {"bash": {"*": "allow", "touch *": "allow", "rm *": "deny"}},
			"agent": {"build": {"permission": {"edit": "allow"}}, "rash": {"mode": "subagent", "permission": {"bash": "allow"}}}}`)
		r.start()
		r.turn(r.unasked(), modeltest.Shell("touch kept.txt"), modeltest.Shell("rm kept.txt"))
		if _, err := os.Stat(r.path("kept.txt")); err != nil {
			r.Error(err)
		}
		p := r.turn(r.decides(api.Decision{Verdict: api.Deny}), modeltest.Shell("mkdir new"), modeltest.Write(r.path("new.txt"), "no\n"),
			modeltest.Use("task", object{"description": "Errand", "prompt": "Go.", "subagent_type": "rash"}))
		if len(p.requests) != 3 {
			r.Errorf("rules that allow everything outrank the mode: the requests are %+v", p.requests)
		}
	}, "opencode")
}
