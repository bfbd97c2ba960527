package main

import (
	"bufio"
	"fmt"
	"net/url"
	"path"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/agentteam/agentteam/api"
	"github.com/agentteam/agentteam/api/client"
	"github.com/agentteam/agentteam/api/endpoint"
)

// parseLocation reads MACHINE[:FOLDER[/PATH]]. It drops "." and doubled slashes as a
// shell would, but leaves ".." for the server to refuse.
func parseLocation(text string) (client.Location, error) {
	machine, rest, _ := strings.Cut(text, ":")
	if machine == "" || strings.Contains(machine, "/") || strings.HasPrefix(rest, "/") {
		return client.Location{}, fmt.Errorf(`%q is not MACHINE:FOLDER/PATH, where FOLDER is a name that "agentteam folders" lists`, text)
	}
	folder, rest, _ := strings.Cut(rest, "/")
	names := slices.DeleteFunc(strings.Split(rest, "/"), func(name string) bool { return name == "" || name == "." })
	return client.Location{Machine: machine, Folder: folder, Path: strings.Join(names, "/")}, nil
}

// listingCommand makes a client command that prints a list, for people or as JSON.
func listingCommand(cmd *cobra.Command, run func(c *client.Client, args []string, asJSON bool) error) *cobra.Command {
	asJSON := cmd.Flags().Bool("json", false, "print JSON")
	cmd.GroupID = groupClient
	return clientCommand(cmd, func(c *client.Client, args []string) error { return run(c, args, *asJSON) })
}

func machinesCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "machines", Short: "List your machines", Args: takes()}
	return listingCommand(cmd, func(c *client.Client, _ []string, asJSON bool) error {
		machines, err := c.Machines(cmd.Context())
		switch {
		case err != nil:
			return err
		case asJSON:
			return printJSON(cmd.OutOrStdout(), api.Machines{Machines: machines})
		case len(machines) == 0:
			cmd.PrintErrln(`You have no machine yet. "agentteam machine invite" adds one.`)
			return nil
		}
		table := newTable(cmd.OutOrStdout(), "NAME", "STATE", "CARRIER", "ROUND TRIP", "VERSION")
		for _, m := range machines {
			if m.Online {
				table.row(m.Name, "online", m.Carrier, fmt.Sprintf("%.1f ms", m.RoundTrip), m.Version)
			} else {
				table.row(m.Name, either(m.Revoked, "revoked", "offline"), "", "", "")
			}
		}
		return table.Flush()
	})
}

func foldersCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "folders MACHINE", Short: "List a machine's folders", Args: takes("MACHINE")}
	return listingCommand(cmd, func(c *client.Client, args []string, asJSON bool) error {
		return printFolders(cmd, c, strings.TrimSuffix(args[0], ":"), asJSON)
	})
}

func printFolders(cmd *cobra.Command, c *client.Client, machine string, asJSON bool) error {
	folders, err := c.Folders(cmd.Context(), machine)
	switch {
	case err != nil:
		return err
	case asJSON:
		return printJSON(cmd.OutOrStdout(), api.Folders{Folders: folders})
	case len(folders) == 0:
		cmd.PrintErrln(`The machine shares no folder. Run "agentteam share DIR" on it.`)
		return nil
	}
	table := newTable(cmd.OutOrStdout(), "NAME", "ACCESS")
	for _, f := range folders {
		table.row(f.Name, accessName(f.Writable)+either(f.Available, "", " (its directory is missing)"))
	}
	return table.Flush()
}

func accessName(writable bool) string { return either(writable, "read-write", "read-only") }

// printLocations lists each MACHINE:FOLDER that can be read now.
func printLocations(cmd *cobra.Command, c *client.Client, asJSON bool) error {
	machines, err := c.Machines(cmd.Context())
	if err != nil {
		return err
	}
	locations := []string{}
	for _, machine := range slices.DeleteFunc(machines, func(m api.Machine) bool { return !m.Online }) {
		folders, err := c.Folders(cmd.Context(), machine.Name)
		if err != nil {
			return err
		}
		for _, folder := range folders {
			locations = append(locations, machine.Name+":"+folder.Name)
		}
	}
	if asJSON {
		return printJSON(cmd.OutOrStdout(), locations)
	}
	if len(locations) == 0 {
		cmd.PrintErrln(`No machine that is online shares a folder. "agentteam machines" lists yours.`)
	}
	for _, location := range locations {
		fmt.Fprintln(cmd.OutOrStdout(), printable(location))
	}
	return nil
}

func lsCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "ls [MACHINE:FOLDER[/PATH]]", Short: "List a directory or a file on a machine", Args: cobra.MaximumNArgs(1),
		Example: "  agentteam ls laptop:app/src\n  agentteam ls laptop:          # its folders\n  agentteam ls                  # the folders of all machines that are online",
	}
	long := cmd.Flags().BoolP("long", "l", false, "show kind, size and time too")
	return listingCommand(cmd, func(c *client.Client, args []string, asJSON bool) error {
		if len(args) == 0 {
			return printLocations(cmd, c, asJSON)
		}
		dir, err := parseLocation(args[0])
		if err != nil {
			return err
		}
		if dir.Folder == "" {
			return printFolders(cmd, c, dir.Machine, asJSON)
		}
		out := bufio.NewWriter(cmd.OutOrStdout())
		all := api.Tree{Entries: []api.Entry{}}
		for entry, err := range c.List(cmd.Context(), dir) {
			switch {
			case err != nil:
				_ = out.Flush()
				return err
			case asJSON:
				all.Entries = append(all.Entries, entry)
			case *long:
				fmt.Fprintf(out, "%-9s %12d  %s  %s\n", printable(entry.Kind), entry.Size, localTime(entry.Modified), entryName(entry))
			default:
				fmt.Fprintln(out, entryName(entry))
			}
		}
		if asJSON {
			return printJSON(cmd.OutOrStdout(), all)
		}
		return out.Flush()
	})
}

// entryName takes the name from the href, which alone has its exact bytes.
func entryName(entry api.Entry) string {
	name, err := url.PathUnescape(path.Base(entry.Href))
	if err != nil {
		name = entry.Name
	}
	return printable(name) + either(entry.Kind == string(endpoint.KindDirectory), "/", "")
}
