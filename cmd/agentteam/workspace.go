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

func isWorkspace(ref string) func(api.Workspace) bool {
	return func(w api.Workspace) bool { return w.ID == ref || strings.EqualFold(w.Name, ref) }
}

func useWorkspace(cmd *cobra.Command, workspace api.Workspace) error {
	return changeLogin(cmd.Context(), func(login *savedLogin) error { login.Workspace = workspace.Name; return nil })
}

func workspaceCommands() *cobra.Command {
	var current string
	list := tableCommand(&cobra.Command{Use: "list", Short: "List your workspaces"},
		func(cmd *cobra.Command, c *client.Client) (api.Me, error) {
			current = c.Workspace
			return c.Me(cmd.Context())
		},
		func(me api.Me, table textTable) {
			for _, w := range me.Workspaces {
				table.row(w.Name, string(w.Role), either(isWorkspace(current)(w), "yes", ""))
			}
		}, "NAME", "ROLE", "IN USE")
	use := &cobra.Command{Use: "use NAME", Short: "Choose the workspace of the saved login", Args: takes("NAME"), RunE: chooseWorkspace}
	create := changeCommand(&cobra.Command{Use: "create NAME", Short: "Make a workspace, as the server's administrator", Args: takes("NAME")},
		func(cmd *cobra.Command, c *client.Client, args []string) (string, error) {
			w, err := c.CreateWorkspace(cmd.Context(), args[0])
			return fmt.Sprintf(`You own the new workspace %s. Work in it with --workspace %[1]s, or "agentteam workspace use %[1]s".`, w.Name), err
		})
	handover := changeCommand(&cobra.Command{Use: "handover MEMBER", Short: "Make a member the owner in your place", Args: takes("MEMBER")},
		func(cmd *cobra.Command, c *client.Client, args []string) (string, error) {
			to, err := c.HandOver(cmd.Context(), args[0])
			return fmt.Sprintf("%s now owns %s, and you are a member.", to.Name, c.Workspace), err
		})
	leave := changeCommand(&cobra.Command{Use: "leave NAME", Short: "Leave a workspace, with your machines and agents in it", Args: takes("NAME")},
		func(cmd *cobra.Command, c *client.Client, args []string) (string, error) {
			me, err := c.Me(cmd.Context())
			if c.Workspace = args[0]; err == nil {
				err = c.RemovePerson(cmd.Context(), me.User.ID)
			}
			return "You have left " + args[0] + ". Coming back takes a new invitation.", err
		})
	return commandFamily("workspace", "Choose, make, hand over and leave workspaces", list, use, create, handover, leave)
}

func chooseWorkspace(cmd *cobra.Command, args []string) error {
	login, err := readLogin()
	if err != nil {
		return err
	} else if login.Refresh == "" {
		return errors.New(`no login is saved: run "agentteam login" or, with a token or "up", set AGENTTEAM_WORKSPACE`)
	}
	c, err := login.client()
	if err != nil {
		return err
	}
	me, err := c.Me(cmd.Context())
	if err != nil {
		return err
	}
	i := slices.IndexFunc(me.Workspaces, isWorkspace(args[0]))
	if i < 0 {
		return fmt.Errorf(`you are in no workspace %q: "agentteam workspace list" shows yours`, args[0])
	}
	if err := useWorkspace(cmd, me.Workspaces[i]); err != nil {
		return err
	}
	fmt.Fprintf(cmd.OutOrStdout(), "Commands now work in %s.\n", printable(me.Workspaces[i].Name))
	return nil
}

func peopleCommands() *cobra.Command {
	list := tableCommand(&cobra.Command{Use: "list", Short: "List the workspace's members"},
		func(cmd *cobra.Command, c *client.Client) (list api.People, err error) {
			list.Members, err = c.People(cmd.Context())
			return list, err
		},
		func(list api.People, table textTable) {
			for _, person := range list.Members {
				table.row(person.Name, string(person.Role))
			}
		}, "NAME", "ROLE")
	invitations := tableCommand(&cobra.Command{Use: "invitations", Short: "List the invitations that can still be used"},
		func(cmd *cobra.Command, c *client.Client) (list api.Invitations, err error) {
			list.Invitations, err = c.Invitations(cmd.Context())
			return list, err
		},
		func(list api.Invitations, table textTable) {
			for _, i := range list.Invitations {
				table.row(i.ID, string(i.Role), i.By, localTime(i.Expires), i.Note)
			}
		}, "ID", "ROLE", "BY", "UNTIL", "NOTE")
	uninvite := changeCommand(&cobra.Command{Use: "uninvite INVITATION", Short: "End an invitation, by its ID", Args: takes("INVITATION")},
		func(cmd *cobra.Command, c *client.Client, args []string) (string, error) {
			return "The invitation has ended.", c.RevokeInvitation(cmd.Context(), args[0])
		})
	role := changeCommand(&cobra.Command{Use: "role MEMBER owner|member", Short: "Make a member an owner, or an owner a member", Args: takes("MEMBER", "the role")},
		func(cmd *cobra.Command, c *client.Client, args []string) (string, error) {
			role := api.Role(strings.ToLower(args[1]))
			if role != api.RoleOwner && role != api.RoleMember {
				return "", fmt.Errorf("a role is owner or member, not %q", args[1])
			}
			person, err := c.SetRole(cmd.Context(), args[0], role)
			return fmt.Sprintf("%s is now %s of %s.", person.Name, either(role == api.RoleOwner, "an owner", "a member"), c.Workspace), err
		})
	remove := changeCommand(&cobra.Command{Use: "remove MEMBER", Short: "Remove a member, with their logins, tokens, machines and agents", Args: takes("MEMBER")},
		func(cmd *cobra.Command, c *client.Client, args []string) (string, error) {
			return fmt.Sprintf("%s is out of %s, with their machines and agents. What they wrote stays.", args[0], c.Workspace), c.RemovePerson(cmd.Context(), args[0])
		})
	return commandFamily("member", "Invite and remove the workspace's people", list, invitePersonCommand(), invitations, uninvite, role, remove)
}

func invitePersonCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "invite [NOTE]", Short: "Print a link with which one person joins the workspace"}
	owner := cmd.Flags().Bool("owner", false, "make them an owner")
	expires := expiresFlag(cmd, longestInvite, "the `TIME` for which it is good (default 168h, at most 720h)")
	return clientCommand(cmd, func(c *client.Client, args []string) error {
		request := api.NewInvitation{Note: strings.Join(args, " "), ExpiresIn: *expires}
		if *owner {
			request.Role = api.RoleOwner
		}
		invitation, err := c.InvitePerson(cmd.Context(), request)
		if err == nil {
			printLink(cmd, invitation.URL, invitation.Expires, "Send this link to one person, who joins "+printable(c.Workspace)+" with it")
		}
		return err
	})
}

func machineCommands() *cobra.Command {
	invite := &cobra.Command{Use: "invite", Short: "Print a join string that enrols one machine as yours", Args: takes()}
	expires := expiresFlag(invite, longestInvite, "the `TIME` for which it is good (default 24h, at most 720h)")
	clientCommand(invite, func(c *client.Client, _ []string) error {
		made, err := c.InviteMachine(invite.Context(), api.NewMachineInvite{ExpiresIn: *expires})
		if err == nil {
			printJoin(invite, made.Join, c.Workspace, made.Expires)
		}
		return err
	})
	uninvite := changeCommand(&cobra.Command{Use: "uninvite", Short: "End all your join strings that have not been used", Args: takes()},
		func(cmd *cobra.Command, c *client.Client, _ []string) (string, error) {
			return `Your unused join strings have ended. "agentteam machines" shows which machines have joined.`, c.RevokeMachineInvites(cmd.Context())
		})
	rename := changeCommand(&cobra.Command{Use: "rename MACHINE NAME", Short: "Rename one of your machines", Args: takes("MACHINE", "NAME")},
		func(cmd *cobra.Command, c *client.Client, args []string) (string, error) {
			machine, err := c.RenameMachine(cmd.Context(), args[0], args[1])
			return fmt.Sprintf("%s is now named %s.", args[0], machine.Name), err
		})
	revoke := changeCommand(&cobra.Command{Use: "revoke MACHINE", Short: "End the key of a machine that was lost or reinstalled", Args: takes("MACHINE")},
		func(cmd *cobra.Command, c *client.Client, args []string) (string, error) {
			return keyEnded(args[0]), c.RevokeMachine(cmd.Context(), args[0])
		})
	list := machinesCommand()
	list.Use = "list"
	return commandFamily("machine", "Add, rename and revoke your machines", list, invite, uninvite, rename, revoke)
}
