package service

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
)

// systemd runs a unit of the user's own manager, which lingering starts at boot and
// keeps after logout.
type systemd struct{}

// KillMode=mixed signals only the daemon, so that its runtimes can finish their turns.
// There is no sandbox, because agents do whatever their owner lets them.
const unit = `[Unit]
Description=AgentTeam daemon
StartLimitIntervalSec=0

[Service]
ExecStart=%s
%sRestart=on-failure
RestartSec=5
KillMode=mixed
TimeoutStopSec=30
OOMPolicy=continue

[Install]
WantedBy=default.target
`

func (systemd) path(s *Service) string {
	return filepath.Join(cmp.Or(os.Getenv("XDG_CONFIG_HOME"), filepath.Join(s.userHome, ".config")), "systemd", "user", s.name+".service")
}

func (systemd) file(s *Service) ([]byte, error) {
	if strings.ContainsAny(s.program, `"'\`) {
		return nil, fmt.Errorf("systemd runs no program with a quote or a backslash in its path: move %s", s.program)
	}
	escape := strings.NewReplacer(`\`, `\\`, `"`, `\"`, "%", "%%").Replace
	command := `"` + escape(s.program) + `"`
	for _, arg := range s.args() {
		command += ` "` + strings.ReplaceAll(escape(arg), "$", "$$") + `"`
	}
	var env strings.Builder
	for _, v := range s.env {
		fmt.Fprintf(&env, "Environment=\"%s=%s\"\n", v.Name, escape(v.Value))
	}
	return fmt.Appendf(nil, unit, command, &env), nil
}

func (systemd) register(ctx context.Context, s *Service) (string, error) {
	if err := s.run(ctx, "systemctl", "--user", "daemon-reload"); err != nil {
		return "", fmt.Errorf(`%w: log in as this user, not through su or sudo; without systemd, have your init system run "agentteam daemon"`, err)
	}
	if err := s.run(ctx, "systemctl", "--user", "enable", s.name+".service"); err != nil {
		return "", err
	}
	if !s.UntilLogout && s.run(ctx, "loginctl", "--no-ask-password", "enable-linger") != nil {
		return fmt.Sprintf(`The daemon will end when you log out, until someone runs "sudo loginctl enable-linger %s".`, s.uid), nil
	}
	return "", nil
}

// unregister leaves lingering on, since other units may count on it.
func (systemd) unregister(ctx context.Context, s *Service) error {
	return s.run(ctx, "systemctl", "--user", "disable", s.name+".service")
}

func (systemd) start(ctx context.Context, s *Service) error {
	return s.run(ctx, "systemctl", "--user", "start", s.name+".service")
}

func (systemd) stop(ctx context.Context, s *Service) error {
	return s.run(ctx, "systemctl", "--user", "stop", s.name+".service")
}
