package main

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"strings"
	"text/tabwriter"

	"github.com/dustin/go-humanize/english"
	"github.com/spf13/cobra"

	"github.com/agentteam/agentteam/api"
	"github.com/agentteam/agentteam/api/client"
)

func agentCommands() []*cobra.Command {
	agent := commandFamily("agent", "Create, list, change, stop and remove agents",
		agentCreateCommand(), agentListCommand(), agentShowCommand(), agentSetCommand(),
		haltCommand("interrupt", "End the turn that runs; later messages still get theirs", (*client.Client).InterruptAgent, ""),
		haltCommand("stop", "End all turns and processes; the context is kept", (*client.Client).StopAgent, "Its next message resumes it."),
		haltCommand("restart", "Stop an agent and give it a fresh context", (*client.Client).RestartAgent, "Its next message starts with a fresh context."),
		agentRemoveCommand())
	return inGroup(groupAgents, agent, sendCommand(), watchCommand(),
		inboxCommand(), approvalsCommand(), approveCommand(), denyCommand(), answerCommand(), reviewCommand(), rewindCommand(),
		taskCommand(), scheduleCommand(), markReadCommand(),
		historyCommand(), withdrawCommand(), resendCommand(), attachmentCommand(), channelCommand(),
		turnsCommand(), trajectoryCommand(), usageCommand(), memoryCommand(), skillCommand(), runtimesCommand())
}

func agentListCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "list", Aliases: []string{"ls"}, Short: "List your agents", Args: takes()}
	return listingCommand(cmd, func(c *client.Client, _ []string, asJSON bool) error {
		agents, err := c.Agents(cmd.Context())
		switch {
		case err != nil:
			return err
		case asJSON:
			return printJSON(cmd.OutOrStdout(), api.Agents{Agents: agents})
		case len(agents) == 0:
			cmd.PrintErrln(`You have no agent yet. "agentteam agent create NAME" makes one.`)
			return nil
		}
		table := newTable(cmd.OutOrStdout(), "NAME", "STATE", "RUNTIME", "MODEL", "MODE", "FOLDER")
		for _, a := range agents {
			table.row(a.Name, string(a.State), a.Runtime, a.Model, modeName(a.Mode), placeOf(a))
		}
		return table.Flush()
	})
}

func placeOf(agent api.Agent) string {
	if agent.Access != api.AccessOwner {
		return agent.Machine.Name + " (" + agent.Owner.Name + "'s)"
	}
	return agent.Machine.Name + ":" + agent.Folder
}

func agentShowCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "show NAME", Short: "Show an agent's state and settings", Args: takes("NAME")}
	return listingCommand(cmd, func(c *client.Client, args []string, asJSON bool) error {
		agent, err := c.Agent(cmd.Context(), args[0])
		if err != nil {
			return err
		} else if asJSON {
			return printJSON(cmd.OutOrStdout(), agent)
		}
		if agent.State == api.AgentBlocked && agent.Access != api.AccessTalk {
			defer cmd.PrintErrf("It waits for you: agentteam approvals %s\n", shellWord(agent.Name))
		}
		return printAgent(cmd.OutOrStdout(), agent)
	})
}

func printAgent(w io.Writer, a api.Agent) error {
	lines := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	for _, field := range [][2]string{
		{"Name", a.Name}, {"State", string(a.State)}, {"Runtime", a.Runtime}, {"Model", cmp.Or(a.Model, "the runtime's own choice")},
		{"Mode", modeName(a.Mode)}, {"Folder", placeOf(a)}, {"Branch", a.Branch}, {"Began at", fmt.Sprintf("%.12s", a.Base)},
	} {
		if field[1] != "" {
			fmt.Fprintf(lines, "%s:\t%s\n", field[0], printable(field[1]))
		}
	}
	if a.Instructions != "" {
		fmt.Fprint(lines, "Instructions:\n", indented("  ", prose(a.Instructions)))
	}
	return lines.Flush()
}

func haltCommand(verb, short string, halt haltCall, afterwards string) *cobra.Command {
	cmd := &cobra.Command{Use: verb + " NAME", Short: short, Args: takes("NAME")}
	return listingCommand(cmd, func(c *client.Client, args []string, asJSON bool) error {
		done, err := halt(c, cmd.Context(), args[0])
		switch {
		case err != nil:
			return err
		case asJSON:
			return printJSON(cmd.OutOrStdout(), done)
		case len(done.Turns) == 0:
			cmd.PrintErrf("%s was not working.", printable(args[0]))
		default:
			cmd.PrintErrf("Ending %s of %s.", english.Plural(len(done.Turns), "turn", ""), printable(args[0]))
		}
		cmd.PrintErrln(either(done.Waiting, " Its machine is offline, and will act when it is back.", "") + either(afterwards == "", "", " "+afterwards))
		return nil
	})
}

type haltCall = func(*client.Client, context.Context, string) (api.Halt, error)

func agentRemoveCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "remove NAME", Aliases: []string{"rm"}, Short: "Remove an agent; unmerged work and its messages stay", Args: takes("NAME")}
	force := cmd.Flags().Bool("force", false, "do not ask its machine, which may be gone; all files there stay")
	return listingCommand(cmd, func(c *client.Client, args []string, asJSON bool) error {
		removal, err := c.RemoveAgent(cmd.Context(), args[0], *force)
		if err != nil {
			return err
		} else if asJSON {
			return printJSON(cmd.OutOrStdout(), removal)
		}
		cmd.PrintErrln(strings.TrimSpace(prose("Removed " + args[0] + ". " + removal.Kept)))
		return nil
	})
}
