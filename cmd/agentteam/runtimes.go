package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"

	"github.com/agentteam/agentteam/api"
	"github.com/agentteam/agentteam/api/client"
)

func runtimesCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "runtimes [MACHINE]", Short: "Show which agent programs a machine has, and what each needs", Args: takesAtMostOne}
	return listingCommand(cmd, func(c *client.Client, args []string, asJSON bool) (err error) {
		machine := strings.TrimSuffix(firstArg(args), ":")
		if machine == "" {
			if machine, err = onlyMachine(cmd.Context(), c, "as an argument"); err != nil {
				return err
			}
		}
		runtimes, err := c.Runtimes(cmd.Context(), machine)
		if err != nil {
			return err
		} else if asJSON {
			return printJSON(cmd.OutOrStdout(), api.Runtimes{Runtimes: runtimes})
		}
		table := newTable(cmd.OutOrStdout(), "NAME", "VERSION", "STATE", "PATH")
		states := map[string]string{"": "ready", api.CodeRuntimeMissing: "missing", api.CodeRuntimeTooOld: "too old", api.CodeLoginRequired: "logged out"}
		advice := ""
		for _, runtime := range runtimes {
			table.row(runtime.Name, runtime.Version, cmp.Or(states[runtime.Code], "broken"), runtime.Path)
			advice += either(runtime.Detail == "", "", "\n"+prose(runtime.Detail))
		}
		if advice != "" {
			defer cmd.PrintErrln(advice)
		}
		return table.Flush()
	})
}

func usageCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "token [AGENT]", Aliases: []string{"tokens", "usage"}, Short: "Report the model tokens that your agents have used", Args: takesAtMostOne,
		Long: "Reports model tokens by agent and model. The counts are kept on each machine, which must be online.\nFor a token to call the API with, see \"agentteam server token\".",
	}
	since := cmd.Flags().String("since", "", "count from this `DAY` (UTC), such as 2027-01-31")
	daily := cmd.Flags().Bool("daily", false, "give each day its own rows")
	return listingCommand(cmd, func(c *client.Client, args []string, asJSON bool) error {
		if _, err := time.Parse(time.DateOnly, *since); err != nil && *since != "" {
			return fmt.Errorf("%q is not a day: write it as %s", *since, time.Now().UTC().Format(time.DateOnly))
		}
		usage, missing := gatherUsage(cmd.Context(), c, firstArg(args), *since)
		switch {
		case len(usage) == 0 && missing != nil:
			return missing
		case asJSON:
			return errors.Join(printJSON(cmd.OutOrStdout(), api.Usage{Usage: append([]api.DailyUsage{}, usage...)}), missing)
		case len(usage) == 0:
			cmd.PrintErrln("No tokens were used.")
			return nil
		}
		return errors.Join(printUsage(cmd, usage, *daily), missing)
	})
}

// gatherUsage returns what it could get, beside an error for each machine that is left out.
func gatherUsage(ctx context.Context, c *client.Client, agent, since string) ([]api.DailyUsage, error) {
	if agent != "" {
		return c.AgentUsage(ctx, agent, since)
	}
	machines, err := c.Machines(ctx)
	usage, missing := make([][]api.DailyUsage, len(machines)), make([]error, len(machines))
	var asking sync.WaitGroup
	for i, machine := range machines {
		asking.Go(func() {
			if usage[i], missing[i] = c.MachineUsage(ctx, machine.ID, since); missing[i] != nil {
				missing[i] = fmt.Errorf("%s is not counted: %w", machine.Name, missing[i])
			}
		})
	}
	asking.Wait()
	return slices.Concat(usage...), cmp.Or(err, errors.Join(missing...))
}

func printUsage(cmd *cobra.Command, usage []api.DailyUsage, daily bool) error {
	plus := func(a, b api.TokenUsage) api.TokenUsage {
		return api.TokenUsage{Input: a.Input + b.Input, Cached: a.Cached + b.Cached, Output: a.Output + b.Output}
	}
	var total api.TokenUsage
	sums := map[[3]string]api.TokenUsage{}
	for _, u := range usage {
		key := [3]string{either(daily, u.Day, ""), u.Name, u.Model}
		sums[key], total = plus(sums[key], u.TokenUsage), plus(total, u.TokenUsage)
	}
	first := 1
	if daily {
		first = 0
	}
	table := newTable(cmd.OutOrStdout(), []string{"DAY", "AGENT", "MODEL", "INPUT", "CACHED", "OUTPUT"}[first:]...)
	row := func(key [3]string, sum api.TokenUsage) {
		table.row(append(key[first:], humanize.Comma(sum.Input), humanize.Comma(sum.Cached), humanize.Comma(sum.Output))...)
	}
	for _, key := range slices.SortedFunc(maps.Keys(sums), func(a, b [3]string) int { return slices.Compare(a[:], b[:]) }) {
		row(key, sums[key])
	}
	if len(sums) > 1 {
		row([3]string{"", "total"}, total)
	}
	return table.Flush()
}
