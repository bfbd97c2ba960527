// Command bench measures AgentTeam beside other reverse tunnels on an emulated
// line. docs/performance.md describes the cases and the method.
package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"strings"
	"syscall"
	"text/tabwriter"

	"github.com/spf13/pflag"

	"github.com/agentteam/agentteam/bench"
	"github.com/agentteam/agentteam/bench/fleet"
	"github.com/agentteam/agentteam/bench/flood"
	"github.com/agentteam/agentteam/bench/peer"
	"github.com/agentteam/agentteam/bench/report"
	"github.com/agentteam/agentteam/daemon/agent/acp/acptest"
)

const usage = `Usage: bench [flags]             measure; without flags, every case on every line
       bench [flags] RUN.json... merge saved runs and write them again

Examples:
  sudo bench --case busy --line home --ours
  bench --line loopback            (needs no root)
  sudo bench --runs 3 --json runs.json --markdown tables.md --chart chart.svg

Flags:
`

type settings struct {
	bench.Options
	peers                 []string
	ours, list            bool
	json, markdown, chart string
}

func main() {
	acptest.Main() // the case "agent" runs this program as its runtime
	fleet.Main()   // and the case "fleet" as its daemons
	flood.Main()   // and "strangers" as those
	var s settings
	pflag.StringSliceVarP(&s.Cases, "case", "c", nil, "`cases` to run, by name or number")
	pflag.StringSliceVarP(&s.Lines, "line", "l", nil, "`lines` to run them on")
	pflag.BoolVar(&s.list, "list", false, "list the cases and their lines")
	pflag.BoolVarP(&s.ours, "ours", "o", false, "run no peers")
	pflag.StringSliceVar(&s.Against, "against", peer.BuiltIn, "built-in `peers` to run")
	pflag.StringArrayVar(&s.peers, "peer", nil, "a further tunnel, as `NAME=COMMAND`; may be repeated")
	pflag.StringSliceVar(&s.Carriers, "carrier", nil, "`carriers` for AgentTeam, in place of each case's own")
	pflag.StringSliceVar(&s.Congestions, "congestion", nil, "TCP's congestion `controls`; AgentTeam runs under the first (default cubic,bbr)")
	pflag.IntVarP(&s.Samples, "samples", "n", 0, "samples for each figure, in place of each case's own")
	pflag.IntVar(&s.Daemons, "daemons", bench.DefaultDaemons, "idle daemons in the case \"fleet\"")
	pflag.IntVar(&s.Runs, "runs", 1, "repeat everything and report the medians")
	pflag.BoolVar(&s.Serial, "serial", false, "never run two contenders at once")
	pflag.StringVar(&s.Binary, "binary", "", "the agentteam `program` (default: build it from the checkout)")
	pflag.StringVar(&s.Logs, "logs", "", "keep each process's state and output in this `directory`")
	pflag.StringVar(&s.json, "json", "", "write the report as JSON to this `file`")
	pflag.StringVar(&s.markdown, "markdown", "", "write the report as Markdown to this `file`")
	pflag.StringVar(&s.chart, "chart", "", "draw the chart as SVG in this `file`")
	pflag.CommandLine.SortFlags = false
	pflag.Usage = func() { fmt.Fprint(os.Stderr, usage, pflag.CommandLine.FlagUsages()) }
	pflag.Parse()

	if err := s.run(pflag.Args()); err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

func (s settings) run(saved []string) error {
	if s.list {
		return list()
	}
	if len(saved) > 0 {
		merged, err := load(saved)
		if err != nil {
			return err
		}
		fmt.Print(merged.Markdown())
		return s.save(merged)
	}
	result, err := s.measure()
	if result == nil || len(result.Tables) == 0 {
		return err
	}
	if s.Runs > 1 {
		fmt.Print(result.Markdown())
	} else {
		fmt.Print(result.Verdicts())
	}
	if failed := result.Failed(); len(failed) > 0 {
		err = errors.Join(err, errors.New("failed: "+strings.Join(failed, "; ")))
	}
	return errors.Join(err, s.save(result))
}

func (s settings) measure() (*report.Report, error) {
	for _, text := range s.peers {
		p, err := peer.Parse(text)
		if err != nil {
			return nil, err
		}
		s.Peers = append(s.Peers, p)
	}
	if s.Daemons < 1 {
		return nil, errors.New("--daemons must be 1 or more")
	}
	if s.ours {
		s.Against, s.Peers = nil, nil
	}
	// With several runs, single tables are only progress; the medians follow.
	tables := os.Stdout
	if s.Runs > 1 {
		tables = os.Stderr
	}
	s.Progress = os.Stderr
	s.Measured = func(table report.Table) { fmt.Fprint(tables, table.Markdown()) }
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	result, err := bench.Run(ctx, s.Options)
	if ctx.Err() != nil {
		err = errors.New("interrupted")
	}
	return result, err
}

func list() error {
	table := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	for _, c := range bench.Cases() {
		fmt.Fprintf(table, "%s\t%s\t%s\t%s\n", c.Number, c.Name, c.Title, strings.Join(c.Lines, ","))
	}
	return table.Flush()
}

func load(paths []string) (*report.Report, error) {
	merged := new(report.Report)
	for _, path := range paths {
		data, err := os.ReadFile(path)
		if err != nil {
			return nil, fmt.Errorf("%w (arguments are saved runs; choose cases with --case)", err)
		}
		var saved report.Report
		if json.Unmarshal(data, &saved) != nil || len(saved.Tables) == 0 {
			return nil, fmt.Errorf("%s was not written by bench --json", path)
		}
		merged.Machine = saved.Machine
		for _, table := range saved.Tables {
			merged.Add(table)
		}
	}
	return merged, nil
}

func (s settings) save(r *report.Report) error {
	write := func(path string, render func() (string, error)) error {
		if path == "" {
			return nil
		}
		text, err := render()
		if err != nil {
			return err
		}
		return os.WriteFile(path, []byte(text), 0o644)
	}
	return errors.Join(
		write(s.json, func() (string, error) {
			data, err := json.MarshalIndent(r, "", "  ")
			return string(data) + "\n", err
		}),
		write(s.markdown, func() (string, error) { return r.Markdown(), nil }),
		write(s.chart, func() (string, error) { return bench.Chart(r) }),
	)
}
