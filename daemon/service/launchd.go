package service

import (
	"bytes"
	"context"
	"fmt"
	"html"
	"os"
	"path/filepath"
	"strings"
)

// launchd runs an agent in the user's desktop session, or else in their background domain.
// That outlasts the session and needs none, but has no keychain and is not filled at boot.
type launchd struct{}

// ProcessType keeps launchd from throttling the daemon and the builds that agents run.
const propertyList = `<?xml version="1.0" encoding="UTF-8"?>
<!DOCTYPE plist PUBLIC "-//Apple//DTD PLIST 1.0//EN" "http://www.apple.com/DTDs/PropertyList-1.0.dtd">
<plist version="1.0">
<dict>
  <key>Label</key><string>%s</string>
  <key>ProgramArguments</key><array>%s</array>
  <key>EnvironmentVariables</key><dict>%s</dict>
  <key>LimitLoadToSessionType</key><string>%s</string>
  <key>RunAtLoad</key><true/>
  <key>KeepAlive</key><dict><key>SuccessfulExit</key><false/></dict>
  <key>ExitTimeOut</key><integer>30</integer>
  <key>ProcessType</key><string>Interactive</string>
</dict>
</plist>
`

const desktopSession = "Aqua"

const backgroundNote = `Outside your desktop session macOS keeps the keychain, with Claude Code's login, from the daemon, and may not start it after a reboot: ` +
	`run "agentteam service start" then, or install with --until-logout.`

func label(s *Service) string { return s.name + ".daemon" }

func (launchd) path(s *Service) string {
	return filepath.Join(s.userHome, "Library", "LaunchAgents", label(s)+".plist")
}

func (launchd) file(s *Service) ([]byte, error) {
	var args, env strings.Builder
	for _, arg := range append([]string{s.program}, s.args()...) {
		fmt.Fprintf(&args, "<string>%s</string>", html.EscapeString(arg))
	}
	for _, v := range s.env {
		fmt.Fprintf(&env, "<key>%s</key><string>%s</string>", v.Name, html.EscapeString(v.Value))
	}
	session := "Background"
	if s.UntilLogout {
		session = desktopSession
	}
	return fmt.Appendf(nil, propertyList, label(s), &args, &env, session), nil
}

// domain is the one that the installed file can be loaded into.
func (launchd) domain(s *Service) string {
	if text, _ := os.ReadFile(s.Path()); bytes.Contains(text, []byte(">"+desktopSession+"<")) {
		return "gui/" + s.uid
	}
	return "user/" + s.uid
}

func (l launchd) target(s *Service) string { return l.domain(s) + "/" + label(s) }

func (l launchd) loaded(ctx context.Context, s *Service) bool {
	return s.run(ctx, "launchctl", "print", l.target(s)) == nil
}

func (l launchd) register(ctx context.Context, s *Service) (string, error) {
	err := s.run(ctx, "launchctl", "enable", l.target(s))
	if !s.UntilLogout {
		return backgroundNote, err
	} else if err != nil {
		err = fmt.Errorf("%w: log in at this Mac's screen first, or install without --until-logout", err)
	}
	return "", err
}

// unregister has nothing to do: stopping has unloaded the agent.
func (launchd) unregister(context.Context, *Service) error { return nil }

func (l launchd) start(ctx context.Context, s *Service) error {
	if l.loaded(ctx, s) {
		return s.run(ctx, "launchctl", "kickstart", l.target(s))
	}
	return s.run(ctx, "launchctl", "bootstrap", l.domain(s), s.Path())
}

func (l launchd) stop(ctx context.Context, s *Service) error {
	if !l.loaded(ctx, s) {
		return nil
	}
	return s.run(ctx, "launchctl", "bootout", l.target(s))
}
