package main

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"
	"github.com/spf13/cobra"

	"github.com/agentteam/agentteam/api"
	"github.com/agentteam/agentteam/api/client"
)

func historyCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "history NAME", Short: "Read or search the messages of an agent or a channel", Args: takesAtMostOne,
		Example: "  agentteam history fixer\n  agentteam history --search \"flaky test\"    # in all conversations",
	}
	var page client.Page
	cmd.Flags().IntVarP(&page.Limit, "limit", "n", 20, "the most messages")
	cmd.Flags().Int64Var(&page.Before, "before", 0, "show the messages before this `NUMBER`")
	cmd.Flags().StringVar(&page.Thread, "thread", "", "keep to the thread that this `MESSAGE` began")
	words := cmd.Flags().StringP("search", "s", "", "find the newest messages that have all these `WORDS`")
	cmd.MarkFlagsMutuallyExclusive("search", "before")
	cmd.MarkFlagsMutuallyExclusive("search", "thread")
	return listingCommand(cmd, func(c *client.Client, args []string, asJSON bool) error {
		if cmd.Flags().Changed("search") {
			return searchHistory(cmd, c, *words, firstArg(args), page.Limit, asJSON)
		} else if err := takes("NAME")(cmd, args); err != nil {
			return err
		}
		history, err := readHistory(cmd.Context(), c, args[0], page)
		switch {
		case err != nil:
			return err
		case asJSON:
			return printJSON(cmd.OutOrStdout(), history)
		case len(history.Messages) == 0:
			cmd.PrintErrln("No messages.")
		case history.More:
			cmd.PrintErrf("For older messages, add --before %d.\n\n", history.Messages[0].Seq)
		}
		return printMessages(cmd.OutOrStdout(), history.Messages, nil)
	})
}

// mostPerPage is the longest page of messages or turns that a server gives.
const mostPerPage = 200

// readHistory goes back through as many pages as the limit takes.
func readHistory(ctx context.Context, c *client.Client, conversation string, at client.Page) (all api.History, err error) {
	var pages [][]api.Message
	for left := at.Limit; ; {
		at.Limit = min(left, mostPerPage)
		page, err := c.History(ctx, conversation, at)
		pages, left = append(pages, page.Messages), left-len(page.Messages)
		all.More, all.Cursor = page.More, cmp.Or(all.Cursor, page.Cursor)
		if err != nil || !page.More || left <= 0 {
			slices.Reverse(pages)
			all.Messages = append([]api.Message{}, slices.Concat(pages...)...)
			return all, err
		}
		at.Before = page.Messages[0].Seq
	}
}

func searchHistory(cmd *cobra.Command, c *client.Client, words, in string, limit int, asJSON bool) error {
	found, err := c.SearchMessages(cmd.Context(), words, in, "", min(limit, mostPerPage))
	for err == nil && found.Next != "" && len(found.Messages) < limit {
		newer := found.Messages
		found, err = c.SearchMessages(cmd.Context(), words, in, found.Next, min(limit-len(newer), mostPerPage))
		found.Messages = append(newer, found.Messages...)
	}
	switch {
	case err != nil:
		return err
	case asJSON:
		return printJSON(cmd.OutOrStdout(), found)
	case len(found.Messages) == 0:
		cmd.PrintErrln("Nothing matches.")
	case found.Next != "":
		cmd.PrintErrf("These are the newest %d. Add a word, or raise --limit.\n\n", len(found.Messages))
	}
	conversations, err := c.Conversations(cmd.Context())
	if err != nil {
		return err
	}
	names := map[string]string{}
	for _, conversation := range conversations {
		names[conversation.ID] = conversation.Name
	}
	slices.Reverse(found.Messages)
	return printMessages(cmd.OutOrStdout(), found.Messages, names)
}

// printMessages names each message's conversation if it is given their names.
func printMessages(w io.Writer, messages []api.Message, conversations map[string]string) error {
	out, colour := bufio.NewWriter(w), takesColour(os.Stdout)
	for i, m := range messages {
		facts := []string{localTime(m.Created), m.ID}
		if conversations != nil {
			facts = append(facts, "in "+cmp.Or(conversations[m.Conversation], m.Conversation))
		}
		if m.Thread != "" {
			facts = append(facts, "in the thread of "+m.Thread)
		} else if m.Replies > 0 {
			facts = append(facts, english.Plural(m.Replies, "reply", "replies"))
		}
		fmt.Fprintf(out, "%s%s  %s\n", either(i > 0, "\n", ""),
			styled(colour, styleBold, printable(cmp.Or(m.Author.Name, "AgentTeam"))), styled(colour, styleFaint, printable(strings.Join(facts, "  "))))
		if m.Withdrawn {
			fmt.Fprintln(out, "[withdrawn]")
			continue
		} else if m.Text != "" {
			fmt.Fprint(out, indented("  ", prose(m.Text)))
		}
		for _, file := range m.Attachments {
			fmt.Fprintf(out, "[attached: %s, %s, %s]\n", printable(file.Name), humanize.IBytes(uint64(file.Size)), printable(file.ID))
		}
		for _, turn := range m.Turns {
			if turn.Status != api.TurnCompleted || turn.Changed > 0 {
				fmt.Fprintf(out, "[%s%s]\n", printable(turn.Agent.Name+": "+string(turn.Status)), either(turn.Changed == 0, "", ", changed "+describeFiles(turn)))
			}
		}
	}
	return out.Flush()
}

// findMessage takes an ID, or the name of an agent for the message of its newest turn.
func findMessage(ctx context.Context, c *client.Client, ref string) (string, error) {
	if isID("msg", ref) {
		return ref, nil
	}
	page, err := c.Turns(ctx, ref, "", 1)
	if err != nil {
		return "", err
	} else if len(page.Turns) == 0 {
		return "", fmt.Errorf("%s has had no message yet", ref)
	}
	return page.Turns[0].Message, nil
}

const messageHelp = `MESSAGE is an ID that "agentteam history" shows, or an agent's name for its newest message.`

func withdrawCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "withdraw MESSAGE", Short: "Take back a message that no agent has started on", Long: messageHelp, Args: takes("MESSAGE")}
	return clientCommand(cmd, func(c *client.Client, args []string) error {
		id, err := findMessage(cmd.Context(), c, args[0])
		if err != nil {
			return err
		}
		message, err := c.Withdraw(cmd.Context(), id)
		if err == nil {
			cmd.PrintErrln(either(message.Withdrawn, "Withdrawn.", `The machine may have it already, and drops it unless it has started on it. "agentteam history" will show which.`))
		}
		return err
	})
}

func resendCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "resend MESSAGE", Short: "Send a message again whose turn failed or was stopped", Long: messageHelp + "\n\n" + waitHelp, Args: takes("MESSAGE")}
	waiting := waitFlags(cmd)
	return clientCommand(cmd, func(c *client.Client, args []string) error {
		id, err := findMessage(cmd.Context(), c, args[0])
		if err != nil {
			return err
		}
		sent, err := c.Resend(cmd.Context(), id)
		if err != nil {
			return err
		}
		conversation, err := c.Conversation(cmd.Context(), sent.Conversation)
		if err != nil {
			return err
		}
		sent.Turns = slices.DeleteFunc(sent.Turns, func(earlier api.Turn) bool { return earlier.Status.Ended() })
		return waiting.afterSending(cmd, c, conversation, sent)
	})
}

func attachmentCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "attachment ID > FILE", Short: "Fetch a file that came with a message", Args: takes("ID")}
	return clientCommand(cmd, func(c *client.Client, args []string) error {
		if isTerminal(os.Stdout) {
			return errors.New(`an attachment may not be text: add "> FILE", or pipe it to a program`)
		}
		file, err := c.OpenAttachment(cmd.Context(), args[0])
		if err != nil {
			return err
		}
		defer file.Close()
		_, err = io.Copy(cmd.OutOrStdout(), file)
		return err
	})
}
