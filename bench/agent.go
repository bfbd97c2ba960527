package bench

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/agentteam/agentteam/api"
	"github.com/agentteam/agentteam/api/client"
	"github.com/agentteam/agentteam/bench/report"
	"github.com/agentteam/agentteam/bench/rig"
	"github.com/agentteam/agentteam/daemon/agent/acp/acptest"
)

const (
	messageP50, messageP99 = "message p50", "message p99"
	outputP50, outputP99   = "output p50", "output p99"

	emptyFolder  = "an empty folder"
	projectFiles = 2000
	inProject    = "a repository of 2,000 files"

	// agentAllowance is what a message or a piece of output may take beyond the line's one way.
	agentAllowance = 10 * ms
	// clockScript makes the agent say when it got the prompt, and later when it said something else.
	clockScript = "[[clock]][[sleep 20ms]][[clock]]"
)

func planAgent(n network) (columns []report.Column, targets []report.Target) {
	oneWay := millis(n.config.RTT / 2)
	for _, name := range []string{messageP50, messageP99, outputP50, outputP99} {
		columns = append(columns, report.Column{Name: name, Unit: "ms", Limit: oneWay})
	}
	for _, part := range []string{emptyFolder, inProject} {
		for _, column := range []string{messageP50, outputP50} {
			targets = append(targets, report.Target{Column: column, Factor: (oneWay + millis(agentAllowance)) / oneWay, Of: report.Limit, Part: part})
		}
	}
	return columns, targets
}

// measureAgent times a message from the start of its request until the runtime has it,
// and output from the runtime to a reader of the event stream. All share one clock.
func measureAgent(ctx context.Context, t *trial) error {
	machine := t.machines[0]
	project := filepath.Join(t.server.Config.Dir, "project")
	err := errors.Join(machine.Stop(), makeProject(ctx, project))
	if err == nil {
		_, err = machine.Run(ctx, "share", project, "--name", "project", "--write")
	}
	if err != nil {
		return err
	}
	scripted := map[string][]string{"scripted": acptest.Command(filepath.Join(t.server.Config.Dir, "acp"))}
	if err := errors.Join(machine.AddRuntimes(scripted), machine.Start(), machine.AwaitCarrier(ctx, t.expected)); err != nil {
		return err
	}
	if err := t.sampleAgent(ctx, emptyFolder, api.NewAgent{Name: "bare"}); err != nil {
		return err
	}
	return t.sampleAgent(ctx, inProject, api.NewAgent{Name: "coder", Folder: "project"})
}

func makeProject(ctx context.Context, dir string) error {
	for i := range projectFiles {
		path := filepath.Join(dir, fmt.Sprint("package", i/20), fmt.Sprint("file", i, ".go"))
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(path), 0o600)); err != nil {
			return err
		}
	}
	for _, args := range [][]string{{"init"}, {"add", "."}, {"-c", "user.name=bench", "-c", "user.email=bench@example.com", "commit", "-m", "Start"}} {
		git := rig.Command{Args: append([]string{"git", "-C", dir}, args...), Env: []string{"GIT_CONFIG_GLOBAL=" + os.DevNull}}
		if _, err := git.Output(ctx); err != nil {
			return err
		}
	}
	return nil
}

func (t *trial) sampleAgent(ctx context.Context, part string, agent api.NewAgent) error {
	ctx, cancel := context.WithTimeout(ctx, 5*readTimeout)
	defer cancel()
	c := t.server.API()
	agent.Machine, agent.Runtime = t.machines[0].Config.Name, "scripted"
	if _, err := c.CreateAgent(ctx, agent); err != nil {
		return err
	}
	next, stop := iter.Pull2(c.Events(ctx, agent.Name, client.FromNow))
	defer stop()
	if _, err, _ := next(); err != nil {
		return err
	}
	var outputs series
	turn := func(ctx context.Context) (time.Duration, error) { return timeTurn(ctx, c, agent.Name, next, &outputs) }
	// The first turn starts the runtime's process.
	if _, err := turn(ctx); err != nil {
		return err
	}
	outputs = series{}
	messages, err := t.sample(ctx, effort{samples: 100, budget: 10 * time.Second}, turn)
	if err == nil {
		t.record(part, figures{
			messageP50: messages.quantile(0.5), messageP99: messages.quantile(0.99),
			outputP50: outputs.quantile(0.5), outputP99: outputs.quantile(0.99),
		})
	}
	return err
}

func timeTurn(ctx context.Context, c *client.Client, agent string, next func() (api.Event, error, bool), outputs *series) (delivered time.Duration, err error) {
	began := time.Now()
	if _, err := c.Send(ctx, agent, api.NewMessage{Text: clockScript}, began.String()); err != nil {
		return 0, err
	}
	for {
		event, err, _ := next()
		switch {
		case err != nil:
			return 0, err
		case event.Output != nil && event.Output.Event.Kind == api.AgentText:
			for word := range strings.FieldsSeq(event.Output.Event.Text) {
				nanoseconds, err := strconv.ParseInt(word, 10, 64)
				if err != nil {
					return 0, err
				}
				said := time.Unix(0, nanoseconds)
				if outputs.add(time.Since(said)); delivered == 0 {
					delivered = said.Sub(began)
				}
			}
		case event.Turn == nil || !event.Turn.Status.Ended():
		case event.Turn.Status != api.TurnCompleted || delivered == 0:
			return 0, fmt.Errorf("a turn was %s without its output: %s", event.Turn.Status, event.Turn.Detail)
		default:
			return delivered, nil
		}
	}
}
