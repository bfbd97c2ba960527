package main

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"

	"github.com/agentteam/agentteam/api"
	"github.com/agentteam/agentteam/api/client"
	"github.com/agentteam/agentteam/internal/notes"
	"github.com/agentteam/agentteam/internal/notes/search"
	"github.com/agentteam/agentteam/session/remote"
)

func notePutCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "put NAME PATH FILE", Short: "Add or replace a note; a FILE of - is standard input", Args: takes("NAME", "PATH", "FILE"),
		Example: "  agentteam memory put team deploy/staging.md ./staging.md",
	}
	return clientCommand(cmd, func(c *client.Client, args []string) error {
		path, source := strings.TrimPrefix(args[1], "./"), cmd.InOrStdin()
		if err := notes.CheckPath(path); err != nil {
			return plainRefusal(err)
		}
		if args[2] != "-" {
			file, err := os.Open(args[2])
			if err != nil {
				return err
			}
			defer file.Close()
			source = file
		}
		content, err := io.ReadAll(io.LimitReader(source, api.MaxNote+1))
		if err != nil {
			return err
		} else if err := notes.CheckSize(args[2], int64(len(content))); err != nil {
			return plainRefusal(err)
		}
		if _, err = c.PutNote(cmd.Context(), args[0], path, content); err != nil {
			return err
		}
		_, isText := notes.Text(content)
		cmd.PrintErrln(printable("Saved " + path + either(isText, ".", ". It is not text, so a search finds only its name.")))
		return nil
	})
}

// plainRefusal drops the code from what the server would have said too.
func plainRefusal(err error) error { return errors.New(remote.Public(err).Message) }

func noteListCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "ls [NAME]", Short: "List a Memory's notes", Args: takesAtMostOne}
	return listingCommand(cmd, func(c *client.Client, args []string, asJSON bool) error {
		if len(args) == 0 {
			return listMemories(cmd, c, asJSON)
		}
		all := []api.Note{}
		for page := (api.Notes{}); len(all) == 0 || page.Next != ""; {
			var err error
			if page, err = c.Notes(cmd.Context(), args[0], page.Next); err != nil {
				return err
			} else if len(page.Notes) == 0 {
				break
			}
			all = append(all, page.Notes...)
		}
		switch {
		case asJSON:
			return printJSON(cmd.OutOrStdout(), api.Notes{Notes: all})
		case len(all) == 0:
			cmd.PrintErrf("It has no notes yet. To add one: agentteam memory put %s PATH FILE\n", shellWord(args[0]))
			return nil
		}
		table := newTable(cmd.OutOrStdout(), "SIZE", "PATH")
		for _, note := range all {
			table.row(humanize.IBytes(uint64(note.Size)), note.Path)
		}
		return table.Flush()
	})
}

func noteCatCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "cat NAME PATH", Aliases: []string{"get"}, Short: "Print a note", Args: takes("NAME", "PATH")}
	return clientCommand(cmd, func(c *client.Client, args []string) error {
		note, err := c.OpenNote(cmd.Context(), args[0], strings.TrimPrefix(args[1], "./"))
		if err != nil {
			return err
		}
		defer note.Close()
		content, err := io.ReadAll(io.LimitReader(note, api.MaxNote))
		if err != nil {
			return err
		}
		if isTerminal(os.Stdout) {
			text, isText := notes.Text(content)
			if !isText {
				return errors.New("the note is not text: redirect it to a file")
			}
			content = []byte(printableLines(strings.ReplaceAll(text, "\r\n", "\n")))
		}
		_, err = cmd.OutOrStdout().Write(content)
		return err
	})
}

func noteRemoveCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "rm NAME PATH...", Short: "Delete notes; they stay in the Memory's git history", Args: takesAtLeast("NAME", "PATH")}
	return clientCommand(cmd, func(c *client.Client, args []string) error {
		for _, path := range args[1:] {
			if _, err := c.DeleteNote(cmd.Context(), args[0], strings.TrimPrefix(path, "./")); err != nil {
				return err
			}
		}
		return nil
	})
}

func memorySearchCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "search NAME QUERY...", Short: "Find passages in a Memory, as its agents do", Args: takesAtLeast("NAME", "QUERY"),
		Long:    "Find the passages that have all the words, best first. Nothing in QUERY is an operator.",
		Example: "  agentteam memory search team staging rollback\n  agentteam memory search team -- --max-retries",
	}
	limit := cmd.Flags().Int("limit", search.DefaultHits, "the most passages")
	return listingCommand(cmd, func(c *client.Client, args []string, asJSON bool) error {
		found, err := c.SearchMemory(cmd.Context(), args[0], strings.Join(args[1:], " "), *limit)
		switch {
		case err != nil:
			return err
		case asJSON:
			return printJSON(cmd.OutOrStdout(), found)
		case len(found.Hits) == 0:
			cmd.PrintErrln("Nothing matches.")
		case found.Loose:
			cmd.PrintErrln("No passage has all the words. These come closest:")
		}
		out := bufio.NewWriter(cmd.OutOrStdout())
		for _, hit := range found.Hits {
			fmt.Fprintf(out, "%s:%d: %s\n", printable(hit.Path), hit.Line, printable(either(hit.Heading == "", "", "["+hit.Heading+"] ")+hit.Snippet))
		}
		return out.Flush()
	})
}
