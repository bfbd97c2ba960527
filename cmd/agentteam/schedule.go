package main

import (
	"cmp"
	"context"
	"fmt"
	"io"

	"github.com/spf13/cobra"
	"github.com/thlib/go-timezone-local/tzlocal"

	"github.com/agentteam/agentteam/api"
	"github.com/agentteam/agentteam/api/client"
)

func scheduleCommand() *cobra.Command {
	return commandFamily("schedule", "Have agents told things at set times", scheduleCreateCommand(), scheduleListCommand(), scheduleShowCommand(),
		scheduleVerb("approve", "Start a schedule that one of your agents asked for", (*client.Client).ApproveSchedule),
		scheduleVerb("cancel", "End a schedule, or refuse one that an agent asked for", (*client.Client).CancelSchedule))
}

func scheduleCreateCommand() *cobra.Command {
	var schedule api.NewSchedule
	cmd := &cobra.Command{
		Use: "create AGENT TEXT (--at TIME | --cron LINE)", Short: "Create a schedule, and print its ID", Args: takesAtLeast("AGENT"),
		Example: "  agentteam schedule create fixer \"Look at last night's failures\" --cron \"0 9 * * mon-fri\"\n" +
			"  agentteam schedule create fixer \"See whether the deploy went through\" --at 45m",
	}
	cmd.Flags().StringVar(&schedule.At, "at", "", "run once, at a `TIME` such as \"2030-01-31 09:00\", or 45m from now")
	cmd.Flags().StringVar(&schedule.Cron, "cron", "", "repeat, by a cron `LINE` of five fields, or @hourly, @daily, @weekly or @monthly")
	cmd.Flags().StringVar(&schedule.TimeZone, "zone", "", "the time `ZONE`, such as Europe/Berlin (default this computer's)")
	cmd.Flags().StringVar(&schedule.Conversation, "in", "", "run it in this `CHANNEL` (default your conversation with the agent)")
	return clientCommand(cmd, func(c *client.Client, args []string) (err error) {
		if schedule.Text, err = messageText(cmd, args[1:], false); err != nil {
			return err
		}
		if schedule.Agent = args[0]; schedule.TimeZone == "" {
			if schedule.TimeZone, err = tzlocal.RuntimeTZ(); err != nil {
				return fmt.Errorf("cannot tell this computer's time zone, so give --zone: %w", err)
			}
		}
		made, err := c.CreateSchedule(cmd.Context(), schedule)
		if err == nil {
			fmt.Fprintln(cmd.OutOrStdout(), printable(made.ID))
			cmd.PrintErrln(printable(scheduleState(made)))
		}
		return err
	})
}

func scheduleState(s api.Schedule) string {
	switch s.Status {
	case api.ScheduleActive:
		return "Its next run is at " + s.Next.Local().Format(zonedTime) + "."
	case api.SchedulePending:
		return "It waits for " + s.Owner.Name + " to approve it."
	default:
		return cmp.Or(s.Detail, "It has had its last run.")
	}
}

func scheduleTimes(s api.Schedule) string {
	if s.Cron == "" {
		return "once, " + localTime(s.At)
	}
	return s.Cron + " (" + s.TimeZone + ")"
}

func scheduleListCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "list", Aliases: []string{"ls"}, Short: "List your schedules and those of your agents", Args: takes()}
	listing := listingFlags(cmd)
	return listingCommand(cmd, func(c *client.Client, _ []string, asJSON bool) error {
		page, err := c.Schedules(cmd.Context(), *listing)
		if err != nil {
			return err
		}
		return printPage(cmd, asJSON, page, page.Schedules, page.Next, `No schedules. "agentteam schedule create AGENT TEXT --cron LINE" makes one.`, printSchedules)
	})
}

func printSchedules(w io.Writer, schedules []api.Schedule) error {
	table := newTable(w, "SCHEDULE", "AGENT", "STATUS", "WHEN", "NEXT", "TEXT")
	for _, s := range schedules {
		table.row(s.ID, s.Agent.Name, string(s.Status), scheduleTimes(s), either(s.Next.IsZero(), "-", localTime(s.Next)), oneLine(s.Text, 40))
	}
	return table.Flush()
}

func scheduleShowCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "show SCHEDULE", Short: "Show a schedule with all of its text", Args: takes("SCHEDULE")}
	return listingCommand(cmd, func(c *client.Client, args []string, asJSON bool) error {
		s, err := c.Schedule(cmd.Context(), args[0])
		if err != nil || asJSON {
			return printJSONUnless(err, cmd, s)
		}
		_, err = io.WriteString(cmd.OutOrStdout(), prose(fmt.Sprintf("For %s in %s: %s\nMade by %s, with the rights of %s. %s\n\n%s\n",
			s.Agent.Name, s.Conversation.Name, scheduleTimes(s), s.Creator.Name, s.Person.Name, scheduleState(s), s.Text)))
		return err
	})
}

func scheduleVerb(verb, short string, call func(*client.Client, context.Context, string) (api.Schedule, error)) *cobra.Command {
	cmd := &cobra.Command{Use: verb + " SCHEDULE", Short: short, Args: takes("SCHEDULE")}
	return clientCommand(cmd, func(c *client.Client, args []string) error {
		schedule, err := call(c, cmd.Context(), args[0])
		if err == nil {
			cmd.PrintErrln(printable(scheduleState(schedule)))
		}
		return err
	})
}
