package main

import (
	"context"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/agentteam/agentteam/api"
	"github.com/agentteam/agentteam/api/client"
)

func channelCommand() *cobra.Command {
	return commandFamily("channel", "Talk to several agents in one place", channelCreateCommand(), channelListCommand(),
		memberCommand("add", "Add agents or people to a channel", (*client.Client).AddMember),
		memberCommand("remove", "Take agents or people out of a channel", (*client.Client).RemoveMember),
		channelArchiveCommand())
}

func channelCreateCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "create NAME [MEMBER...]", Short: "Create a channel", Args: takesAtLeast("NAME"), Example: "  agentteam channel create release fixer reviewer"}
	return clientCommand(cmd, func(c *client.Client, args []string) error {
		channel, err := c.CreateChannel(cmd.Context(), api.NewChannel{Name: args[0], Members: args[1:]})
		if err == nil {
			printMembers(cmd, channel)
			cmd.PrintErrf("An agent answers when it is mentioned: agentteam send %s \"@AGENT TEXT\" --wait\n", shellWord(channel.Name))
		}
		return err
	})
}

func channelListCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "list", Aliases: []string{"ls"}, Short: "List your channels", Args: takes()}
	return listingCommand(cmd, func(c *client.Client, _ []string, asJSON bool) error {
		channels, err := c.Conversations(cmd.Context())
		channels = slices.DeleteFunc(channels, func(c api.Conversation) bool { return c.Kind != api.Channel })
		switch {
		case err != nil:
			return err
		case asJSON:
			return printJSON(cmd.OutOrStdout(), api.Conversations{Conversations: channels})
		case len(channels) == 0:
			cmd.PrintErrln(`You are in no channel yet. "agentteam channel create NAME AGENT..." makes one.`)
			return nil
		}
		table := newTable(cmd.OutOrStdout(), "NAME", "MESSAGES", "MEMBERS")
		for _, channel := range channels {
			table.row(channel.Name+either(channel.Archived, " (archived as "+channel.ID+")", ""), strconv.FormatInt(channel.Last, 10), memberNames(channel))
		}
		return table.Flush()
	})
}

func memberCommand(verb, short string, change func(*client.Client, context.Context, string, string) (api.Conversation, error)) *cobra.Command {
	cmd := &cobra.Command{Use: verb + " CHANNEL MEMBER...", Short: short, Args: takesAtLeast("CHANNEL", "MEMBER")}
	return clientCommand(cmd, func(c *client.Client, args []string) (err error) {
		var channel api.Conversation
		for _, member := range args[1:] {
			if channel, err = change(c, cmd.Context(), args[0], member); err != nil {
				return err
			}
		}
		printMembers(cmd, channel)
		return nil
	})
}

func channelArchiveCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "archive CHANNEL", Short: "Close a channel; it can still be read", Args: takes("CHANNEL")}
	return clientCommand(cmd, func(c *client.Client, args []string) error {
		channel, err := c.ArchiveChannel(cmd.Context(), args[0])
		if err == nil {
			cmd.PrintErrln("Archived. To read it: agentteam history", shellWord(channel.ID))
		}
		return err
	})
}

func printMembers(cmd *cobra.Command, channel api.Conversation) {
	cmd.PrintErrln(printable("In " + channel.Name + ": " + memberNames(channel) + "."))
}

func memberNames(channel api.Conversation) string {
	var names []string
	for _, member := range channel.Members {
		names = append(names, member.Name)
	}
	return strings.Join(names, ", ")
}
