package main

import (
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"

	"github.com/agentteam/agentteam/api"
	"github.com/agentteam/agentteam/api/client"
	"github.com/agentteam/agentteam/api/endpoint"
)

func rmCommand() *cobra.Command {
	var unshare bool
	cmd := &cobra.Command{
		Use:     "rm MACHINE:FOLDER/PATH...",
		Short:   "Move files and directories on a machine to the trash",
		Example: "  agentteam rm laptop:app/build\n  agentteam rm --unshare laptop:app",
		GroupID: groupClient,
		Args:    takesAtLeast("MACHINE:FOLDER/PATH"),
	}
	cmd.Flags().BoolVar(&unshare, "unshare", false, "give up a whole folder: a shared one's files stay as they are, and an agent's own is deleted")
	acceptRecursive(cmd)
	return clientCommand(cmd, func(c *client.Client, args []string) error {
		return forEach(args, func(arg string) error { return remove(cmd, c, arg, unshare) })
	})
}

// remove wants a flag to unshare, since that cannot be undone from afar, and an
// empty shell variable is enough to name a whole folder.
func remove(cmd *cobra.Command, c *client.Client, arg string, unshare bool) error {
	at, err := parseFolder(arg)
	switch {
	case err != nil:
		return err
	case unshare && at.Path != "":
		return errors.New("only a whole folder can be unshared: write MACHINE:FOLDER")
	case !unshare && at.Path == "" && strings.HasPrefix(at.Folder, "@"):
		return fmt.Errorf("%s is a whole folder: name a path in it, or add --unshare to delete all of it", arg)
	case !unshare && at.Path == "":
		return fmt.Errorf("%s is a whole folder: name a path in it, or add --unshare to stop sharing it", arg)
	case unshare:
		if err = c.Unshare(cmd.Context(), at); err == nil && strings.HasPrefix(at.Folder, "@") {
			fmt.Fprintf(cmd.OutOrStdout(), "%s is deleted. For %d days it can still be read, and `agentteam agent create NAME --folder %s` brings it back.\n",
				printable(arg), endpoint.TrashLifetime/(24*time.Hour), printable(at.Folder))
		} else if err == nil {
			fmt.Fprintf(cmd.OutOrStdout(), "%s is no longer shared. Its files are as they were.\n", printable(arg))
		}
		return err
	}
	change, err := c.Delete(cmd.Context(), at)
	if err == nil {
		fmt.Fprintf(cmd.OutOrStdout(), "Deleted %s.\n", printable(arg))
		hintTrash(cmd, at, change.Trashed)
	}
	return err
}

func hintTrash(cmd *cobra.Command, at client.Location, item *api.TrashItem) {
	if item != nil {
		cmd.PrintErrf("The trash keeps what was %s, %s, until %s. To put it back:\n  agentteam trash restore %s%s %s\n",
			printable(item.Reason), amount(item.Files, item.Bytes), item.Expires.Local().Format("2006-01-02"),
			either(item.Reason == "replaced", "--force ", ""), shellWord(at.Machine+":"+at.Folder), shellWord(item.ID))
	}
}

func trashCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "trash MACHINE:FOLDER", Short: "List what was deleted or replaced in a folder, and put it back", Args: takes("MACHINE:FOLDER")}
	cmd.AddCommand(trashRestoreCommand(), trashEmptyCommand())
	return listingCommand(cmd, func(c *client.Client, args []string, asJSON bool) error {
		at, err := parseWholeFolder(args[0])
		if err != nil {
			return err
		}
		items, err := c.Trash(cmd.Context(), at)
		switch {
		case err != nil:
			return err
		case asJSON:
			return printJSON(cmd.OutOrStdout(), api.Trash{Items: items})
		case len(items) == 0:
			cmd.PrintErrln("The trash is empty.")
			return nil
		}
		table := newTable(cmd.OutOrStdout(), "ID", "WHEN", "WHY", "FILES", "SIZE", "PATH")
		for _, item := range items {
			table.row(item.ID, localTime(item.Trashed), item.Reason, fmt.Sprint(item.Files), humanize.IBytes(uint64(item.Bytes)), exactPath(item.Href))
		}
		return table.Flush()
	})
}

func trashRestoreCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "restore MACHINE:FOLDER ID", Short: "Put an item back where it was", Args: takes("MACHINE:FOLDER", "ID")}
	force := cmd.Flags().BoolP("force", "f", false, "replace files that exist; they go to the trash in turn")
	cmd.RunE = inFolder(func(cmd *cobra.Command, c *client.Client, at client.Location, ids []string) error {
		change, err := c.RestoreFromTrash(cmd.Context(), at, ids[0], *force)
		if err == nil {
			fmt.Fprintf(cmd.OutOrStdout(), "Restored %s.\n", amount(change.Files, change.Bytes))
			hintTrash(cmd, at, change.Trashed)
		}
		return err
	})
	return cmd
}

func trashEmptyCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "empty MACHINE:FOLDER {ID...|--all}", Short: "Remove items for good, to free their space"}
	all := cmd.Flags().Bool("all", false, "remove every item")
	cmd.Args = func(cmd *cobra.Command, args []string) error {
		if *all {
			return takes("MACHINE:FOLDER")(cmd, args)
		}
		return takes("MACHINE:FOLDER", "ID")(cmd, args[:min(len(args), 2)])
	}
	cmd.RunE = inFolder(func(cmd *cobra.Command, c *client.Client, at client.Location, ids []string) error {
		if *all {
			items, err := c.Trash(cmd.Context(), at)
			if err != nil {
				return err
			}
			for _, item := range items {
				ids = append(ids, item.ID)
			}
		}
		for _, id := range ids {
			item, err := c.PurgeFromTrash(cmd.Context(), at, id)
			if err != nil {
				return fmt.Errorf("%s: %w", id, err)
			}
			fmt.Fprintf(cmd.OutOrStdout(), "Removed %s for good, %s.\n", exactPath(item.Href), amount(item.Files, item.Bytes))
		}
		return nil
	})
	return cmd
}
