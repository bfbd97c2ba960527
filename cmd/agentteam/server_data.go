package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/agentteam/agentteam/server"
)

// firstStart is how long a command waits for the data of a server that a script has
// only just started.
const firstStart = 3 * time.Second

var errNoData = errors.New("give --data DIR: the directory in which the server keeps its state")

// dataFlags say where a server's state is, for the server and for its subcommands.
type dataFlags struct{ dir, database string }

func (f *dataFlags) add(cmd *cobra.Command) {
	flags := cmd.PersistentFlags()
	flags.StringVar(&f.dir, "data", "", "`DIR` for the server's database and identity")
	// The variable is not the flag's default, which the help would print.
	flags.StringVar(&f.database, "database", "", "postgres:// `URL` of a database that several nodes can share (default $AGENTTEAM_DATABASE, else SQLite in --data)")
	cmd.PersistentPreRunE = func(*cobra.Command, []string) error {
		f.database = strings.Trim(cmp.Or(f.database, os.Getenv("AGENTTEAM_DATABASE")), "\ufeff \t\r\n")
		if f.dir == "" && f.database == "" {
			return errNoData
		}
		return nil
	}
}

// open is for the server itself, and makes what is missing.
func (f *dataFlags) open(ctx context.Context) (*server.Data, error) {
	switch {
	case f.dir == "":
		return nil, errNoData
	case f.database != "":
		return server.OpenNode(ctx, f.dir, f.database)
	}
	return server.OpenData(ctx, f.dir)
}

// beside runs a command on the data of a server that may be running.
func (f *dataFlags) beside(run func(*cobra.Command, []string, *server.Data) error) func(*cobra.Command, []string) error {
	return func(cmd *cobra.Command, args []string) error {
		data, err := f.openBeside(cmd.Context())
		if err != nil {
			return err
		}
		defer data.Close()
		return run(cmd, args, data)
	}
}

// openBeside opens the data beside a server. It makes some only in a directory
// that someone has made and left empty, so a mistyped --data cannot give a token or an
// invite that no running server knows.
func (f *dataFlags) openBeside(ctx context.Context) (*server.Data, error) {
	if entries, err := os.ReadDir(f.dir); err == nil && len(entries) == 0 {
		return f.open(ctx)
	}
	for began := time.Now(); ; time.Sleep(20 * time.Millisecond) {
		if server.HasData(f.dir) {
			return f.open(ctx)
		}
		missing := fmt.Errorf(`%s holds no server's data: give the --data that the server runs with, or start "agentteam server" first`, f.dir)
		if f.database != "" {
			data, err := server.OpenNode(ctx, "", f.database)
			if missing = err; !errors.Is(err, server.ErrNeverRun) {
				return data, err
			}
		}
		if time.Since(began) > firstStart || ctx.Err() != nil {
			return nil, missing
		}
	}
}
