package main

import (
	"strings"

	"github.com/spf13/cobra"
)

// Headings of the help page.
const (
	groupServer  = "server"
	groupDesktop = "desktop"
	groupClient  = "client"
	groupAgents  = "agents"
	groupPeople  = "people"
)

func layOutHelp(root *cobra.Command) {
	root.AddGroup(
		&cobra.Group{ID: groupServer, Title: "Run a server:"},
		&cobra.Group{ID: groupDesktop, Title: "On a desktop:"},
		&cobra.Group{ID: groupClient, Title: "Folders, from anywhere:"},
		&cobra.Group{ID: groupAgents, Title: "Agents, from anywhere:"},
		&cobra.Group{ID: groupPeople, Title: "People and permissions:"},
	)
	// pflag writes this after every switch, which then seems to need a value.
	const values = "[=true|false]"
	usage := root.UsageFunc()
	root.SetUsageFunc(func(cmd *cobra.Command) error {
		var text strings.Builder
		out := cmd.OutOrStderr()
		cmd.SetOut(&text)
		defer cmd.SetOut(out)
		if err := usage(cmd); err != nil {
			return err
		}
		_, err := strings.NewReplacer(values, strings.Repeat(" ", len(values))).WriteString(out, text.String())
		return err
	})
}

func inGroup(id string, commands ...*cobra.Command) []*cobra.Command {
	for _, cmd := range commands {
		cmd.GroupID = id
	}
	return commands
}
