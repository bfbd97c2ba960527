package main

import (
	"bufio"
	"cmp"
	"context"
	"fmt"
	"iter"
	"os"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/agentteam/agentteam/api"
	"github.com/agentteam/agentteam/api/client"
	"github.com/agentteam/agentteam/api/endpoint"
)

func turnsCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "turns AGENT", Short: "List an agent's turns, and what each changed", Args: takes("AGENT")}
	limit := cmd.Flags().IntP("limit", "n", 20, "the most turns")
	return listingCommand(cmd, func(c *client.Client, args []string, asJSON bool) error {
		page, err := c.Turns(cmd.Context(), args[0], "", min(*limit, mostPerPage))
		for err == nil && page.Next != "" && len(page.Turns) < *limit {
			newer := page.Turns
			page, err = c.Turns(cmd.Context(), args[0], page.Next, min(*limit-len(newer), mostPerPage))
			page.Turns = append(newer, page.Turns...)
		}
		switch {
		case err != nil:
			return err
		case asJSON:
			return printJSON(cmd.OutOrStdout(), page)
		case len(page.Turns) == 0:
			cmd.PrintErrln("It has had no message yet.")
			return nil
		case page.Next != "":
			cmd.PrintErrln("There are older turns: raise --limit.")
		}
		table := newTable(cmd.OutOrStdout(), "TURN", "SENT", "STATUS", "TOOK", "CHANGED")
		for _, turn := range slices.Backward(page.Turns) {
			took := turn.Ended.Sub(turn.Started).Round(100 * time.Millisecond).String()
			table.row(turn.ID, localTime(turn.Created), string(turn.Status)+either(turn.Code == "", "", " ("+turn.Code+")"),
				either(turn.Started.IsZero() || turn.Ended.IsZero(), "", took), either(turn.Changed == 0, "", describeFiles(turn)))
		}
		return table.Flush()
	})
}

// turnsOf yields an agent's turns, newest first.
func turnsOf(ctx context.Context, c *client.Client, agent string) iter.Seq2[api.Turn, error] {
	return func(yield func(api.Turn, error) bool) {
		for cursor := ""; ; {
			page, err := c.Turns(ctx, agent, cursor, 0)
			for _, turn := range page.Turns {
				if !yield(turn, nil) {
					return
				}
			}
			if err != nil {
				yield(api.Turn{}, err)
			}
			if cursor = page.Next; cursor == "" {
				return
			}
		}
	}
}

func trajectoryCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "trajectory AGENT|TURN", Short: "Show all that an agent did: thinking, tool calls and their results", Args: takes("AGENT or TURN"),
		Long: "Shows the newest events of an agent or of one turn. They are kept on its machine, which must be online.",
	}
	var at client.TrajectoryPage
	cmd.Flags().IntVarP(&at.Limit, "limit", "n", endpoint.MaxTrajectoryPage, "the most events")
	before := cmd.Flags().Int64("before", 0, "show the events before this `CURSOR`")
	after := cmd.Flags().Int64("after", 0, "show the events after this `CURSOR`; 0 is the start")
	uncut := cmd.Flags().Bool("uncut", false, "fetch very long events whole")
	cmd.MarkFlagsMutuallyExclusive("before", "after")
	return listingCommand(cmd, func(c *client.Client, args []string, asJSON bool) error {
		ctx, agent := cmd.Context(), args[0]
		at.Cursor, at.Forward = cmp.Or(*before, *after), cmd.Flags().Changed("after")
		if isID("turn", agent) {
			turn, err := c.Turn(ctx, agent)
			if err != nil {
				return err
			}
			agent, at.Turn = turn.Agent.ID, turn.ID
		}
		page, err := c.Trajectory(ctx, agent, at)
		for i, output := range page.Events {
			if err == nil && output.Cut && *uncut {
				page.Events[i], err = c.TrajectoryEvent(ctx, agent, output.Cursor)
			}
		}
		switch {
		case err != nil:
			return err
		case asJSON:
			return printJSON(cmd.OutOrStdout(), page)
		case len(page.Events) == 0:
			cmd.PrintErrln("No events.")
			return nil
		}
		if page.Older {
			cmd.PrintErrf("For older events: --before %d\n", page.Events[0].Cursor)
		}
		if page.Newer {
			defer cmd.PrintErrf("For newer events: --after %d\n", page.Events[len(page.Events)-1].Cursor)
		}
		return printTrajectory(bufio.NewWriter(cmd.OutOrStdout()), page.Events)
	})
}

func printTrajectory(out *bufio.Writer, events []api.Output) error {
	s := &screen{reply: out, notes: out, colour: takesColour(os.Stdout), full: true}
	for i, output := range events {
		if i == 0 || output.Turn != events[i-1].Turn {
			s.note(styleBold, fmt.Sprintf("%s== %s  %s", either(i > 0, "\n", ""), output.Turn, localTime(output.Time)))
		}
		switch event := output.Event; event.Kind {
		case api.AgentAsks:
			s.note(styleFaint, fmt.Sprintf("  Asked (%s): %s", event.Request.Kind, summarize(*event.Request)))
		case api.AgentUsage:
			s.note(styleFaint, fmt.Sprintf("[tokens of %s: %d input, %d cached, %d output]", event.Usage.Model, event.Usage.Input, event.Usage.Cached, event.Usage.Output))
		case api.AgentTurnEnd:
			s.note(styleFaint, "["+string(event.End.Outcome)+either(event.End.Detail == "", "", ": "+event.End.Detail)+"]")
		default:
			s.event(event)
		}
		if output.Cut {
			s.note(styleFaint, "[shortened; --uncut shows all of it]")
		}
	}
	s.endLine()
	return out.Flush()
}
