package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"

	"github.com/agentteam/agentteam/api"
	"github.com/agentteam/agentteam/api/client"
	"github.com/agentteam/agentteam/api/endpoint"
)

func usageCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "token [AGENT]", Aliases: []string{"tokens", "usage"}, Short: "Report the model tokens that your agents have used", Args: takesAtMostOne,
		Long:    "Reports model tokens by agent and model, or by launch: one process of a runtime, which serves one\nconversation. The counts are kept on each machine, which must be online.\nFor a token to call the API with, see \"agentteam server token\".",
		Example: "  agentteam token --daily\n  agentteam token fixer --launches\n  agentteam token --launch l_2x7kq4mfwa\n  agentteam token --compare l_2x7kq4mfwa,l_bd3v6hpc5e",
	}
	since := cmd.Flags().String("since", "", "count from this `DAY` (UTC), such as 2027-01-31")
	daily := cmd.Flags().Bool("daily", false, "give each day its own rows")
	launches := cmd.Flags().Bool("launches", false, "list the newest launches, with AgentTeam's share of their input")
	limit := cmd.Flags().Int("limit", 20, "list this `MANY` launches")
	one := cmd.Flags().String("launch", "", "show what the launch with this `ID` used, and what AgentTeam added")
	two := cmd.Flags().StringSlice("compare", nil, "show two launches side by side, given as `ID,ID`")
	cmd.MarkFlagsMutuallyExclusive("daily", "launches", "launch", "compare")
	return listingCommand(cmd, func(c *client.Client, args []string, asJSON bool) error {
		if _, err := time.Parse(time.DateOnly, *since); err != nil && *since != "" {
			return fmt.Errorf("%q is not a day: write it as %s", *since, time.Now().UTC().Format(time.DateOnly))
		}
		only := client.LaunchFilter{Agent: firstArg(args), Since: *since, Limit: *limit}
		switch {
		case *launches:
			return listLaunches(cmd, c, only, asJSON)
		case cmd.Flags().Changed("launch"):
			return showLaunches(cmd, c, only.Agent, []string{*one}, asJSON)
		case cmd.Flags().Changed("compare") && len(*two) != 2:
			return errors.New(`--compare takes two IDs with a comma between: "agentteam token --launches" lists them`)
		case len(*two) == 2:
			return showLaunches(cmd, c, only.Agent, *two, asJSON)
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

func gatherUsage(ctx context.Context, c *client.Client, agent, since string) ([]api.DailyUsage, error) {
	if agent != "" {
		return c.AgentUsage(ctx, agent, since)
	}
	return fromMachines(ctx, c, func(machine string) ([]api.DailyUsage, error) { return c.MachineUsage(ctx, machine, since) })
}

// fromMachines returns what it could get, beside an error for each machine that is left out.
func fromMachines[T any](ctx context.Context, c *client.Client, ask func(machine string) ([]T, error)) ([]T, error) {
	machines, err := ownMachines(ctx, c)
	found, missing := make([][]T, len(machines)), make([]error, len(machines))
	var asking sync.WaitGroup
	for i, machine := range machines {
		asking.Go(func() {
			found[i], missing[i] = ask(machine.ID)
			if problem, ok := errors.AsType[*api.Problem](missing[i]); ok && problem.Code == string(endpoint.CodeAgentsDisabled) {
				missing[i] = nil
			} else if missing[i] != nil {
				missing[i] = fmt.Errorf("%s is not counted: %w", machine.Name, missing[i])
			}
		})
	}
	asking.Wait()
	return slices.Concat(found...), cmp.Or(err, errors.Join(missing...))
}

func printUsage(cmd *cobra.Command, usage []api.DailyUsage, daily bool) error {
	var total api.TokenUsage
	sums := map[[3]string]api.TokenUsage{}
	for _, u := range usage {
		key := [3]string{either(daily, u.Day, ""), u.Name, u.Model}
		sums[key], total = sums[key].Plus(u.TokenUsage), total.Plus(u.TokenUsage)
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
