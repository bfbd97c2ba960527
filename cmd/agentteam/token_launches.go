package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"

	"github.com/agentteam/agentteam/api"
	"github.com/agentteam/agentteam/api/client"
	"github.com/agentteam/agentteam/api/endpoint"
)

const estimateNote = "~ marks an estimate: four bytes to a token, and a request for each turn and each round of tool calls.\nThe other tokens are as the runtime reported them."

// gatherLaunches returns the newest first.
func gatherLaunches(ctx context.Context, c *client.Client, only client.LaunchFilter) ([]api.Launch, error) {
	ask := func(machine string) (all []api.Launch, err error) {
		for page, next := (api.Launches{More: true}), only; err == nil && page.More && len(all) < only.Limit; {
			next.Limit = min(only.Limit-len(all), endpoint.MaxLaunchPage)
			if page, err = c.Launches(ctx, machine, next); len(page.Launches) == 0 {
				break
			}
			all = append(all, page.Launches...)
			next.Before = all[len(all)-1].ID
		}
		return all, err
	}
	if only.Agent != "" {
		agent, err := c.Agent(ctx, only.Agent)
		if err != nil {
			return nil, err
		}
		return ask(agent.Machine.ID)
	}
	all, missing := fromMachines(ctx, c, ask)
	slices.SortStableFunc(all, func(a, b api.Launch) int { return b.Started.Compare(a.Started) })
	return all[:min(len(all), only.Limit)], missing
}

// totals adds up a launch's models, and our parts of its input.
func totals(launch api.Launch) (used api.TokenUsage, ours int64) {
	var models []string
	for _, u := range launch.Usage {
		used, models = used.Plus(u), append(models, u.Model)
	}
	for _, cost := range launch.Context {
		ours += cost.Tokens
	}
	used.Model = strings.Join(models, ", ")
	return used, ours
}

// ourShare is empty if the runtime reported no input.
func ourShare(launch api.Launch) string {
	used, ours := totals(launch)
	switch input := used.Input + used.Cached; {
	case input == 0:
		return ""
	case ours > input:
		return "unclear" // The runtime counts less than the estimate says that it was sent.
	default:
		return fmt.Sprintf("~%.1f%%", 100*float64(ours)/float64(input))
	}
}

func listLaunches(cmd *cobra.Command, c *client.Client, only client.LaunchFilter, asJSON bool) error {
	if only.Limit < 1 {
		return errors.New("--limit must be at least 1")
	}
	launches, missing := gatherLaunches(cmd.Context(), c, only)
	switch {
	case len(launches) == 0 && missing != nil:
		return missing
	case asJSON:
		return errors.Join(printJSON(cmd.OutOrStdout(), api.Launches{Launches: append([]api.Launch{}, launches...)}), missing)
	case len(launches) == 0:
		cmd.PrintErrln("No runtime was launched.")
		return nil
	}
	table := newTable(cmd.OutOrStdout(), "LAUNCH", "STARTED", "AGENT", "MODEL", "TURNS", "INPUT", "CACHED", "OUTPUT", "OURS", "SHARE")
	for _, l := range launches {
		used, ours := totals(l)
		table.row(l.ID, localTime(l.Started), l.Agent.Name, used.Model, humanize.Comma(l.Turns),
			humanize.Comma(used.Input), humanize.Comma(used.Cached), humanize.Comma(used.Output), "~"+humanize.Comma(ours), ourShare(l))
	}
	defer cmd.PrintErrln("\nOURS is the input that AgentTeam added: --launch ID shows its parts.\n" + estimateNote)
	return errors.Join(table.Flush(), missing)
}

func showLaunches(cmd *cobra.Command, c *client.Client, agent string, ids []string, asJSON bool) error {
	var launches []api.Launch
	for _, id := range ids {
		id = strings.ToLower(strings.TrimSpace(id))
		found, missing := gatherLaunches(cmd.Context(), c, client.LaunchFilter{Agent: agent, ID: id, Limit: 1})
		if len(found) == 0 || id == "" {
			return errors.Join(fmt.Errorf(`found no launch %q: "agentteam token --launches" lists them`, id), missing)
		}
		launches = append(launches, found[0])
	}
	if asJSON {
		return printJSON(cmd.OutOrStdout(), api.Launches{Launches: launches})
	}
	defer cmd.PrintErrln("\n" + estimateNote)
	return printLaunches(cmd, launches)
}

// printLaunches gives each launch a column, and two of them a third for the difference.
func printLaunches(cmd *cobra.Command, launches []api.Launch) error {
	cells := func(name string, of func(api.Launch) string) []string {
		row := []string{name}
		for _, l := range launches {
			row = append(row, of(l))
		}
		return row
	}
	heading := cells("LAUNCH", func(l api.Launch) string { return l.ID })
	if len(launches) == 2 {
		heading = append(heading, "CHANGE")
	}
	table := newTable(cmd.OutOrStdout(), heading...)
	text := func(name string, of func(api.Launch) string) {
		table.row(append(cells(name, of), "")[:len(heading)]...)
	}
	count := func(name, mark string, of func(api.Launch) int64) {
		row := cells(name, func(l api.Launch) string { return mark + humanize.Comma(of(l)) })
		table.row(append(row, difference(of(launches[0]), of(launches[len(launches)-1])))[:len(heading)]...)
	}
	used := func(l api.Launch) api.TokenUsage { sum, _ := totals(l); return sum }

	text("agent", func(l api.Launch) string { return l.Agent.Name })
	text("runtime", func(l api.Launch) string { return l.Runtime })
	text("model", func(l api.Launch) string { return used(l).Model })
	text("started", func(l api.Launch) string { return localTime(l.Started) + either(l.Resumed, ", resumed", "") })
	count("turns", "", func(l api.Launch) int64 { return l.Turns })
	count("tool calls", "", func(l api.Launch) int64 { return l.ToolCalls })
	count("requests", "~", func(l api.Launch) int64 { return l.Requests })
	count("input", "", func(l api.Launch) int64 { return used(l).Input })
	count("cached input", "", func(l api.Launch) int64 { return used(l).Cached })
	count("output", "", func(l api.Launch) int64 { return used(l).Output })
	count("all input per request", "~", func(l api.Launch) int64 { return (used(l).Input + used(l).Cached) / cmp.Or(l.Requests, 1) })
	count("input that AgentTeam added", "~", func(l api.Launch) int64 { _, ours := totals(l); return ours })
	for _, cost := range launches[0].Context {
		count("  "+string(cost.Part), "~", func(l api.Launch) int64 {
			if i := slices.IndexFunc(l.Context, func(c api.ContextCost) bool { return c.Part == cost.Part }); i >= 0 {
				return l.Context[i].Tokens
			}
			return 0
		})
	}
	text("its share of all input", ourShare)
	return table.Flush()
}

func difference(from, to int64) string {
	change := either(to > from, "+", "") + humanize.Comma(to-from)
	if from == 0 || from == to {
		return change
	}
	return fmt.Sprintf("%s (%+.0f%%)", change, 100*float64(to-from)/float64(from))
}
