package main

import (
	"cmp"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/agentteam/agentteam/daemon/control"
	"github.com/agentteam/agentteam/daemon/profile"
)

func shareCommand() *cobra.Command {
	var server, name string
	var write, broad bool
	cmd := &cobra.Command{
		Use:   "share DIR",
		Short: "Serve a directory through a server",
		Long:  "Serve a directory through a server. A running daemon serves it at once.\nShare it again to change whether it is writable.",
		Args:  takes("DIR"),
		RunE: atHome(func(cmd *cobra.Command, args []string, home string) error {
			shared, err := profile.NewFolder(args[0], name, write, broad)
			if err != nil {
				return err
			}
			if name == "" {
				shared.Name = cmp.Or(profile.SharedAs(home, server, shared.Path), shared.Name)
			}
			applied, err := control.Apply(cmd.Context(), home, profile.Change{Server: server, Share: &shared})
			if err != nil {
				return err
			}
			fmt.Fprintf(cmd.OutOrStdout(), "Shared %s with %s as %s, %s.\n", printable(shared.Path), applied.Server, shared.Name, accessOf(write))
			hintDaemon(cmd, home, applied)
			return nil
		}),
	}
	cmd.Flags().StringVar(&name, "name", "", "the folder's `NAME` (default: the directory's own)")
	cmd.Flags().BoolVar(&write, "write", false, "allow changes as well as reading")
	cmd.Flags().BoolVar(&broad, "broad", false, "allow your home directory, or one that holds it")
	serverFlag(cmd, &server)
	return cmd
}

func accessOf(writable bool) string {
	if writable {
		return "writable"
	}
	return "read-only"
}

func unshareCommand() *cobra.Command {
	var server string
	cmd := &cobra.Command{
		Use:   "unshare NAME|DIR",
		Short: "Stop serving a folder; its files stay as they are",
		Args:  takes("NAME"),
		RunE: atHome(func(cmd *cobra.Command, args []string, home string) (err error) {
			which := args[0]
			if strings.ContainsAny(filepath.ToSlash(which), "/~") || strings.HasPrefix(which, ".") {
				if which, err = profile.Absolute(which); err != nil {
					return err
				}
			}
			applied, err := control.Apply(cmd.Context(), home, profile.Change{Server: server, Unshare: which})
			if err != nil {
				return err
			}
			fmt.Fprintf(cmd.OutOrStdout(), "%s is no longer shared with %s.\n", printable(which), applied.Server)
			return nil
		}),
	}
	serverFlag(cmd, &server)
	return cmd
}
