package main

import (
	"context"
	"errors"
	"log/slog"
	"net/netip"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/agentteam/agentteam/daemon/profile"
	"github.com/agentteam/agentteam/server"
	"github.com/agentteam/agentteam/server/certs"
)

func serverCommand() *cobra.Command {
	var (
		where   dataFlags
		config  server.Config
		useACME bool
		acme    certs.ACMEConfig
		signIn  signInFlags
	)
	cmd := &cobra.Command{
		Use:     "server --data DIR",
		Short:   "Run the server that desktops connect to",
		GroupID: groupServer,
		Example: "  agentteam server --data ~/agentteam-data --url https://203.0.113.7:7443\n" +
			"  agentteam server --data ~/agentteam-data --listen :443 --url https://team.example.com --acme",
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) (err error) {
			if useACME {
				if acme.Roots, err = profile.Roots(""); err != nil {
					return err
				}
				config.ACME = &acme
			} else if acme.Email != "" || acme.Directory != "" || cmd.Flags().Changed("acme-http-port") {
				return errors.New("the --acme-* flags need --acme")
			}
			if err := signIn.apply(cmd, &config); err != nil {
				return err
			}
			return runServer(cmd.Context(), &where, config)
		},
	}
	where.add(cmd)
	flags := cmd.Flags()
	flags.SortFlags = false
	flags.StringVar(&config.Listen, "listen", ":7443", "`HOST:PORT` to listen on, TCP and UDP")
	flags.StringVar(&config.URL, "url", "", "`URL` at which machines reach the server (default from --listen)")
	flags.StringVar(&config.NodeURL, "node-url", "", "`URL` at which machines and other nodes reach this node alone, with --database (default from --listen)")
	flags.StringVar(&config.LocalListen, "local-listen", "", "loopback `HOST:PORT` for the same API as plain HTTP, for scripts and reverse proxies")
	flags.StringVar(&config.UDPListen, "udp-listen", "", "`HOST:PORT` for UDP alone, if a reverse proxy has the public TCP port")
	flags.StringVar(&config.Blobs, "blobs", "", "`DIR` for attachments, Memory and Skills, which nodes share (default blobs in --data)")
	flags.Func("push-allow", "let notifications go to a push service in this private or loopback `CIDR` too; may be repeated", func(text string) error {
		network, err := netip.ParsePrefix(strings.TrimSpace(text))
		if err != nil {
			return errors.New("write a network such as 10.0.0.0/8, or 10.0.0.7/32 for one address")
		}
		config.PushAllow = append(config.PushAllow, network)
		return nil
	})
	flags.StringVar(&config.CertFile, "tls-cert", "", "PEM `FILE` with a certificate chain for browsers; reloaded when it changes")
	flags.StringVar(&config.KeyFile, "tls-key", "", "PEM `FILE` with that certificate's key")
	flags.BoolVar(&useACME, "acme", false, "get a certificate for the host of --url, and accept the authority's terms")
	flags.StringVar(&acme.Email, "acme-email", "", "`ADDRESS` that the authority may write to")
	flags.StringVar(&acme.Directory, "acme-directory", "", "`URL` of the authority (default Let's Encrypt)")
	flags.IntVar(&acme.HTTPPort, "acme-http-port", 80, "local `PORT` that the public port 80 leads to; used if --url is not on port 443")
	signIn.add(cmd, &config)
	cmd.AddCommand(tokenCommand(&where), inviteCommand(&where), revokeCommand(&where), resetPasswordCommand(&where), warmPoolCommand(&where))
	cmd.AddCommand(serverBackupCommand(&where), serverRestoreCommand(&where), serverMoveCommand(&where))
	return cmd
}

func runServer(ctx context.Context, where *dataFlags, config server.Config) error {
	logger, err := newLogger()
	if err != nil {
		return err
	}
	traces, err := newTelemetry(ctx, "agentteam-server", logger)
	if err != nil {
		return err
	}
	defer traces.close()
	data, err := where.open(ctx)
	if err != nil {
		return err
	}
	defer data.Close()
	if data.Saved != "" {
		logger.Info("migrated the database, after saving it", "archive", data.Saved)
	}
	srv, err := listenObserved(ctx, data, config, logger, traces)
	if err != nil {
		return err
	}
	facts := []any{"url", srv.URL(), "listen", srv.Addr().String(), "pin", data.Pin().String(), "version", version}
	if local := srv.LocalURL(); local != "" {
		facts = append(facts, "local", local)
	}
	if node := srv.NodeURL(); node != "" {
		facts = append(facts, "node", node)
	}
	logger.Info("listening", facts...)
	if config.URL == "" && srv.URL() != "https://"+srv.Addr().String() {
		logger.Info("the URL is a guess from this host's addresses; if machines reach it another way, give --url")
	}
	if srv.BrowsersWarn() {
		logger.Info("browsers will warn about the self-signed certificate; --acme, or --tls-cert with --tls-key, mends that. Machines need neither")
	}
	if link, err := data.SetUpLink(context.WithoutCancel(ctx), srv.URL()); err != nil {
		logger.Error("cannot make the link for the first sign-in", "error", err)
	} else if link != "" {
		logger.Info("nobody has signed in yet; to become the administrator, open this one-time link or give it to: agentteam login", "link", link)
	}
	if isTerminal(os.Stderr) {
		logger.Info("to add a machine, run: agentteam server invite --data " + shellWord(where.dir))
	}
	defer logger.Info("stopped")
	return srv.Serve(ctx)
}

// listenObserved binds a server that has this process's log, traces and metrics.
func listenObserved(ctx context.Context, data *server.Data, config server.Config, logger *slog.Logger, traces *telemetry) (_ *server.Server, err error) {
	config.Version, config.Logger, config.Tracer = version, logger, traces.tracer
	if config.Meter, config.Metrics, err = newMetrics(); err != nil {
		return nil, err
	}
	return server.Listen(ctx, data, config)
}
