package main

import (
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/spf13/cobra"

	"github.com/agentteam/agentteam/server"
	"github.com/agentteam/agentteam/server/backup"
)

// place is for the commands that need the directory, whatever the database.
func (f *dataFlags) place(blobs string) (server.Place, error) {
	if f.dir == "" {
		return server.Place{}, errNoData
	}
	return server.Place{Dir: f.dir, Database: f.database, Blobs: blobs}, nil
}

func serverBackupCommand(where *dataFlags) *cobra.Command {
	var blobs string
	cmd := &cobra.Command{
		Use:     "backup FILE --data DIR",
		Short:   "Write one archive of a server, which may be running",
		Long:    "FILE gets the database, the identity, attachments, Memory and Skills, and only its owner can read it.\nIt is replaced only by a whole archive. A FILE of - is standard output.",
		Example: "  agentteam server backup /backups/agentteam.tar.zst --data ~/agentteam-data",
		Args:    takes("FILE"),
		RunE: func(cmd *cobra.Command, args []string) error {
			place, err := where.place(blobs)
			if err != nil {
				return err
			}
			var saved backup.Summary
			incomplete := "the archive"
			switch {
			case args[0] != "-":
				incomplete = args[0] + backup.IncompleteSuffix
				err = backup.WriteFile(args[0], func(to io.Writer) (err error) {
					if saved, err = server.Backup(cmd.Context(), to, place, version); len(saved.Missing) > 0 && err == nil {
						return backup.ErrIncomplete
					}
					return err
				})
			case isTerminal(os.Stdout):
				err = errors.New("an archive is not for a terminal: name a file, or pipe it")
			default:
				saved, err = server.Backup(cmd.Context(), cmd.OutOrStdout(), place, version)
			}
			if err != nil {
				return err
			}
			cmd.PrintErrf("Saved %s. The archive has the server's private key and all messages in clear.\n", contentsOf(saved))
			if len(saved.Missing) > 0 {
				return fmt.Errorf("%s can be restored, but lacks %d of the files that the database names, such as %s: give the --blobs that the server runs with, or put them back there",
					incomplete, len(saved.Missing), saved.Missing[0])
			}
			return nil
		},
	}
	cmd.Flags().StringVar(&blobs, "blobs", "", "the `DIR` that the server has as --blobs, if it has one")
	return cmd
}

func contentsOf(s backup.Summary) string {
	if !s.Blobs {
		return fmt.Sprintf("the identity and the database (rows: %d)", s.Rows)
	}
	return fmt.Sprintf("the identity, the database (rows: %d), attachments and skills (%d) and Memories (%d)", s.Rows, s.Files, s.Memories)
}

func serverRestoreCommand(where *dataFlags) *cobra.Command {
	var blobs string
	cmd := &cobra.Command{
		Use:     "restore FILE --data DIR",
		Short:   "Make a server's data from an archive, in an empty directory and database",
		Long:    "Changes nothing unless the whole archive is sound. With --database it restores to PostgreSQL, and\notherwise to SQLite, whichever the archive came from. A FILE of - is standard input.",
		Example: "  agentteam server restore /backups/agentteam.tar.zst --data ~/agentteam-data",
		Args:    takes("FILE"),
		RunE: func(cmd *cobra.Command, args []string) error {
			place, err := where.place(blobs)
			if err != nil {
				return err
			}
			from := cmd.InOrStdin()
			if args[0] != "-" {
				file, err := os.Open(args[0])
				if err != nil {
					return err
				}
				defer file.Close()
				from = file
			}
			restored, err := server.Restore(cmd.Context(), from, place)
			if err != nil {
				return fmt.Errorf("nothing was restored: %w", err)
			}
			cmd.PrintErrf("Restored %s, as of %s.\n", contentsOf(restored), restored.Created.Local().Format(zonedTime))
			if !restored.Blobs {
				cmd.PrintErrln("This archive has no attachments, Memory or Skills: start the server with --blobs and the directory that has them.")
			}
			cmd.PrintErrln(`Stop the old server for good, then start this one. Machines return by themselves; if the URL is new, run "agentteam move URL" on each.` +
				"\nEveryone must sign in again. A token, machine, member or password that was revoked since the backup works again: revoke it again.")
			return nil
		},
	}
	cmd.Flags().StringVar(&blobs, "blobs", "", "empty `DIR` for attachments, Memory and Skills (default blobs in --data)")
	return cmd
}

func serverMoveCommand(where *dataFlags) *cobra.Command {
	return &cobra.Command{
		Use:   "move-to-postgres --data DIR --database URL",
		Short: "Move a stopped server from SQLite to an empty PostgreSQL database",
		Args:  takes(),
		RunE: func(cmd *cobra.Command, _ []string) error {
			if where.dir == "" {
				return errNoData
			} else if where.database == "" {
				return errors.New("give --database URL, or set AGENTTEAM_DATABASE: the empty PostgreSQL database to move to")
			}
			moved, err := server.MoveToPostgres(cmd.Context(), where.dir, where.database)
			if err == nil {
				cmd.PrintErrf("Moved and verified the database (rows: %d). Start the server with the same --data and --database.\nThe old one is now %s: delete it when all is well.\n", moved.Rows, moved.Former)
			}
			return err
		},
	}
}
