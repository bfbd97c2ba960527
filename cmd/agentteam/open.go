package main

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/agentteam/agentteam/api"
	"github.com/agentteam/agentteam/api/client"
)

func sharingCommands() []*cobra.Command {
	return inGroup(groupPeople, openCommand(), closeCommand(), openedCommand())
}

// openable is a folder, or else an agent.
type openable struct {
	client.Location
	agent string
}

func parseOpenable(text string) (openable, error) {
	if !strings.Contains(text, ":") {
		return openable{agent: text}, nil
	}
	at, err := parseLocation(text)
	if err == nil && (at.Folder == "" || at.Path != "") {
		err = fmt.Errorf(`only a whole folder is opened or closed: write MACHINE:FOLDER. For a part, run "agentteam share" on that directory first`)
	}
	return openable{Location: at}, err
}

func grantees(names []string, everyone bool) []string {
	if everyone {
		return append(slices.Clone(names), api.Everyone)
	}
	return names
}

func openCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "open MACHINE:FOLDER|AGENT [MEMBER...]", Short: "Let other members read a folder, or talk to an agent", Args: takesAtLeast("the folder or agent"),
		Long:    "Let other members read a folder, or talk to an agent. Open it again to change what they may do.",
		Example: "  agentteam open laptop:app --everyone\n  agentteam open laptop:app MEMBER --write\n  agentteam open fixer MEMBER --approve",
	}
	everyone := cmd.Flags().Bool("everyone", false, "all of the workspace's members, also future ones")
	write := cmd.Flags().Bool("write", false, "let them change the folder too")
	approve := cmd.Flags().Bool("approve", false, "let them answer the agent's permission requests too")
	return clientCommand(cmd, func(c *client.Client, args []string) error {
		what, err := parseOpenable(args[0])
		members := grantees(args[1:], *everyone)
		switch {
		case err != nil:
			return err
		case len(members) == 0 || slices.Contains(members, ""):
			return errors.New("name the members, or add --everyone")
		case *write && what.agent != "":
			return errors.New("--write is for a folder, which is written as MACHINE:FOLDER")
		case *approve && (what.agent == "" || *everyone):
			return errors.New("--approve is for an agent, and for members whom you name")
		}
		for _, member := range members {
			var grant api.Grant
			if what.agent == "" {
				grant, err = c.OpenFolder(cmd.Context(), what.Machine, what.Folder, member, api.Access(either(*write, "write", "read")))
			} else {
				grant, err = c.OpenAgent(cmd.Context(), what.agent, member, api.Access(either(*approve, "approve", "talk")))
			}
			if err != nil {
				return err
			}
			fmt.Fprintln(cmd.OutOrStdout(), describeGrant(grant))
		}
		return cautionOpened(cmd, c, what, *write)
	})
}

func cautionOpened(cmd *cobra.Command, c *client.Client, what openable, write bool) error {
	if what.agent == "" {
		cmd.PrintErrln("Hidden from them: .git, what git ignores, and names for secrets such as .env and *.pem." +
			either(write, "\nWhat they write, you or your agents may later run.", ""))
		return nil
	}
	agent, err := c.Agent(cmd.Context(), what.agent)
	if err != nil {
		return err
	}
	unasked := "read what it reads without asking, secrets in its folder included"
	switch agent.Mode {
	case api.ModeAllowAll:
		unasked = "run any command on your machine, as you: it asks for no permission"
	case api.ModeAcceptEdits:
		unasked = "read and edit any file in its folder, secrets included"
	}
	cmd.PrintErrf("Through %s they can %s.\n", printable(agent.Name), unasked)
	return nil
}

func closeCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "close MACHINE:FOLDER|AGENT [MEMBER...]", Short: "Take back what \"open\" gave, at once", Args: takesAtLeast("the folder or agent"),
		Long: "Take back what \"open\" gave, at once: from the members named, or without any, from all.",
	}
	everyone := cmd.Flags().Bool("everyone", false, "end the grant to the whole workspace, and keep those to named members")
	return clientCommand(cmd, func(c *client.Client, args []string) error {
		what, err := parseOpenable(args[0])
		if err != nil {
			return err
		}
		members := grantees(args[1:], *everyone)
		if len(members) == 0 {
			members = []string{""}
		}
		if err := checkOpened(cmd, c, what, args[0]); err != nil {
			return err
		}
		var left []api.Grant
		for _, member := range members {
			if what.agent == "" {
				left, err = c.CloseFolder(cmd.Context(), what.Machine, what.Folder, member)
			} else {
				left, err = c.CloseAgent(cmd.Context(), what.agent, member)
			}
			if err != nil {
				return err
			}
		}
		if len(left) == 0 {
			fmt.Fprintf(cmd.OutOrStdout(), "%s is yours alone.\n", printable(args[0]))
		}
		for _, grant := range left {
			fmt.Fprintln(cmd.OutOrStdout(), "Still open:", describeGrant(grant))
		}
		return nil
	})
}

// checkOpened keeps a mistyped folder from passing for a closed one. The server cannot
// tell, since closing must work while the machine is away.
func checkOpened(cmd *cobra.Command, c *client.Client, what openable, typed string) error {
	if what.agent != "" {
		return nil
	}
	grants, err := c.Grants(cmd.Context())
	if err == nil && !slices.ContainsFunc(grants, func(g api.Grant) bool {
		return strings.EqualFold(g.Folder, what.Folder) && (g.Machine.ID == what.Machine || strings.EqualFold(g.Machine.Name, what.Machine))
	}) {
		err = fmt.Errorf(`you have opened no folder %q; "agentteam opened" lists what you have`, typed)
	}
	return err
}

func openedCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "opened", Short: "List what you have opened to others", Args: takes()}
	return listingCommand(cmd, func(c *client.Client, _ []string, asJSON bool) error {
		grants, err := c.Grants(cmd.Context())
		switch {
		case err != nil:
			return err
		case asJSON:
			return printJSON(cmd.OutOrStdout(), api.Grants{Grants: grants})
		case len(grants) == 0:
			cmd.PrintErrln(`Your folders and agents are yours alone. "agentteam open" lets others in.`)
			return nil
		}
		table := newTable(cmd.OutOrStdout(), "FOLDER OR AGENT", "TO", "ACCESS")
		for _, grant := range grants {
			table.row(subjectOfGrant(grant), granteeOf(grant), string(grant.Access))
		}
		return table.Flush()
	})
}

func subjectOfGrant(grant api.Grant) string {
	if grant.Agent != nil {
		return grant.Agent.Name
	}
	return grant.Machine.Name + ":" + grant.Folder
}

func granteeOf(grant api.Grant) string {
	if grant.Member == nil {
		return "all members"
	}
	return grant.Member.Name
}

func describeGrant(grant api.Grant) string {
	may := map[api.Access]string{api.AccessRead: "read", api.AccessWrite: "read and write", api.AccessTalk: "talk to", api.AccessApprove: "talk to and approve for"}
	return printable(fmt.Sprintf("%s may %s %s.", granteeOf(grant), may[grant.Access], subjectOfGrant(grant)))
}
