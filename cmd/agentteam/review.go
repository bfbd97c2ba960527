package main

import (
	"context"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/agentteam/agentteam/api"
	"github.com/agentteam/agentteam/api/client"
)

const reviewHelp = `REQUEST is an ID that "agentteam review list" shows, or the name of an agent that has one waiting.`

func reviewCommand() *cobra.Command {
	return commandFamily("review", "Answer agents that ask for a review of their changes", reviewListCommand(), reviewShowCommand(),
		verdictCommand("approve", "Tell an agent that its changes are good", api.ReviewApproved),
		verdictCommand("request-changes", "Tell an agent what to change", api.ReviewChangesRequested), reviewDismissCommand())
}

func reviewListCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "list", Aliases: []string{"ls"}, Short: "List the review requests that wait for you", Args: takes()}
	listing := listingFlags(cmd)
	return listingCommand(cmd, func(c *client.Client, _ []string, asJSON bool) error {
		page, err := c.ReviewRequests(cmd.Context(), *listing)
		if err != nil {
			return err
		}
		return printPage(cmd, asJSON, page, page.ReviewRequests, page.Next, "No agent waits for your review.", printReviewRequests)
	})
}

func printReviewRequests(w io.Writer, requests []api.ReviewRequest) error {
	table := newTable(w, "REQUEST", "AGENT", "STATUS", "ASKED", "SUMMARY")
	for _, request := range requests {
		table.row(request.ID, request.Agent.Name, spaced(request.Status), localTime(request.Created), oneLine(request.Summary, 60))
	}
	return table.Flush()
}

func findReviewRequest(ctx context.Context, c *client.Client, ref string) (api.ReviewRequest, error) {
	if isID("rev", ref) {
		return c.ReviewRequest(ctx, ref)
	}
	page, err := c.ReviewRequests(ctx, client.Listing{Limit: 200})
	open := slices.DeleteFunc(page.ReviewRequests, func(r api.ReviewRequest) bool { return !strings.EqualFold(r.Agent.Name, strings.TrimPrefix(ref, "@")) })
	switch {
	case err != nil:
		return api.ReviewRequest{}, err
	case len(open) != 1:
		return api.ReviewRequest{}, fmt.Errorf(`%d review requests from %q wait for you; "agentteam review list" shows their IDs`, len(open), ref)
	}
	return open[0], nil
}

func reviewShowCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "show REQUEST", Short: "Show a request, and how to see its changes", Long: reviewHelp, Args: takes("REQUEST")}
	return listingCommand(cmd, func(c *client.Client, args []string, asJSON bool) error {
		request, err := findReviewRequest(cmd.Context(), c, args[0])
		if err != nil || asJSON {
			return printJSONUnless(err, cmd, request)
		}
		fmt.Fprint(cmd.OutOrStdout(), prose(fmt.Sprintf("%s asked in %s, %s (%s):\n\n%s\n", request.Agent.Name, request.Conversation.Name,
			localTime(request.Created), spaced(request.Status), request.Summary)))
		cmd.PrintErrf("\nTo see the changes: agentteam diff %s%s\n", shellWord(request.Machine.Name+":"+request.Folder), either(request.Base != "", " --base "+shellWord(request.Base), ""))
		return nil
	})
}

var lineComment = regexp.MustCompile(`(?s)^(.+?):(\d{1,9}):\s*(\S.*)$`)

func verdictCommand(verb, short string, status api.ReviewRequestStatus) *cobra.Command {
	cmd := &cobra.Command{
		Use: verb + " REQUEST [TEXT]", Short: short, Long: reviewHelp, Args: takesAtLeast("REQUEST"),
		Example: "  agentteam review " + verb + " fixer \"Nearly there\" --comment \"login.go:42: close the body\"",
	}
	comments := cmd.Flags().StringArrayP("comment", "c", nil, "a comment on a line, as `PATH:LINE:TEXT`; may be repeated")
	return clientCommand(cmd, func(c *client.Client, args []string) error {
		verdict := api.ReviewVerdict{Status: status, Text: strings.Join(args[1:], " ")}
		for _, comment := range *comments {
			parts := lineComment.FindStringSubmatch(comment)
			if parts == nil {
				return fmt.Errorf(`write --comment as PATH:LINE:TEXT, not %q`, comment)
			}
			line, _ := strconv.Atoi(parts[2]) // nine digits always fit
			verdict.Comments = append(verdict.Comments, api.LineComment{Path: parts[1], Line: line, Text: parts[3]})
		}
		request, err := findReviewRequest(cmd.Context(), c, args[0])
		if err == nil {
			_, err = c.AnswerReview(cmd.Context(), request.ID, verdict)
		}
		if err == nil {
			cmd.PrintErrln("Sent. To see what it does: agentteam watch", shellWord(request.Agent.Name))
		}
		return err
	})
}

func reviewDismissCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "dismiss REQUEST", Short: "Close a request without waking its agent", Long: reviewHelp, Args: takes("REQUEST")}
	return clientCommand(cmd, func(c *client.Client, args []string) error {
		request, err := findReviewRequest(cmd.Context(), c, args[0])
		if err == nil {
			_, err = c.CancelReview(cmd.Context(), request.ID)
		}
		if err == nil {
			cmd.PrintErrln("Dismissed.")
		}
		return err
	})
}
