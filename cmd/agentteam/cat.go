package main

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"

	"github.com/spf13/cobra"

	"github.com/agentteam/agentteam/api/client"
)

// progressFrom is the size from which a file may take long enough to want a bar.
const progressFrom = 4 << 20

func catCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "cat MACHINE:FOLDER/PATH...",
		Short:   "Print files from a machine",
		Example: "  agentteam cat laptop:app/README.md\n  agentteam cat laptop:app/dump.sql > dump.sql",
		GroupID: groupClient,
		Args:    takesAtLeast("MACHINE:FOLDER/PATH"),
		RunE: func(cmd *cobra.Command, args []string) error {
			c, err := connect(cmd)
			if err != nil {
				return err
			}
			return forEach(args, func(arg string) error { return cat(cmd, c, arg) })
		},
	}
}

func cat(cmd *cobra.Command, c *client.Client, arg string) error {
	at, err := parseLocation(arg)
	if err != nil {
		return err
	}
	if at.Path == "" {
		return fmt.Errorf(`%q names no file: write MACHINE:FOLDER/PATH, or list it with "agentteam ls"`, arg)
	}
	target, err := os.Stdout.Stat()
	saving := err == nil && target.Mode().IsRegular()
	file, err := c.Open(cmd.Context(), at, saving)
	if err != nil {
		return err
	}
	defer file.Close()
	// The wrapper hides ReadFrom, which would copy through a small buffer of its own.
	var out io.Writer = struct{ io.Writer }{os.Stdout}
	if saving && file.Size >= progressFrom {
		progress, done := showProgress(printable(path.Base(at.Path)), file.Size)
		defer done()
		out = io.MultiWriter(out, progress)
	}
	written, err := io.CopyBuffer(out, file, make([]byte, 256<<10))
	if _, local := errors.AsType[*fs.PathError](err); err != nil && !local && cmd.Context().Err() == nil {
		return fmt.Errorf("the file broke off after %d of %d bytes (%w): it changed, or the machine or the server went away. Try again", written, file.Size, err)
	}
	return err
}
