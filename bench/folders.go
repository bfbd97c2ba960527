package bench

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"github.com/agentteam/agentteam/api"
	"github.com/agentteam/agentteam/api/client"
	"github.com/agentteam/agentteam/bench/report"
)

const (
	repositoryFiles  = 50_000
	directoryEntries = 100_000

	oursColumn  = "AgentTeam"
	localColumn = "the local commands"
	ratioColumn = "ratio"

	pointPart = "a recovery point"
	laterPart = "a later page"
	firstPart = "the first page"
)

func localColumns() []report.Column {
	return []report.Column{timeColumn(oursColumn), timeColumn(localColumn), {Name: ratioColumn, Unit: "×"}}
}

// sharedFolder is a new directory on the first machine, and a client for it.
type sharedFolder struct {
	dir string
	at  client.Location
	api *client.Client
}

func (t *trial) share(ctx context.Context, name string) (sharedFolder, error) {
	machine := t.machines[0]
	base, _, _ := strings.Cut(t.server.MachinesURL(), api.Prefix)
	f := sharedFolder{
		dir: filepath.Join(filepath.Dir(machine.Home())+"-folders", name), at: client.Location{Machine: machine.Config.Name, Folder: name},
		api: client.New(base, "", t.client),
	}
	t.cleanups = append(t.cleanups, func() { _ = os.RemoveAll(filepath.Dir(f.dir)) })
	if err := os.MkdirAll(f.dir, 0o755); err != nil {
		return f, err
	}
	_, err := machine.Run(ctx, "share", f.dir, "--name", name)
	return f, err
}

// run runs a program once for each list of arguments; semicolons part the lists.
func (f sharedFolder) run(ctx context.Context, program, arguments string) error {
	for list := range strings.SplitSeq(arguments, ";") {
		cmd := exec.CommandContext(ctx, program, strings.Fields(list)...)
		cmd.Dir = f.dir
		if _, err := cmd.Output(); err != nil {
			return fmt.Errorf("%s %s: %w", program, list, err)
		}
	}
	return nil
}

// race times ours and the local commands in turns, so that both meet the same
// noise. Before each turn it runs prepare, which may be nil.
func (t *trial) race(ctx context.Context, part string, prepare, ours, local func() error) error {
	var theirs series
	mine, err := t.sample(ctx, effort{samples: 11}, func(context.Context) (time.Duration, error) {
		if prepare != nil {
			if err := prepare(); err != nil {
				return 0, err
			}
		}
		began := time.Now()
		if err := local(); err != nil {
			return 0, err
		}
		theirs.add(time.Since(began))
		began = time.Now()
		err := ours()
		return time.Since(began), err
	})
	if err == nil {
		a, b := mine.quantile(0.5), theirs.quantile(0.5)
		t.record(part, figures{oursColumn: a, localColumn: b, ratioColumn: figure(a.Value/b.Value, a.Samples)})
	}
	return err
}
