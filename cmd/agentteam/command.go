package main

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"github.com/agentteam/agentteam/api/client"
)

// commandFamily makes a command that only holds others. It runs, so that a mistyped
// member is an error and not a help page.
func commandFamily(name, short string, members ...*cobra.Command) *cobra.Command {
	cmd := &cobra.Command{Use: name, Short: short, Args: onlySubcommands}
	cmd.RunE = func(cmd *cobra.Command, _ []string) error { return cmd.Help() }
	cmd.AddCommand(inGroup("", members...)...)
	return cmd
}

// clientCommand makes a command that calls the server.
func clientCommand(cmd *cobra.Command, run func(c *client.Client, args []string) error) *cobra.Command {
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		c, err := connect(cmd)
		if err != nil {
			return err
		}
		return run(c, args)
	}
	return cmd
}

// onlySubcommands refuses any argument, as the name of a command that does not exist.
func onlySubcommands(cmd *cobra.Command, args []string) error {
	if len(args) > 0 {
		return fmt.Errorf(`unknown command %q; "%s --help" lists them`, args[0], cmd.CommandPath())
	}
	return nil
}

// takes checks for one argument per name, and shows the usage line otherwise.
func takes(names ...string) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		switch {
		case len(args) < len(names):
			return fmt.Errorf("%s is missing; usage: %s", names[len(args)], cmd.UseLine())
		case len(args) > len(names):
			return fmt.Errorf("too many arguments; usage: %s", cmd.UseLine())
		case slices.Contains(args, ""):
			return fmt.Errorf("%s is empty; usage: %s", names[slices.Index(args, "")], cmd.UseLine())
		}
		return nil
	}
}

// takesAtLeast is takes for a command whose further arguments are free.
func takesAtLeast(names ...string) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		return takes(names...)(cmd, args[:min(len(args), len(names))])
	}
}

// takesAtMostOne is takes for one argument that may be left out.
func takesAtMostOne(cmd *cobra.Command, args []string) error {
	if len(args) == 0 {
		return nil
	}
	return takes("the argument")(cmd, args)
}

func firstArg(args []string) string { return cmp.Or(args[:min(len(args), 1)]...) }
