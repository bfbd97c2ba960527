package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/agentteam/agentteam/api/client"
)

// parseFolder is parseLocation for a command that needs a folder.
func parseFolder(arg string) (client.Location, error) {
	at, err := parseLocation(arg)
	if err == nil && at.Folder == "" {
		err = fmt.Errorf(`%q names no folder: write MACHINE:FOLDER, with a name that "agentteam folders" lists`, arg)
	}
	return at, err
}

func parseWholeFolder(arg string) (client.Location, error) {
	at, err := parseFolder(arg)
	if err == nil && at.Path != "" {
		err = fmt.Errorf("this is for a whole folder: write %s:%s", at.Machine, at.Folder)
	}
	return at, err
}

// inFolder runs a command whose first argument is a whole folder.
func inFolder(run func(cmd *cobra.Command, c *client.Client, at client.Location, rest []string) error) func(*cobra.Command, []string) error {
	return func(cmd *cobra.Command, args []string) error {
		at, err := parseWholeFolder(args[0])
		if err != nil {
			return err
		}
		c, err := connect(cmd)
		if err != nil {
			return err
		}
		return run(cmd, c, at, args[1:])
	}
}
