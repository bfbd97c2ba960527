package main

import (
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/agentteam/agentteam/api"
	"github.com/agentteam/agentteam/api/client"
	"github.com/agentteam/agentteam/api/endpoint"
)

func memoryCommand() *cobra.Command {
	return commandFamily("memory", "Keep notes that agents search, read and write",
		memoryCreateCommand(), memoryListCommand(), memoryShowCommand(),
		notePutCommand(), noteListCommand(), noteCatCommand(), noteRemoveCommand(), memorySearchCommand(), memoryCloneCommand(), memoryRelayCommand(),
		memoryBindCommand(), memoryUnbindCommand(), memoryOpenCommand(), memoryCloseCommand(), memoryDeleteCommand())
}

func memoryCreateCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "create NAME", Short: "Create an empty Memory", Args: takes("NAME"), Example: `  agentteam memory create team --description "Decisions and runbooks"`}
	description := cmd.Flags().String("description", "", "tell agents what belongs in it")
	return clientCommand(cmd, func(c *client.Client, args []string) error {
		m, err := c.CreateMemory(cmd.Context(), api.NewMemory{Name: args[0], Description: *description})
		if err == nil {
			cmd.PrintErrf("Created. Add a note:   agentteam memory put %s PATH FILE\nGive it to an agent:   agentteam memory bind %[1]s AGENT\n", shellWord(m.Name))
		}
		return err
	})
}

func memoryListCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "list", Short: "List the Memories that you may read", Args: takes()}
	return listingCommand(cmd, func(c *client.Client, _ []string, asJSON bool) error { return listMemories(cmd, c, asJSON) })
}

func listMemories(cmd *cobra.Command, c *client.Client, asJSON bool) error {
	all, err := c.Memories(cmd.Context())
	switch {
	case err != nil:
		return err
	case asJSON:
		return printJSON(cmd.OutOrStdout(), api.Memories{Memories: all})
	case len(all) == 0:
		cmd.PrintErrln(`You have no Memory yet. "agentteam memory create NAME" makes one.`)
		return nil
	}
	table := newTable(cmd.OutOrStdout(), "NAME", "OWNER", "ACCESS", "CHANGED", "AGENTS")
	for _, m := range all {
		table.row(m.Name, m.Owner.Name, string(m.Access), localTime(m.Updated), boundAgents(m))
	}
	return table.Flush()
}

func boundAgents(m api.Memory) string {
	var names []string
	for _, b := range m.Bindings {
		names = append(names, b.Agent.Name+either(b.Access == api.MemoryRead, " (read-only)", ""))
	}
	return strings.Join(names, ", ")
}

func openTo(m api.Memory) string {
	var names []string
	for _, g := range m.Grants {
		names = append(names, either(g.Member.ID == api.Everyone, "all members", g.Member.Name)+" ("+string(g.Access)+")")
	}
	return strings.Join(names, ", ")
}

func memoryShowCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "show NAME", Short: "Show who has a Memory, and the URL to clone with git", Args: takes("NAME")}
	return listingCommand(cmd, func(c *client.Client, args []string, asJSON bool) error {
		m, err := c.Memory(cmd.Context(), args[0])
		if err != nil {
			return err
		} else if asJSON {
			return printJSON(cmd.OutOrStdout(), m)
		}
		table := newTable(cmd.OutOrStdout(), "name", m.Name)
		table.row("description", m.Description)
		table.row("owner", m.Owner.Name)
		table.row("your access", string(m.Access))
		table.row("open to", openTo(m))
		table.row("agents", boundAgents(m))
		table.row("changed", localTime(m.Updated))
		table.row("git", c.GitURL(m))
		return table.Flush()
	})
}

func memoryBindCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "bind NAME AGENT", Short: "Give one of your agents a Memory", Args: takes("NAME", "AGENT")}
	readOnly := cmd.Flags().Bool("read-only", false, "bind it as Knowledge, which the agent cannot change")
	return clientCommand(cmd, func(c *client.Client, args []string) error {
		m, err := c.BindMemory(cmd.Context(), args[0], args[1], memoryAccess(!*readOnly))
		if err == nil {
			cmd.PrintErrln(printable(args[1] + " can " + either(*readOnly, "search and read ", "search, read and write ") + m.Name + " from its next turn on."))
		}
		return err
	})
}

func memoryAccess(write bool) api.MemoryAccess {
	if write {
		return api.MemoryWrite
	}
	return api.MemoryRead
}

func memoryUnbindCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "unbind NAME AGENT", Short: "Take a Memory from an agent", Args: takes("NAME", "AGENT")}
	return clientCommand(cmd, func(c *client.Client, args []string) error {
		_, err := c.UnbindMemory(cmd.Context(), args[0], args[1])
		if err == nil {
			cmd.PrintErrln("Unbound. A note that its machine had not sent yet stays there, and is sent if you bind it again. The agent's owner hears of any with their next direct message to it.")
		}
		return err
	})
}

// grantCommand makes a command about one member, or with --all about all of them.
func grantCommand(cmd *cobra.Command, change func(c *client.Client, memory, member string) (api.Memory, error)) *cobra.Command {
	all := cmd.Flags().Bool("all", false, "in place of MEMBER: all members of the workspace, future ones too")
	cmd.Args = func(cmd *cobra.Command, args []string) error {
		if *all {
			return takes("NAME")(cmd, args)
		}
		return takes("NAME", "MEMBER")(cmd, args)
	}
	return clientCommand(cmd, func(c *client.Client, args []string) error {
		m, err := change(c, args[0], append(args, api.Everyone)[1])
		if err == nil {
			cmd.PrintErrln(printable(m.Name + either(len(m.Grants) == 0, " is yours alone.", " is open to "+openTo(m)+".")))
		}
		return err
	})
}

func memoryOpenCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "open NAME MEMBER", Short: "Let another member read a Memory, and bind it to their agents"}
	write := cmd.Flags().Bool("write", false, "let them write too")
	return grantCommand(cmd, func(c *client.Client, memory, member string) (api.Memory, error) {
		return c.OpenMemory(cmd.Context(), memory, member, memoryAccess(*write))
	})
}

func memoryCloseCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "close NAME MEMBER", Short: "Take a Memory back from a member and their agents"}
	return grantCommand(cmd, func(c *client.Client, memory, member string) (api.Memory, error) {
		return c.CloseMemory(cmd.Context(), memory, member)
	})
}

func memoryDeleteCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "delete NAME", Short: "Delete a Memory with its history, for good", Args: takes("NAME")}
	force := cmd.Flags().Bool("force", false, "delete it even if it has notes")
	return clientCommand(cmd, func(c *client.Client, args []string) error {
		_, err := c.DeleteMemory(cmd.Context(), args[0], *force)
		if problem, ok := errors.AsType[*api.Problem](err); ok && problem.Code == string(endpoint.CodeExists) {
			return fmt.Errorf("%w That is: agentteam memory delete %s --force", err, shellWord(args[0]))
		}
		return err
	})
}
