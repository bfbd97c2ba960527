package main

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"strings"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"

	"github.com/agentteam/agentteam/api"
	"github.com/agentteam/agentteam/api/client"
	"github.com/agentteam/agentteam/api/skill"
)

func skillCommand() *cobra.Command {
	return commandFamily("skill", "Keep skills on the server, and give them to agents",
		skillPutCommand(), skillListCommand(), skillShowCommand(), skillGetCommand(), skillAssignCommand(), skillUnassignCommand(), skillDeleteCommand())
}

func skillPutCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "put DIR", Aliases: []string{"create", "update"}, Short: "Create or update the skill that a folder's SKILL.md names", Args: takes("DIR"),
		Long: "Uploads the folder, without its hidden files. Your own agents that have the skill take the new\nversion with their next turn. Other people's keep theirs until their owners assign it again.",
	}
	return clientCommand(cmd, func(c *client.Client, args []string) error {
		dir := args[0]
		if strings.EqualFold(filepath.Base(dir), skill.Manifest) {
			dir = filepath.Dir(dir)
		}
		folder, err := skill.Read(dir)
		if err != nil {
			return fmt.Errorf("cannot take a skill from %s: %w", dir, err)
		}
		saved, err := c.PutSkill(cmd.Context(), folder.Name, folder.SkillFiles)
		if err == nil {
			cmd.PrintErrf("Saved %s as version %s. To give it to an agent: agentteam skill assign %[1]s AGENT\n", folder.Name, printable(saved.Version))
		}
		return err
	})
}

func skillListCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "list [AGENT]", Aliases: []string{"ls"}, Short: "List the workspace's skills, or an agent's", Args: takesAtMostOne}
	return listingCommand(cmd, func(c *client.Client, args []string, asJSON bool) error {
		if len(args) > 0 {
			return listAgentSkills(cmd, c, args[0], asJSON)
		}
		skills, err := c.Skills(cmd.Context())
		switch {
		case err != nil:
			return err
		case asJSON:
			return printJSON(cmd.OutOrStdout(), api.Skills{Skills: skills})
		case len(skills) == 0:
			cmd.PrintErrln(`The workspace has no skill yet. "agentteam skill put DIR" adds one.`)
			return nil
		}
		table := newTable(cmd.OutOrStdout(), "NAME", "AUTHOR", "UPDATED", "SIZE", "DESCRIPTION")
		for _, s := range skills {
			table.row(s.Name, s.Author.Name, localTime(s.Updated), humanize.IBytes(uint64(s.Size)), oneLine(s.Description, 60))
		}
		return table.Flush()
	})
}

func listAgentSkills(cmd *cobra.Command, c *client.Client, agent string, asJSON bool) error {
	skills, err := c.AgentSkills(cmd.Context(), agent)
	switch {
	case err != nil:
		return err
	case asJSON:
		return printJSON(cmd.OutOrStdout(), api.AgentSkills{Skills: skills})
	case len(skills) == 0:
		cmd.PrintErrf("It has none from the server. To give it one: agentteam skill assign NAME %s\n", shellWord(agent))
		return nil
	}
	table := newTable(cmd.OutOrStdout(), "NAME", "STATE", "DESCRIPTION")
	for _, s := range skills {
		state := map[string]string{s.Version: "latest", "": "deleted, and kept"}[s.Latest]
		table.row(s.Name, cmp.Or(state, "has an update"), oneLine(s.Description, 60))
	}
	return table.Flush()
}

// skillReader adds --agent to a command, and returns how to read the version that is meant.
func skillReader(cmd *cobra.Command) func(c *client.Client, name string) (api.SkillFolder, error) {
	agent := cmd.Flags().String("agent", "", "take the version that this `AGENT` has, not the latest")
	return func(c *client.Client, name string) (api.SkillFolder, error) {
		if *agent != "" {
			return c.AgentSkill(cmd.Context(), *agent, name)
		}
		return c.Skill(cmd.Context(), name)
	}
}

func skillShowCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "show NAME", Short: "Print a skill's version, its files and its SKILL.md", Args: takes("NAME")}
	read := skillReader(cmd)
	return listingCommand(cmd, func(c *client.Client, args []string, asJSON bool) error {
		folder, err := read(c, args[0])
		if err != nil {
			return err
		} else if asJSON {
			return printJSON(cmd.OutOrStdout(), folder)
		}
		fmt.Fprintf(cmd.OutOrStdout(), "Version %s\n\n", printable(folder.Version))
		table, manifest := newTable(cmd.OutOrStdout(), "FILE", "SIZE"), ""
		for _, file := range folder.Files {
			if table.row(file.Path, humanize.IBytes(uint64(len(file.Content)))); file.Path == skill.Manifest {
				manifest = string(file.Content)
			}
		}
		if err = table.Flush(); err == nil {
			_, err = fmt.Fprintln(cmd.OutOrStdout(), "\n"+prose(strings.TrimSpace(manifest)))
		}
		return err
	})
}

func skillGetCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "get NAME DIR", Short: "Download a skill into a new folder", Args: takes("NAME", "DIR")}
	read := skillReader(cmd)
	return clientCommand(cmd, func(c *client.Client, args []string) error {
		folder, err := read(c, args[0])
		if err != nil {
			return err
		}
		if err = skill.Write(filepath.Clean(args[1]), folder.Files); errors.Is(err, fs.ErrExist) {
			err = fmt.Errorf("%s exists: name a folder that does not, such as %s", args[1], filepath.Join(args[1], folder.Name))
		}
		return err
	})
}

func skillAssignCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "assign NAME AGENT", Short: "Give one of your agents a skill's latest version", Args: takes("NAME", "AGENT")}
	version := cmd.Flags().String("version", "", "refuse unless the latest is this `VERSION`, the one that you have read")
	return clientCommand(cmd, func(c *client.Client, args []string) error {
		given, err := c.AssignSkill(cmd.Context(), args[1], args[0], strings.TrimSpace(*version))
		if err == nil {
			cmd.PrintErrf("%s has %s from its next turn on.\n", printable(args[1]), printable(given.Name))
		}
		return err
	})
}

func skillUnassignCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "unassign NAME AGENT", Short: "Take a skill from one of your agents", Args: takes("NAME", "AGENT")}
	return clientCommand(cmd, func(c *client.Client, args []string) error {
		_, err := c.UnassignSkill(cmd.Context(), args[1], args[0])
		return err
	})
}

func skillDeleteCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "delete NAME", Aliases: []string{"rm", "remove"}, Short: "Delete a skill; other people's agents keep the version that they have", Args: takes("NAME")}
	return clientCommand(cmd, func(c *client.Client, args []string) error {
		_, err := c.DeleteSkill(cmd.Context(), args[0])
		return err
	})
}
