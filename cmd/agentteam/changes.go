package main

import (
	"bufio"
	"cmp"
	"fmt"
	"io"

	"github.com/dustin/go-humanize/english"
	"github.com/spf13/cobra"
	"golang.org/x/sync/errgroup"

	"github.com/agentteam/agentteam/api"
	"github.com/agentteam/agentteam/api/client"
	"github.com/agentteam/agentteam/api/endpoint"
)

func sidesFlags(cmd *cobra.Command) *endpoint.Sides {
	var sides endpoint.Sides
	cmd.Flags().StringVar(&sides.Ref, "base", "", "compare with this `REF` in place of HEAD")
	cmd.Flags().StringVar(&sides.MergeBase, "merge-base", "", "compare with where HEAD left this `REF`")
	cmd.Flags().StringVar(&sides.Point, "point", "", "compare with this recovery `POINT`, or \"latest\"")
	cmd.Flags().StringVar(&sides.To, "to", "", "take this recovery `POINT` in place of the files as they are")
	return &sides
}

func changesCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "changes [AGENT|TURN|MACHINE:FOLDER[/PATH]]", Short: "List what changed in a folder or in an agent's turn", Args: takesAtMostOne,
		Long:    "Lists what changed in a folder or in an agent's turn.\n\n" + turnHelp,
		Example: "  agentteam changes fixer --all\n  agentteam changes laptop:app\n  agentteam changes laptop:app --merge-base main",
	}
	subject := reviewSubject(cmd)
	return listingCommand(cmd, func(c *client.Client, args []string, asJSON bool) error {
		at, sides, err := subject(c, args)
		if err != nil {
			return err
		}
		var all struct {
			endpoint.Summary
			api.ChangedFiles
		}
		both, ctx := errgroup.WithContext(cmd.Context())
		both.Go(func() (err error) {
			all.Summary, err = c.Summary(ctx, at, sides)
			return err
		})
		both.Go(func() (err error) {
			all.ChangedFiles, err = c.ChangedFiles(ctx, at, sides)
			return err
		})
		if err := both.Wait(); err != nil {
			return err
		} else if asJSON {
			return printJSON(cmd.OutOrStdout(), all)
		}
		out := bufio.NewWriter(cmd.OutOrStdout())
		printSummary(out, all.Summary)
		printChangedFiles(out, all.ChangedFiles)
		return out.Flush()
	})
}

func printSummary(w io.Writer, s endpoint.Summary) {
	if s.Repository {
		fmt.Fprint(w, "On ", printable(cmp.Or(s.Branch, fmt.Sprintf("detached HEAD %.12s", s.Head))), either(s.Head == "", ", with no commit yet", ""))
		if s.Against != "" {
			fmt.Fprintf(w, ", %d ahead of %s and %d behind", s.Ahead, printable(s.Against), s.Behind)
		}
		fmt.Fprintln(w, either(s.Operation == "", ".", "; a "+printable(s.Operation)+" is unfinished."))
	}
	for _, commit := range s.Commits {
		fmt.Fprintf(w, "  %.12s %s\n", printable(commit.ID), printable(commit.Subject))
	}
	kind := map[string]string{"merge_base": "the merge base with ", "point": "the recovery point ", "empty": "the empty folder that it began as"}[s.Base.Kind]
	fmt.Fprintf(w, "Compared with %s%s:\n", kind, printable(s.Base.Name))
}

func printChangedFiles(w io.Writer, changes api.ChangedFiles) {
	added, removed := 0, 0
	for _, f := range changes.Files {
		added, removed = added+f.Added, removed+f.Removed
		counts, name := fmt.Sprintf("+%d -%d", f.Added, f.Removed), exactPath(f.Href)
		if f.Binary || f.Filtered {
			counts = either(f.Binary, "binary", "filtered")
		}
		if f.OldHref != "" {
			name = exactPath(f.OldHref) + " -> " + name
		}
		if f.OldMode != "" && f.Mode != "" && f.OldMode != f.Mode {
			name += printable(" (mode " + f.OldMode + " -> " + f.Mode + ")")
		}
		fmt.Fprintf(w, "  %-10s %12s  %s\n", printable(f.Status), counts, name)
	}
	for _, href := range changes.NotCompared {
		fmt.Fprintf(w, "  %-14s %s  %s\n", "not compared", "filtered", exactPath(href))
	}
	fmt.Fprintf(w, "%s changed, +%d -%d\n", english.Plural(len(changes.Files), "file", ""), added, removed)
}
