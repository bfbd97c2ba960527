package main

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"os"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/sync/errgroup"

	"github.com/agentteam/agentteam/api"
	"github.com/agentteam/agentteam/daemon"
	"github.com/agentteam/agentteam/daemon/profile"
	"github.com/agentteam/agentteam/server"
	"github.com/agentteam/agentteam/server/store"
)

const upMachine = "local"

func upCommand() *cobra.Command {
	var broad bool
	var localListen string
	cmd := &cobra.Command{
		Use:     "up [DIR]",
		Short:   "Try it on this computer: a server, a daemon and DIR in one process",
		Long:    "Runs a server and a daemon on loopback only, and shares DIR (default .) writable under its base name.\nClient commands in other terminals find it by themselves.",
		GroupID: groupServer,
		Args:    cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			folder, err := profile.NewFolder(cmp.Or(strings.Join(args, ""), "."), "", true, broad)
			if err != nil {
				return err
			}
			return runUp(cmd, folder, localListen)
		},
	}
	cmd.Flags().BoolVar(&broad, "broad", false, "allow DIR to be your home directory or /")
	cmd.Flags().StringVar(&localListen, "local-listen", "127.0.0.1:0", "loopback `HOST:PORT` for the API as plain HTTP; port 0 picks a free one")
	return cmd
}

func runUp(cmd *cobra.Command, folder profile.Folder, localListen string) error {
	ctx := cmd.Context()
	home, err := profile.Home()
	if err != nil {
		return err
	}
	// All but the servers is as this computer's daemon would have it.
	own, err := profile.Load(home)
	if err != nil {
		return err
	}
	dir := upDirIn(home)
	release, err := dir.claim(ctx)
	if err != nil {
		return err
	}
	defer release()
	logger, err := newLoggerFrom(slog.LevelWarn)
	if err != nil {
		return err
	}
	traces, err := newTelemetry(ctx, "agentteam-up", logger)
	if err != nil {
		return err
	}
	defer traces.close()
	data, err := server.OpenData(ctx, dir.path("server"))
	if err != nil {
		return err
	}
	defer data.Close()
	token, tokenErr := data.Token(ctx, store.LocalToken)
	key, keyErr := data.MachineKey(ctx, upMachine)
	if err := errors.Join(tokenErr, keyErr); err != nil {
		return err
	}
	srv, err := listenObserved(ctx, data, server.Config{Listen: "127.0.0.1:0", LocalListen: localListen}, logger, traces)
	if err != nil {
		return err
	}

	link, linkErr := data.SignInLink(ctx, srv.LocalURL())

	// The server outlasts the daemon, which would otherwise report losing it.
	serving, stopServing := context.WithCancel(context.WithoutCancel(ctx))
	tasks, ctx := errgroup.WithContext(ctx)
	tasks.Go(func() error { return srv.Serve(serving) })
	tasks.Go(func() error {
		defer stopServing()
		if linkErr != nil {
			return linkErr
		}
		own.Servers = []profile.Server{{
			Name: upMachine, URL: srv.URL(), Pin: data.Pin(), Key: key, Machine: upMachine, Agents: true, Folders: []profile.Folder{folder},
		}}
		desktop, err := daemon.Start(ctx, daemon.Config{
			Home: dir.path("daemon"), Version: version, Logger: logger, Tracer: traces.tracer, Hide: []string{home},
			Profile: own,
		})
		if err != nil {
			return err
		}
		if desktop.Await(ctx) == nil {
			if err = dir.publish(access{URL: srv.URL(), Pin: data.Pin(), Token: token}); err == nil {
				printUpHints(cmd, folder, srv.LocalURL(), link, dir.path("server"))
				<-ctx.Done()
			}
		}
		return errors.Join(err, desktop.Close())
	})
	return tasks.Wait()
}

func printUpHints(cmd *cobra.Command, folder profile.Folder, localURL, link, dataDir string) {
	place := upMachine + ":" + folder.Name
	cmd.PrintErrf(`Serving %s as %s, to this computer only. This link signs a browser in, once:

  %[7]s

In another terminal, try:

  %[3]s ls %[2]s
  %[3]s cat %[2]s/FILE
  %[3]s agent create fixer --runtime claude --folder %[6]s
  %[3]s send fixer "what is in this folder?" --wait

Or the HTTP API:

  TOKEN=$(%[3]s server token --data %[4]s)
  curl -i -H "Authorization: Bearer $TOKEN" %[5]s

Ctrl-C stops it.
`, printable(folder.Path), place, shellWord(os.Args[0]), shellWord(dataDir),
		localURL+api.Prefix+"/workspaces/"+api.DefaultWorkspace+"/machines/"+upMachine+"/folders/"+api.Href(folder.Name)+"/tree/", shellWord(folder.Name), link)
}
