package main

import (
	"cmp"
	"strings"

	"github.com/spf13/cobra"

	"github.com/agentteam/agentteam/api"
	"github.com/agentteam/agentteam/api/client"
)

func runtimesCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "runtimes [MACHINE]", Short: "Show which agent programs a machine has, and what each needs", Args: takesAtMostOne}
	return listingCommand(cmd, func(c *client.Client, args []string, asJSON bool) (err error) {
		machine := strings.TrimSuffix(firstArg(args), ":")
		if machine == "" {
			if machine, err = onlyMachine(cmd.Context(), c, "as an argument"); err != nil {
				return err
			}
		}
		runtimes, err := c.Runtimes(cmd.Context(), machine)
		if err != nil {
			return err
		} else if asJSON {
			return printJSON(cmd.OutOrStdout(), api.Runtimes{Runtimes: runtimes})
		}
		table := newTable(cmd.OutOrStdout(), "NAME", "VERSION", "STATE", "PATH")
		states := map[string]string{"": "ready", api.CodeRuntimeMissing: "missing", api.CodeRuntimeTooOld: "too old", api.CodeLoginRequired: "logged out"}
		advice := ""
		for _, runtime := range runtimes {
			table.row(runtime.Name, runtime.Version, cmp.Or(states[runtime.Code], "broken"), runtime.Path)
			advice += either(runtime.Detail == "", "", "\n"+prose(runtime.Detail))
		}
		if advice != "" {
			defer cmd.PrintErrln(advice)
		}
		return table.Flush()
	})
}
