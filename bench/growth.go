package bench

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/agentteam/agentteam/api"
	"github.com/agentteam/agentteam/api/client"
	"github.com/agentteam/agentteam/bench/report"
	"github.com/agentteam/agentteam/daemon/agent/acp/acptest"
)

const (
	usualColumn, tenfoldColumn     = "usual", "tenfold"
	timeGrowth, memoryGrowth       = "time", "memory"
	talker, growthChannel, keyword = "talker", "room", "needle"

	// linear is ten times, with a quarter more for noise. A square would show as 100.
	linear = 12.5
)

// growthJob makes n things and reads them all back.
type growthJob struct {
	things string
	usual  int
	// prepare is not timed, and may be nil.
	prepare, run func(g *growth, ctx context.Context, n int) error
}

func (j growthJob) part() string { return fmt.Sprint(j.usual, " ", j.things) }

var growthJobs = []growthJob{
	{things: "messages", usual: 500, run: (*growth).messages},
	{things: "agents", usual: 20, run: (*growth).agents},
	{things: "events", usual: 2000, prepare: (*growth).startAgent, run: (*growth).events},
	{things: "files", usual: 2000, prepare: (*growth).makeFiles, run: (*growth).files},
}

func planGrowth(network) (columns []report.Column, targets []report.Target) {
	for _, job := range growthJobs {
		targets = append(targets, report.Target{Column: timeGrowth, Factor: linear, Part: job.part()}, report.Target{Column: memoryGrowth, Factor: 10, Part: job.part()})
	}
	return []report.Column{
		{Name: timeGrowth, Unit: "×"}, timeColumn(usualColumn), timeColumn(tenfoldColumn),
		{Name: memoryGrowth, Unit: "×"}, {Name: serverMemory, Unit: "MiB"}, {Name: daemonMemory, Unit: "MiB"},
	}, targets
}

type growth struct {
	*trial
	api    *client.Client
	folder sharedFolder
}

func measureGrowth(ctx context.Context, t *trial) error {
	ctx, cancel := context.WithTimeout(ctx, 5*readTimeout)
	defer cancel()
	machine, g := t.machines[0], &growth{trial: t, api: t.server.API()}
	scripted := map[string][]string{"scripted": acptest.Command(filepath.Join(t.server.Config.Dir, "acp"))}
	if err := errors.Join(machine.Stop(), machine.AddRuntimes(scripted)); err != nil {
		return err
	}
	for _, job := range growthJobs {
		// New processes keep one job's peak from hiding the next one's.
		if err := errors.Join(t.server.Stop(), t.server.Start(ctx), machine.Start(), machine.AwaitCarrier(ctx, t.expected)); err != nil {
			return err
		}
		if err := errors.Join(g.compare(ctx, job), machine.Stop()); err != nil {
			return fmt.Errorf("%s: %w", job.things, err)
		}
	}
	return nil
}

func (g *growth) compare(ctx context.Context, job growthJob) error {
	var took [2]float64
	var peaks [2]figures
	for i, n := range []int{job.usual, 10 * job.usual} {
		if job.prepare != nil {
			if err := job.prepare(g, ctx, n); err != nil {
				return err
			}
		}
		began := time.Now()
		err := job.run(g, ctx, n)
		if took[i] = millis(time.Since(began)); err != nil {
			return err
		}
		if _, peaks[i], err = g.memory(); err != nil {
			return err
		}
	}
	result, rise := peaks[1], func(column string) float64 { return peaks[1][column].Value / peaks[0][column].Value }
	result[memoryGrowth] = figure(max(rise(serverMemory), rise(daemonMemory)), 1)
	result[usualColumn], result[tenfoldColumn], result[timeGrowth] = figure(took[0], 1), figure(took[1], 1), figure(took[1]/took[0], 1)
	g.record(job.part(), result)
	return nil
}

func counted(what string, got, want int, err error) error {
	if err == nil && got != want {
		return fmt.Errorf("%s has %d, not %d", what, got, want)
	}
	return err
}

// messages sends to a channel, and reads by pages, by search and as stored events.
func (g *growth) messages(ctx context.Context, n int) error {
	channel := fmt.Sprint(growthChannel, n)
	_, err := g.api.CreateChannel(ctx, api.NewChannel{Name: channel})
	for i := 0; i < n && err == nil; i++ {
		_, err = g.api.Send(ctx, channel, api.NewMessage{Text: fmt.Sprint("This is message number ", i, ", with a ", keyword, " in it.")}, fmt.Sprint(channel, "-", i))
	}
	read, page := 0, client.Page{Forward: true}
	for history := (api.History{More: true}); history.More && err == nil; {
		history, err = g.api.History(ctx, channel, page)
		for _, message := range history.Messages {
			read, page.After = read+1, message.Seq
		}
	}
	if err := counted("the history", read, n, err); err != nil {
		return err
	}
	if _, err := g.api.SearchMessages(ctx, keyword, channel, "", 0); err != nil {
		return err
	}
	for event, err := range g.api.Events(ctx, channel, 0) {
		if err != nil || event.Message != nil && event.Message.Seq == page.After {
			return err
		}
	}
	return ctx.Err()
}

func (g *growth) createAgent(ctx context.Context, name string) error {
	_, err := g.api.CreateAgent(ctx, api.NewAgent{Name: name, Machine: g.machines[0].Config.Name, Runtime: "scripted"})
	return err
}

// agents makes them all on one machine, and asks for what the web app's first page shows.
func (g *growth) agents(ctx context.Context, n int) error {
	before, err := g.api.Agents(ctx)
	for i := 0; i < n && err == nil; i++ {
		err = g.createAgent(ctx, fmt.Sprint("agent", n, "-", i))
	}
	agents, listErr := g.api.Agents(ctx)
	_, conversationsErr := g.api.Conversations(ctx)
	_, inboxErr := g.api.Inbox(ctx)
	return counted("the list", len(agents), len(before)+n, errors.Join(err, listErr, conversationsErr, inboxErr))
}

func (g *growth) startAgent(ctx context.Context, n int) error {
	if err := g.createAgent(ctx, fmt.Sprint(talker, n)); err != nil {
		return err
	}
	return g.turn(ctx, fmt.Sprint(talker, n), "[[say ready]]")
}

// events has one turn put out n pieces while a viewer follows, and reads its trajectory.
func (g *growth) events(ctx context.Context, n int) error {
	agent := fmt.Sprint(talker, n)
	err := g.turn(ctx, agent, fmt.Sprintf("[[stream %d]]", n))
	text, page := "", client.TrajectoryPage{Forward: true}
	for trajectory := (api.Trajectory{Newer: true}); trajectory.Newer && err == nil; {
		trajectory, err = g.api.Trajectory(ctx, agent, page)
		for _, output := range trajectory.Events {
			if page.Cursor = output.Cursor; output.Event.Kind == api.AgentText {
				text = output.Event.Text
			}
		}
	}
	if err == nil && !strings.HasSuffix(text, fmt.Sprint(n-1, " ")) {
		return fmt.Errorf("the trajectory ends in %q", text[max(0, len(text)-20):])
	}
	return err
}

func (g *growth) turn(ctx context.Context, agent, script string) error {
	next, stop := iter.Pull2(g.api.Events(ctx, agent, client.FromNow))
	defer stop()
	event, err, _ := next()
	if err == nil {
		_, err = g.api.Send(ctx, agent, api.NewMessage{Text: script}, agent+script)
	}
	for err == nil && (event.Turn == nil || !event.Turn.Status.Ended()) {
		event, err, _ = next()
	}
	if err == nil && event.Turn.Status != api.TurnCompleted {
		return fmt.Errorf("a turn was %s: %s", event.Turn.Status, event.Turn.Detail)
	}
	return err
}

func (g *growth) makeFiles(ctx context.Context, n int) (err error) {
	g.folder, err = g.share(ctx, fmt.Sprint("files", n))
	for i := 0; i < n && err == nil; i++ {
		err = os.WriteFile(filepath.Join(g.folder.dir, fmt.Sprint(i, ".txt")), fmt.Appendln(nil, "file", i, "ends"), 0o644)
	}
	return err
}

// files lists a folder, searches it, and saves its first recovery point.
func (g *growth) files(ctx context.Context, n int) error {
	listed := 0
	for _, err := range g.api.Entries(ctx, g.folder.at) {
		if listed++; err != nil {
			return err
		}
	}
	found, searchErr := g.api.Search(ctx, g.folder.at, client.Query{Text: "file 7 ends"})
	_, err := g.api.SavePoint(ctx, g.folder.at, "")
	return errors.Join(counted("the listing", listed, n, err), counted("the search", len(found.Matches), 1, searchErr))
}
