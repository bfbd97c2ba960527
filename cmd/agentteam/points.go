package main

import (
	"errors"
	"fmt"
	"io"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/dustin/go-humanize/english"
	"github.com/spf13/cobra"

	"github.com/agentteam/agentteam/api"
	"github.com/agentteam/agentteam/api/client"
	"github.com/agentteam/agentteam/api/endpoint"
)

func pointsCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "points MACHINE:FOLDER", Short: "List a folder's recovery points, or save one", Args: takes("MACHINE:FOLDER")}
	cmd.AddCommand(savePointCommand())
	return listingCommand(cmd, func(c *client.Client, args []string, asJSON bool) error {
		at, err := parseWholeFolder(args[0])
		if err != nil {
			return err
		}
		list, err := c.Points(cmd.Context(), at)
		switch {
		case err != nil:
			return err
		case asJSON:
			return printJSON(cmd.OutOrStdout(), list)
		case len(list.Points) == 0:
			cmd.PrintErrf("The folder has no recovery point. Make one with: agentteam points save %s\n", shellWord(args[0]))
			return nil
		}
		table := newTable(cmd.OutOrStdout(), "POINT", "SAVED", "FILES", "HEAD", "LABEL")
		for _, p := range list.Points {
			created, _ := time.Parse(time.RFC3339, p.Created)
			head := strings.TrimSpace(fmt.Sprintf("%s %.7s", p.Branch, p.Head))
			table.row(p.ID, created.Local().Format(time.DateTime), fmt.Sprint(p.Files), head, p.Label)
		}
		return table.Flush()
	})
}

func savePointCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "save MACHINE:FOLDER", Short: "Save a recovery point, and print its ID", Args: takes("MACHINE:FOLDER")}
	label := cmd.Flags().StringP("label", "m", "", "a few words to know it by")
	cmd.RunE = inFolder(func(cmd *cobra.Command, c *client.Client, at client.Location, _ []string) error {
		point, err := c.SavePoint(cmd.Context(), at, *label)
		if err != nil {
			return err
		}
		fmt.Fprintln(cmd.OutOrStdout(), printable(point.ID))
		if point.Skipped > 0 {
			cmd.PrintErrf("Left out, as unreadable or too large: %s.\n", english.Plural(point.Skipped, "path", ""))
		}
		cmd.PrintErrf("Saved %s. To go back to them: agentteam restore %s %s\n", english.Plural(point.Files, "file", ""), shellWord(at.Machine+":"+at.Folder), shellWord(point.ID))
		return nil
	})
	return cmd
}

func restoreCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "restore MACHINE:FOLDER[/PATH] POINT [PATH...]", Short: "Put files back as a recovery point has them",
		Example: "  agentteam restore laptop:app latest --preview\n  agentteam restore laptop:app 4f2a go.mod src\n  agentteam restore laptop:app 4f2a --until 9c1e",
		Args:    takesAtLeast("MACHINE:FOLDER", "POINT"),
	}
	request := restoreFlags(cmd)
	cmd.Flags().StringVar(&request.Until, "until", "", "put back only what changed up to this later `POINT`")
	return listingCommand(cmd, func(c *client.Client, args []string, asJSON bool) error {
		at, err := parseFolder(args[0])
		if err != nil {
			return err
		}
		if slices.Contains(args[1:], "") || cmd.Flags().Changed("until") && request.Until == "" {
			return errors.New("a point or a path is empty: leave it out if you mean the whole folder")
		}
		for _, name := range args[2:] {
			request.Hrefs = append(request.Hrefs, api.Href(path.Join(at.Path, name)))
		}
		if request.Hrefs == nil && at.Path != "" {
			request.Hrefs = []string{api.Href(at.Path)}
		}
		return restore(cmd, c, at, args[1], *request, asJSON)
	})
}

func restoreFlags(cmd *cobra.Command) *api.RestoreRequest {
	var request api.RestoreRequest
	cmd.Flags().BoolVarP(&request.Preview, "preview", "n", false, "say what would happen, and change nothing")
	cmd.Flags().BoolVar(&request.Force, "force", false, "put conflicts back too")
	cmd.Flags().BoolVarP(&request.AcceptMovedHead, "yes", "y", false, "go on although HEAD has moved")
	return &request
}

func restore(cmd *cobra.Command, c *client.Client, at client.Location, point string, request api.RestoreRequest, asJSON bool) error {
	done, err := c.RestorePoint(cmd.Context(), at, point, request)
	if problem, ok := errors.AsType[*api.Problem](err); ok && problem.Code == string(endpoint.CodeHeadMoved) && confirmMovedHead(cmd) {
		request.AcceptMovedHead = true
		done, err = c.RestorePoint(cmd.Context(), at, point, request)
	}
	if err != nil {
		return err
	} else if asJSON {
		return printJSON(cmd.OutOrStdout(), done)
	}
	printRestored(cmd.OutOrStdout(), done, request.Preview)
	if done.Before != "" {
		cmd.PrintErrf("To undo it: agentteam restore %s %s%s\n", shellWord(at.Machine+":"+at.Folder), shellWord(done.Before), either(done.After == "", "", " --until "+shellWord(done.After)))
	}
	return nil
}

func confirmMovedHead(cmd *cobra.Command) bool {
	keyboard := findKeyboard()
	if keyboard == nil {
		return false
	}
	typed, _ := keyboard.read(cmd.Context(), cmd.ErrOrStderr(), "HEAD has moved since that point, so files that were committed or pulled would go back too. Restore? [y/N] ")
	return strings.EqualFold(typed, "y") || strings.EqualFold(typed, "yes")
}

func printRestored(w io.Writer, done api.Restored, preview bool) {
	for _, step := range done.Steps {
		fmt.Fprintf(w, "%-9s  %s\n", printable(step.Action), exactPath(step.Href))
	}
	if more := done.Changed + done.Kept - len(done.Steps); more > 0 {
		fmt.Fprintf(w, "and %d more\n", more)
	}
	fmt.Fprintf(w, "%s %s from %s.\n", either(preview, "Would restore", "Restored"), english.Plural(done.Changed, "path", ""), printable(done.Point))
	if done.Kept > 0 {
		fmt.Fprintf(w, "Kept %s: a conflict changed later (--force puts it back), and no point holds what is protected.\n", english.Plural(done.Kept, "path", ""))
	}
	if preview && done.HeadMoved {
		fmt.Fprintln(w, "HEAD has moved since that point, so the restore will ask first.")
	}
}
