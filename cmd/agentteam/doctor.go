package main

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"github.com/agentteam/agentteam/daemon/doctor"
	"github.com/agentteam/agentteam/daemon/enrol"
	"github.com/agentteam/agentteam/daemon/profile"
)

func doctorCommand() *cobra.Command {
	var server string
	var asJSON bool
	cmd := &cobra.Command{
		Use:   "doctor [JOIN]",
		Short: "Find out why a server cannot be reached, or is slow",
		Long: "Check DNS, the proxy, trust, UDP, each carrier, the MTU and the clock, for each server that\n" +
			"this machine has joined. Given a join string, check that server without using the invite up.",
		Args: cobra.MaximumNArgs(1),
		RunE: atHome(func(cmd *cobra.Command, args []string, home string) error {
			servers, err := serversToExamine(home, server, args)
			if err != nil {
				return err
			}
			reports, err := doctor.ExamineServers(cmd.Context(), home, servers)
			if err = errors.Join(err, cmd.Context().Err()); err != nil {
				return err
			}
			if asJSON {
				err = printJSON(cmd.OutOrStdout(), map[string]any{"servers": reports})
			} else {
				err = printReports(cmd.OutOrStdout(), reports)
			}
			if err == nil && slices.ContainsFunc(reports, func(r doctor.Report) bool { return !r.Healthy() }) {
				return errors.New("a check failed; the report says what to do")
			}
			return err
		}),
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "print JSON")
	serverFlag(cmd, &server)
	return cmd
}

func serversToExamine(home, name string, args []string) ([]profile.Server, error) {
	if len(args) == 1 {
		server, _, err := enrol.Invited(args[0], "")
		return []profile.Server{server}, err
	}
	saved, err := profile.Load(home)
	if err != nil {
		return nil, err
	}
	if name == "" && len(saved.Servers) > 0 {
		return saved.Servers, nil
	}
	server, err := saved.Server(name)
	if err != nil {
		return nil, err
	}
	return []profile.Server{*server}, nil
}

func printReports(out io.Writer, reports []doctor.Report) error {
	w := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	for i, report := range reports {
		if i > 0 {
			fmt.Fprintln(w)
		}
		if report.Server == "" {
			fmt.Fprintln(w, printable(report.URL))
		} else {
			fmt.Fprintf(w, "%s (%s)\n", report.Server, printable(report.URL))
		}
		for _, check := range report.Checks {
			fmt.Fprintf(w, "  %s\t%s\t%s\n", check.Name, check.Result, printable(check.Detail))
			for sentence := range strings.SplitAfterSeq(check.Fix, ". ") {
				if sentence != "" {
					fmt.Fprintf(w, "\t\t> %s\n", printable(strings.TrimSpace(sentence)))
				}
			}
		}
	}
	return w.Flush()
}
