package main

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"

	"github.com/agentteam/agentteam/api"
	"github.com/agentteam/agentteam/api/client"
	"github.com/agentteam/agentteam/api/endpoint"
)

func searchCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "search MACHINE:FOLDER[/PATH] QUERY", Short: "Find names and lines in a folder", Args: takes("MACHINE:FOLDER", "QUERY"),
		Long:    "Find names and lines in a folder. Letter case matters only if QUERY has a capital.",
		Example: "  agentteam search laptop:app TODO\n  agentteam search laptop:app/src --in names -E '_test\\.go$'",
	}
	var query client.Query
	cmd.Flags().BoolVarP(&query.Regexp, "regexp", "E", false, "read QUERY as a regular expression")
	cmd.Flags().StringVar(&query.In, "in", "both", "where to look: names, contents or both")
	cmd.Flags().BoolVar(&query.Ignored, "ignored", false, "search what git ignores too")
	cmd.Flags().IntVar(&query.Limit, "limit", endpoint.DefaultMatches, "the most matches")
	return listingCommand(cmd, func(c *client.Client, args []string, asJSON bool) error {
		dir, err := parseFolder(args[0])
		if err != nil {
			return err
		}
		switch query.Text = args[1]; {
		case query.Text == "":
			return errors.New("QUERY is empty: give the text to look for")
		case !slices.Contains([]string{"names", "contents", "both"}, query.In):
			return fmt.Errorf("--in is names, contents or both, not %q", query.In)
		}
		found, err := c.Search(cmd.Context(), dir, query)
		if err != nil {
			return err
		} else if asJSON {
			return printJSON(cmd.OutOrStdout(), found)
		}
		out := bufio.NewWriter(cmd.OutOrStdout())
		for _, match := range found.Matches {
			if match.Line == 0 {
				fmt.Fprintln(out, exactPath(match.Href)+either(match.Kind == string(endpoint.KindDirectory), "/", ""))
			} else {
				fmt.Fprintf(out, "%s:%d:%s\n", exactPath(match.Href), match.Line, printableLines(match.Text))
			}
		}
		defer explainSearch(cmd, found)
		return out.Flush()
	})
}

func explainSearch(cmd *cobra.Command, found api.Matches) {
	switch {
	case found.Stopped == endpoint.StoppedAtTime:
		cmd.PrintErrln("Time ran out before everything was searched. Name a directory further down.")
	case found.Stopped != "":
		cmd.PrintErrf("These are the first %d matches. Narrow the query, or raise --limit.\n", len(found.Matches))
	case len(found.Matches) == 0:
		cmd.PrintErrln("Nothing matches.")
	}
	if found.Unreadable > 0 {
		cmd.PrintErrf("Files and directories that could not be read: %d.\n", found.Unreadable)
	}
}

// exactPath shows the path of an href, which alone has its exact bytes.
func exactPath(href string) string {
	path, _ := url.PathUnescape(href)
	return printable(cmp.Or(path, href, "."))
}

func scanCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "scan MACHINE", Short: "Show the size and git state of a machine's folders", Args: takes("MACHINE")}
	return listingCommand(cmd, func(c *client.Client, args []string, asJSON bool) error {
		scan, err := c.Scan(cmd.Context(), strings.TrimSuffix(args[0], ":"))
		if err != nil {
			return err
		} else if asJSON {
			return printJSON(cmd.OutOrStdout(), scan)
		}
		table := newTable(cmd.OutOrStdout(), "NAME", "ACCESS", "AGENTS", "FILES", "SIZE", "GIT")
		for _, f := range scan.Folders {
			access := either(f.Expires.IsZero(), accessName(f.Writable), f.Expires.Format("deleted, kept until 2006-01-02"))
			agents, atLeast := strings.Join(f.Agents, ","), either(f.Counted, "", "≥ ")
			if f.Available {
				table.row(f.Name, access, agents, fmt.Sprint(atLeast, f.Files), atLeast+humanize.IBytes(uint64(f.Bytes)), describeGit(f.Git))
			} else {
				table.row(f.Name, access, agents, "", "", "its directory is missing")
			}
		}
		return table.Flush()
	})
}

func describeGit(git *api.GitState) string {
	switch {
	case git == nil:
		return "-"
	case git.Problem != "":
		return git.Problem
	}
	text := cmp.Or(git.Branch, fmt.Sprintf("detached at %.8s", git.Head))
	if git.Changed > 0 {
		text += fmt.Sprintf(", %d changed", git.Changed)
	}
	if git.NotCompared > 0 {
		text += fmt.Sprintf(", %d not compared", git.NotCompared)
	}
	return text + either(git.Changed+git.NotCompared == 0, ", clean", "")
}
