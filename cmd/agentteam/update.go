package main

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/agentteam/agentteam/daemon/profile"
	"github.com/agentteam/agentteam/daemon/tools"
	"github.com/agentteam/agentteam/internal/release"
)

// "make release" has the linker set these. Nothing changes the key later; the address is only a default.
var releaseKey, releaseAddress string

// updater is one run of the command.
type updater struct {
	cmd        *cobra.Command
	home, from string
	check, now bool
}

func updateCommand() *cobra.Command {
	var u updater
	cmd := &cobra.Command{
		Use:   "update",
		Short: "Install the newest release once agents' turns have ended, and restart the service",
		Args:  takes(),
		RunE: atHome(func(cmd *cobra.Command, _ []string, home string) error {
			u.cmd, u.home = cmd, home
			return u.run(cmd.Context())
		}),
	}
	cmd.Flags().BoolVar(&u.check, "check", false, "only say whether there is a newer release")
	cmd.Flags().BoolVar(&u.now, "now", false, "do not wait for turns; a restart then cuts those that outlast the daemon's drain")
	cmd.Flags().StringVar(&u.from, "from", releaseAddress, "`URL` of the release site, or of a copy of it")
	return cmd
}

func (u updater) run(ctx context.Context) error {
	program, err := os.Executable()
	if err != nil {
		return err
	}
	if program, err = filepath.EvalSymlinks(program); err != nil {
		return err
	}
	if err := release.CheckOwner(program); err != nil {
		return err
	}
	site, err := u.site()
	if err != nil {
		return err
	}
	if u.check {
		newest, err := release.Check(ctx, program, site, version)
		if err == nil {
			u.report(newest)
		}
		return err
	}
	installation, err := release.Open(program)
	if err != nil {
		return err
	}
	defer installation.Close()
	newest, err := installation.Newest(ctx, site, version)
	if err != nil {
		return err
	}
	if newest == version {
		u.report(newest)
	} else if err := u.install(ctx, installation, site, newest); err != nil {
		return err
	}
	// Also with nothing new, since an earlier update may have been interrupted just here.
	return u.renewDaemons(ctx, newest)
}

func (u updater) report(newest string) {
	if newest == version {
		fmt.Fprintf(u.cmd.OutOrStdout(), "%s is the newest version.\n", version)
	} else {
		fmt.Fprintf(u.cmd.OutOrStdout(), "%s is out, and this is %s. \"agentteam update\" installs it.\n", printable(newest), version)
	}
}

func (u updater) site() (release.Site, error) {
	site := release.Site{Address: strings.TrimSpace(u.from), Key: release.Key(releaseKey)}
	switch {
	case releaseKey == "":
		return site, errors.New(`this program was built from source, with no key to verify a release: update it there, with "git pull" and "make install"`)
	case site.Address == "":
		return site, errors.New("this release was built without an address: say where newer ones are served, with --from URL")
	case !u.check && os.Getenv(tools.ExecVariable) != "":
		return site, errors.New("an agent cannot update the daemon that runs it: run this in a terminal of your own")
	}
	roots, err := profile.Roots("")
	site.Client = &http.Client{Transport: &http.Transport{Proxy: http.ProxyFromEnvironment, TLSClientConfig: &tls.Config{RootCAs: roots}}}
	return site, errors.Join(err, release.CheckAddress(site.Address))
}

func (u updater) install(ctx context.Context, installation *release.Installation, site release.Site, newest string) error {
	archive, err := site.Archive(ctx, newest)
	if err != nil {
		return err
	}
	progress, done := showProgress("Downloading "+printable(newest), archive.Size)
	staged, err := installation.Stage(ctx, site, newest, archive, progress)
	done()
	if err != nil {
		return err
	}
	if err := u.awaitTurns(ctx); err != nil {
		return err
	}
	if err := staged.Install(); err != nil {
		return err
	}
	fmt.Fprintf(u.cmd.OutOrStdout(), "Updated from %s to %s.\n", version, printable(newest))
	return nil
}
