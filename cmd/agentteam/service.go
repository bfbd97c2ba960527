package main

import (
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/agentteam/agentteam/daemon/control"
	"github.com/agentteam/agentteam/daemon/profile"
	"github.com/agentteam/agentteam/daemon/service"
)

// homeService is a home and its service, for one command.
type homeService struct {
	*service.Service
	cmd  *cobra.Command
	home string
}

func serviceCommand() *cobra.Command {
	group := &cobra.Command{
		Use: "service", Short: "Have the system keep the daemon running, as you, also after you log out",
		Args: onlySubcommands, RunE: func(cmd *cobra.Command, _ []string) error { return cmd.Help() },
	}
	var untilLogout bool
	add := func(name, short string, run func(homeService, context.Context) error) *cobra.Command {
		cmd := &cobra.Command{Use: name, Short: short, Args: takes(), RunE: atHome(func(cmd *cobra.Command, _ []string, home string) error {
			s, err := service.For(home)
			if err == nil && name != "install" {
				err = s.Installed()
			}
			if err != nil {
				return err
			}
			s.UntilLogout = untilLogout
			return run(homeService{s, cmd, home}, cmd.Context())
		})}
		group.AddCommand(cmd)
		return cmd
	}
	add("install", "Install the service and start it; again, to pick up a moved program or another proxy", homeService.install).
		Flags().BoolVar(&untilLogout, "until-logout", false, "run only while you are logged in, in the session that has your keychain")
	add("uninstall", "Stop the service and remove it; the profile and the agents' state stay", homeService.uninstall)
	add("start", "Start the service", homeService.start)
	add("stop", "Stop the service, until it is started or the system next starts it", homeService.stop)
	return group
}

// vet finds what would make the service's daemon end at once.
func (s homeService) vet(ctx context.Context) error {
	running, err := control.Attach(ctx, s.home)
	switch {
	case err == nil && running.Owner.Kind != control.OwnerService:
		return fmt.Errorf("stop the running daemon first: %s", running.Owner.HowToStop())
	case err != nil && !errors.Is(err, control.ErrNotRunning):
		return err
	}
	_, err = profile.Load(s.home)
	return err
}

func (s homeService) install(ctx context.Context) error {
	if err := s.vet(ctx); err != nil {
		return err
	}
	if s.Installed() == nil {
		if err := s.halt(ctx); err != nil {
			return err
		}
	}
	note, err := s.Install(ctx)
	if err != nil {
		return err
	}
	fmt.Fprintf(s.cmd.OutOrStdout(), "Installed %s.\n", printable(s.Path()))
	if note != "" {
		s.cmd.PrintErrln(note)
	}
	return s.start(ctx)
}

func (s homeService) uninstall(ctx context.Context) error {
	if err := s.halt(ctx); err != nil {
		return err
	}
	if err := s.Uninstall(ctx); err != nil {
		return err
	}
	fmt.Fprintf(s.cmd.OutOrStdout(), "The service is removed. Your profile and your agents' state are still in %s.\n", printable(s.home))
	return nil
}

func (s homeService) start(ctx context.Context) error {
	if err := s.vet(ctx); err != nil {
		return err
	}
	if err := s.Start(ctx); err != nil {
		return err
	}
	running, err := control.Await(ctx, s.home)
	if err != nil {
		return fmt.Errorf("the service was started, but %w: see %s", err, logPath(s.home))
	}
	fmt.Fprintf(s.cmd.OutOrStdout(), "The daemon is running, as process %d. It logs to %s.\n", running.Process.PID, printable(logPath(s.home)))
	return nil
}

func (s homeService) stop(ctx context.Context) error {
	if err := s.halt(ctx); err != nil {
		return err
	}
	fmt.Fprintln(s.cmd.OutOrStdout(), "The service has stopped.")
	return nil
}

// halt asks the daemon first, so that it drains on every system. One that is another
// owner's refuses and is left alone; one that does not answer is the system's to end.
func (s homeService) halt(ctx context.Context) error {
	_ = control.Stop(ctx, s.home, control.OwnerService)
	return s.Stop(ctx)
}
