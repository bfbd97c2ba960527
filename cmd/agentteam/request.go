package main

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"strconv"
	"strings"

	"github.com/agentteam/agentteam/api"
	"github.com/agentteam/agentteam/api/client"
)

// requestMargin sets an agent's words off from ours, so that none can pass for a prompt.
const requestMargin = "  │ "

// whole fetches all of a request that was too long for the server. If it cannot, Cut stays set.
func whole(ctx context.Context, c *client.Client, approval api.Approval) api.Approval {
	for at := (client.TrajectoryPage{Turn: approval.Turn}); approval.Cut; {
		page, _ := c.Trajectory(ctx, approval.Agent.ID, at)
		for _, output := range page.Events {
			if output.Event.Kind != api.AgentAsks || output.Event.Request.ID != approval.Request.ID {
				continue
			}
			if uncut, err := c.TrajectoryEvent(ctx, approval.Agent.ID, output.Cursor); err == nil {
				approval.Request, approval.Cut = *uncut.Event.Request, false
			}
			return approval
		}
		if !page.Older {
			break
		}
		at.Cursor = page.Events[0].Cursor
	}
	return approval
}

// printRequest shows all that a yes would allow, with nothing left hidden in it.
func printRequest(w io.Writer, colour bool, approval api.Approval) {
	request := approval.Request
	heading := map[api.RequestKind]string{api.RequestPlan: "proposes a plan", api.RequestQuestion: "asks"}[request.Kind]
	heading = cmp.Or(heading, "wants to use "+cmp.Or(request.Tool, "a tool"))
	fmt.Fprintln(w, styled(colour, styleBold, printable(approval.Agent.Name+" "+heading+":")))

	var body strings.Builder
	for _, text := range []string{either(request.Title == request.Command || request.Title == request.Tool || request.Kind != api.RequestPermission, "", request.Title), request.Command, request.Input} {
		for line := range strings.Lines(text) {
			body.WriteString(visible(strings.TrimSuffix(line, "\n")) + "\n")
		}
	}
	inHunks := false
	for line := range strings.Lines(request.Diff) {
		inHunks = inHunks || strings.HasPrefix(line, "@@")
		body.WriteString(patchPrinter{colour: colour}.style(line, inHunks))
	}
	body.WriteString(prose(request.Plan))
	for _, question := range request.Questions {
		fmt.Fprintln(&body, prose(question.Text)+either(question.Multiple, " (one or more)", ""))
		for i, option := range question.Options {
			fmt.Fprintf(&body, "  %d. %s\n", i+1, prose(option.Label+either(option.Description == "", "", ": "+option.Description)))
		}
	}
	if body.Len() > 0 {
		fmt.Fprint(w, indented(requestMargin, body.String()))
	}
	if approval.Cut {
		fmt.Fprintln(w, styled(colour, styleRed, "This is only a part of it. The rest is on its machine, which is out of reach."))
	}
}

func summarize(request api.AgentRequest) string {
	question := ""
	if len(request.Questions) > 0 {
		question = request.Questions[0].Text
	}
	return oneLine(cmp.Or(request.Command, question, request.Plan, request.Title, request.Tool), titleWidth)
}

func howToAnswer(approval api.Approval) string {
	id := shellWord(approval.ID)
	yes := "approve " + id + either(approval.Request.Kind == api.RequestPermission, " [--session]", "")
	if approval.Request.Kind == api.RequestQuestion {
		yes = "answer " + id + strings.Repeat(" ANSWER", len(approval.Request.Questions))
	}
	return fmt.Sprintf("  agentteam %s\n  agentteam deny %s [REASON]\n", yes, id)
}

// readAnswer takes options by label or by number, with commas between several. Anything
// else is the person's own words.
func readAnswer(question api.Question, typed string) []string {
	typed = strings.TrimSpace(typed)
	if label, ok := findOption(question, typed); ok {
		return []string{label}
	}
	var labels []string
	for part := range strings.SplitSeq(typed, ",") {
		label, ok := findOption(question, strings.TrimSpace(part))
		if !ok || !question.Multiple {
			return []string{typed}
		}
		labels = append(labels, label)
	}
	return labels
}

func findOption(question api.Question, typed string) (label string, ok bool) {
	for _, option := range question.Options {
		if strings.EqualFold(option.Label, typed) {
			return option.Label, true
		}
	}
	if n, _ := strconv.Atoi(typed); 1 <= n && n <= len(question.Options) {
		return question.Options[n-1].Label, true
	}
	return "", false
}
