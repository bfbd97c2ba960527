// Package outputtest fuzzes a driver's reading of its runtime's output, under a real host.
package outputtest

import (
	"context"
	"encoding/json"
	"os/exec"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/agentteam/agentteam/api"
	"github.com/agentteam/agentteam/daemon/agent"
)

// Word is what [Reader.Sound] makes the agent say.
const Word = "still-listening"

// Reader is the reading half of a driver.
type Reader struct {
	// Begin makes a session that is in a turn. A call to child is answered with itself.
	// wait returns once all of the runtime's requests are answered.
	Begin func(host *agent.Host, child *agent.Child) (read func(line []byte), wait func())
	// Sound is output that must yield [Word], whatever came before it.
	Sound string
}

// Fuzz gives each input's lines to a new session, with a person who gives every request
// one verdict. The events must be fit to store, and the session must go on reading.
func Fuzz(f *testing.F, reader Reader, seeds ...string) {
	shell, err := exec.LookPath("sh")
	if err != nil {
		f.Skip(err)
	}
	runtimes := agent.NewRuntimes(agent.Config{Home: f.TempDir(), Env: agent.Env{}, Drivers: []agent.Driver{&driver{reader: reader, shell: shell}}})
	process, err := runtimes.Start(f.Context(), agent.Launch{Runtime: "fuzzed", Dir: f.TempDir()})
	if err != nil {
		f.Fatal(err)
	}
	f.Cleanup(process.Stop)
	verdicts := []api.Decision{{Verdict: api.AllowOnce}, {Verdict: api.AllowSession}, {Verdict: api.Deny, Reason: "no"}}
	for _, seed := range seeds {
		for verdict := range verdicts {
			f.Add(seed, uint8(verdict))
		}
	}
	f.Fuzz(func(t *testing.T, output string, verdict uint8) {
		if err := process.Send(output + "\n" + reader.Sound); err != nil {
			t.Fatal(err)
		}
		heard := false
		for event := range process.Events() {
			if !storable(event) {
				t.Errorf("%+v with the usage %+v cannot be stored", event, event.Usage)
			}
			if event.Kind == api.AgentAsks {
				_ = process.Answer(event.Request.ID, verdicts[int(verdict)%len(verdicts)]) // It may be withdrawn.
			}
			if heard = heard || strings.Contains(event.Text, Word); event.End != nil {
				break
			}
		}
		if !heard {
			t.Error("sound output was no longer read")
		}
	})
}

func storable(event api.AgentEvent) bool {
	if u := event.Usage; u != nil && min(u.Input, u.Cached, u.Output) < 0 {
		return false
	}
	text, err := json.Marshal(event)
	return err == nil && utf8.ValidString(event.Text) && !strings.Contains(strings.ReplaceAll(string(text), `\\`, ""), `\u0000`)
}

// driver is also its one session, whose prompts are the output to read.
type driver struct {
	reader Reader
	shell  string
	host   *agent.Host
	child  *agent.Child
}

func (d *driver) Info() agent.Info                                  { return agent.Info{Name: "fuzzed", Program: d.shell} }
func (*driver) Login(context.Context, agent.Program) api.LoginState { return api.LoggedIn }
func (*driver) ID() string                                          { return "" }
func (*driver) Close()                                              {}

func (d *driver) Open(_ context.Context, host *agent.Host) (_ agent.Session, err error) {
	d.host = host
	d.child, err = host.Spawn(agent.Command{Args: []string{"-c", "command -p cat"}, OnLine: func(child *agent.Child, line []byte) {
		var call struct{ ID string }
		_ = json.Unmarshal(line, &call)
		child.Resolve(call.ID, line)
	}})
	return d, err
}

func (d *driver) Turn(_ context.Context, output string) error {
	read, wait := d.reader.Begin(d.host, d.child)
	defer wait()
	for line, err := range agent.Lines(strings.NewReader(output)) {
		if err != nil {
			return err
		}
		read(line)
	}
	return nil
}
