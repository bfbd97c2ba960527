package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"regexp"
	"strings"

	"github.com/spf13/cobra"

	"github.com/agentteam/agentteam/api"
	"github.com/agentteam/agentteam/api/client"
)

var idPattern = regexp.MustCompile(`^[a-z]+_[a-z0-9]{20}$`)

// isID tells an ID of one kind, such as "turn", from a name.
func isID(kind, text string) bool {
	return idPattern.MatchString(text) && strings.HasPrefix(text, kind+"_")
}

func approvalsCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "approvals [AGENT]", Short: "Show the permission requests, questions and plans that wait for you", Args: takesAtMostOne}
	return listingCommand(cmd, func(c *client.Client, args []string, asJSON bool) error {
		open, err := c.Approvals(cmd.Context(), firstArg(args))
		for i := range open {
			open[i] = whole(cmd.Context(), c, open[i])
		}
		switch {
		case err != nil:
			return err
		case asJSON:
			return printJSON(cmd.OutOrStdout(), api.Approvals{Approvals: open})
		case len(open) == 0:
			cmd.PrintErrln("Nothing waits for you.")
		}
		for i, approval := range open {
			fmt.Fprint(cmd.OutOrStdout(), either(i > 0, "\n", ""))
			printRequest(cmd.OutOrStdout(), takesColour(os.Stdout), approval)
			fmt.Fprint(cmd.OutOrStdout(), howToAnswer(approval))
		}
		return nil
	})
}

const requestHelp = `REQUEST is an ID that "agentteam approvals" shows, or the name of an agent that has one waiting.`

func approveCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "approve REQUEST", Short: "Allow a permission request, or accept a plan", Long: requestHelp, Args: takes("REQUEST")}
	session := cmd.Flags().Bool("session", false, "allow the like of it too, while the runtime's process lives")
	return decidingCommand(cmd, "Approved", func(approval api.Approval, _ []string) (api.Decision, error) {
		if approval.Request.Kind == api.RequestQuestion {
			return api.Decision{}, errors.New("that is a question, which takes one of:\n" + strings.TrimRight(howToAnswer(approval), "\n"))
		} else if *session {
			return api.Decision{Verdict: api.AllowSession}, nil
		}
		return api.Decision{Verdict: api.AllowOnce}, nil
	})
}

func denyCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "deny REQUEST [REASON...]", Short: "Refuse a request, and tell the agent why", Long: requestHelp, Args: takesAtLeast("REQUEST"),
		Example: `  agentteam deny fixer "fix the code, not the test"`,
	}
	return decidingCommand(cmd, "Denied", func(_ api.Approval, reason []string) (api.Decision, error) {
		return api.Decision{Verdict: api.Deny, Reason: strings.Join(reason, " ")}, nil
	})
}

func answerCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "answer REQUEST ANSWER...", Short: "Answer an agent's questions", Args: takesAtLeast("REQUEST", "ANSWER"),
		Long:    requestHelp + "\nGive one ANSWER for each question: an option's label or number, several with commas, or your own words.",
		Example: "  agentteam answer fixer 2\n  agentteam answer fixer 1,3 \"keep the old name\"",
	}
	return decidingCommand(cmd, "Answered", func(approval api.Approval, answers []string) (api.Decision, error) {
		decision, questions := api.Decision{Verdict: api.AllowOnce}, approval.Request.Questions
		if len(questions) == 1 {
			answers = []string{strings.Join(answers, " ")}
		}
		if len(answers) != len(questions) {
			return decision, errors.New("that request takes one of:\n" + strings.TrimRight(howToAnswer(approval), "\n"))
		}
		for i, question := range questions {
			decision.Answers = append(decision.Answers, readAnswer(question, answers[i]))
		}
		return decision, nil
	})
}

// decidingCommand makes a command whose first argument is a request.
func decidingCommand(cmd *cobra.Command, done string, decide func(api.Approval, []string) (api.Decision, error)) *cobra.Command {
	return clientCommand(cmd, func(c *client.Client, args []string) error {
		approval, err := findRequest(cmd.Context(), c, args[0])
		if err != nil {
			return err
		}
		decision, err := decide(approval, args[1:])
		if err != nil {
			return err
		}
		if _, err := c.Decide(cmd.Context(), approval.ID, decision); err != nil {
			return err
		}
		cmd.PrintErrf("%s: %s\nTo see how it goes on: agentteam watch %s\n", done, summarize(approval.Request), shellWord(approval.Agent.Name))
		return nil
	})
}

func findRequest(ctx context.Context, c *client.Client, ref string) (api.Approval, error) {
	if isID("r", ref) {
		return c.Approval(ctx, ref)
	}
	open, err := c.Approvals(ctx, ref)
	switch {
	case err != nil:
		return api.Approval{}, err
	case len(open) == 0:
		return api.Approval{}, fmt.Errorf("%s waits for no answer", ref)
	case len(open) > 1:
		return api.Approval{}, fmt.Errorf(`%s has %d requests: name one by the ID that "agentteam approvals %[1]s" shows`, ref, len(open))
	}
	return open[0], nil
}
