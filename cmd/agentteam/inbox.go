package main

import (
	"cmp"
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"github.com/agentteam/agentteam/api"
	"github.com/agentteam/agentteam/api/client"
)

func inboxCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "inbox", Short: "Show all that waits for you, across agents", Args: takes()}
	return listingCommand(cmd, func(c *client.Client, _ []string, asJSON bool) error {
		inbox, err := c.Inbox(cmd.Context())
		if err != nil || asJSON {
			return printJSONUnless(err, cmd, inbox)
		}
		out := &sections{w: cmd.OutOrStdout()}
		printSection(out, `Permission requests ("agentteam approvals" shows them whole)`, inbox.Approvals, printApprovalRows)
		printSection(out, `Review requests ("agentteam review show REQUEST")`, inbox.ReviewRequests, printReviewRequests)
		printSection(out, `Schedules that need your yes ("agentteam schedule show SCHEDULE")`, inbox.Schedules, printSchedules)
		printSection(out, `Failed turns ("agentteam mark-read" clears them)`, inbox.Failures, printFailures)
		printSection(out, "Your tasks", inbox.Tasks, printTasks)
		if !out.begun {
			cmd.PrintErrln("Nothing waits for you.")
		}
		return out.err
	})
}

type sections struct {
	w     io.Writer
	begun bool
	err   error
}

func printSection[T any](s *sections, heading string, items []T, table func(io.Writer, []T) error) {
	if len(items) > 0 {
		fmt.Fprintf(s.w, "%s%s:\n", either(s.begun, "\n", ""), heading)
		s.begun, s.err = true, cmp.Or(s.err, table(s.w, items))
	}
}

func printApprovalRows(w io.Writer, approvals []api.Approval) error {
	table := newTable(w, "REQUEST", "AGENT", "ASKED", "ABOUT")
	for _, approval := range approvals {
		table.row(approval.ID, approval.Agent.Name, localTime(approval.Created), oneLine(approval.Request.Subject(), 60))
	}
	return table.Flush()
}

func printFailures(w io.Writer, turns []api.Turn) error {
	table := newTable(w, "TURN", "AGENT", "ENDED", "WHY")
	for _, turn := range turns {
		table.row(turn.ID, turn.Agent.Name, localTime(turn.Ended), oneLine(turn.Detail, 80))
	}
	return table.Flush()
}

func markReadCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "mark-read [CONVERSATION]", Short: "Mark a conversation as read on all your devices, or every one", Args: takesAtMostOne}
	return clientCommand(cmd, func(c *client.Client, args []string) (err error) {
		conversations := make([]api.Conversation, 1)
		if len(args) == 0 {
			conversations, err = c.Conversations(cmd.Context())
		} else {
			conversations[0], err = c.Conversation(cmd.Context(), args[0])
		}
		for _, conversation := range conversations {
			if err == nil && conversation.Read < conversation.Last {
				_, err = c.MarkRead(cmd.Context(), conversation.ID, conversation.Last)
			}
		}
		return err
	})
}
