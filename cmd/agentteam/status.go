package main

import (
	"errors"
	"fmt"
	"io"
	"text/tabwriter"
	"time"

	"github.com/spf13/cobra"

	"github.com/agentteam/agentteam/daemon/channel"
	"github.com/agentteam/agentteam/daemon/control"
	"github.com/agentteam/agentteam/daemon/profile"
)

func statusCommand() *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{
		Use:   "status",
		Short: "Show the daemon, its links and the shared folders",
		Args:  takes(),
		RunE: atHome(func(cmd *cobra.Command, _ []string, home string) error {
			status, err := control.Ask(cmd.Context(), home)
			if err != nil && !errors.Is(err, control.ErrNotRunning) {
				return err
			}
			saved, damaged := profile.Load(home)
			if _, upRuns := runningUp(); upRuns && !status.Running && damaged == nil && len(saved.Servers) == 0 {
				cmd.PrintErrln(`"agentteam up" is running, with a daemon of its own.`)
				if status, err = control.Ask(cmd.Context(), upDirIn(home).path("daemon")); err != nil {
					return err
				}
			} else if upRuns {
				cmd.PrintErrln(`"agentteam up" is running, with a daemon of its own that is not shown here.`)
			}
			if !status.Running {
				status.Servers = []channel.Status{}
			}
			if !status.Running && damaged == nil {
				for _, server := range saved.Servers {
					status.Servers = append(status.Servers, channel.Describe(server))
				}
			}
			// The account stands even if the file is spoilt. The daemon may not have seen that yet.
			if damaged != nil {
				status.ProfileProblem = damaged.Error()
			} else if status.ProfileProblem != "" {
				damaged = errors.New(status.ProfileProblem)
			}
			if damaged != nil && status.Running {
				damaged = fmt.Errorf("the daemon keeps the last good profile: %w", damaged)
			}
			if asJSON {
				return errors.Join(printJSON(cmd.OutOrStdout(), status), damaged)
			}
			return errors.Join(printStatus(cmd.OutOrStdout(), home, status), damaged)
		}),
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "print JSON")
	return cmd
}

func printStatus(out io.Writer, home string, status control.Status) error {
	w := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	if status.Running {
		fmt.Fprintf(w, "The daemon is running: process %d, version %s, %s.\n", status.Process.PID, status.Version, describeOwner(status))
	} else {
		fmt.Fprintln(w, noDaemon(home))
	}
	if len(status.Servers) == 0 && status.ProfileProblem == "" {
		fmt.Fprintln(w, `This machine has joined no server. "agentteam join --help" says how.`)
	}
	for _, server := range status.Servers {
		fmt.Fprintf(w, "\n%s (%s), as machine %s\n", server.Name, printable(server.URL), printable(server.Machine))
		if status.Running {
			printLinks(w, server)
		}
		for _, f := range server.Folders {
			missing := ""
			if !f.Available {
				missing = " (not served: the directory is missing, unreadable or private)"
			}
			fmt.Fprintf(w, "  folder\t%s: %s, %s%s\n", f.Name, printable(f.Path), accessOf(f.Writable), missing)
		}
		if len(server.Folders) == 0 {
			fmt.Fprintln(w, "  folders\tnone: add one with \"agentteam share DIR\"")
		}
	}
	return w.Flush()
}

func describeOwner(status control.Status) string {
	switch {
	case status.Orphaned:
		return "left running by the desktop application"
	case status.Owner.Kind == control.OwnerElectron:
		return "started by the desktop application"
	}
	return either(status.Owner.Kind == control.OwnerService, "as a service", "started from a command line")
}

func printLinks(w io.Writer, server channel.Status) {
	age := func(since time.Time) time.Duration { return time.Since(since).Round(time.Second) }
	switch {
	case server.Quarantined:
		fmt.Fprintf(w, "  quarantined\t%s\n", printable(server.Problem))
	case server.Connected:
		fmt.Fprintf(w, "  connected\tfor %s, round trip %.1f ms\n", age(server.Since), server.RoundTrip)
		fmt.Fprintf(w, "  carrier\t%s: %s\n", server.Carrier, printable(server.Why))
	case server.Problem != "":
		fmt.Fprintf(w, "  offline\t%s\n\t\"agentteam doctor\" looks closer\n", printable(server.Problem))
	default:
		fmt.Fprintln(w, "  offline\tconnecting")
	}
	for _, link := range server.Links {
		state := "idle"
		if link.Busy {
			state = "busy"
		}
		fmt.Fprintf(w, "  link\t%s over %s, %s, open for %s\n", link.Purpose, link.Carrier, state, age(link.Since))
	}
	if server.Connected && len(server.Links) == 0 {
		fmt.Fprintln(w, "  links\tonly the Session Link is open")
	}
}
