package service

import (
	"context"
	"fmt"
	"html"
	"path/filepath"
	"strings"

	"golang.org/x/text/encoding/unicode"
)

// scheduler runs a task of Windows' Task Scheduler. A Windows service could run as the
// user only by storing their password; a task's S4U logon needs none.
type scheduler struct{}

// The scheduler's defaults would end the daemon after three days or on battery, and
// run it at a low priority.
const task = `<?xml version="1.0" encoding="UTF-16"?>
<Task version="1.2" xmlns="http://schemas.microsoft.com/windows/2004/02/mit/task">
  <RegistrationInfo><Description>AgentTeam daemon</Description></RegistrationInfo>
  <Triggers>%s<LogonTrigger><UserId>%s</UserId></LogonTrigger></Triggers>
  <Principals>
    <Principal id="Owner"><UserId>%[2]s</UserId><LogonType>%s</LogonType><RunLevel>LeastPrivilege</RunLevel></Principal>
  </Principals>
  <Settings>
    <MultipleInstancesPolicy>IgnoreNew</MultipleInstancesPolicy>
    <DisallowStartIfOnBatteries>false</DisallowStartIfOnBatteries>
    <StopIfGoingOnBatteries>false</StopIfGoingOnBatteries>
    <ExecutionTimeLimit>PT0S</ExecutionTimeLimit>
    <Priority>5</Priority>
    <RestartOnFailure><Interval>PT1M</Interval><Count>255</Count></RestartOnFailure>
  </Settings>
  <Actions Context="Owner"><Exec><Command>%s</Command><Arguments>%s</Arguments></Exec></Actions>
</Task>
`

// taskName has the user in it, because all users' tasks share one list.
func taskName(s *Service) string { return s.name + "-" + s.uid }

func (scheduler) path(s *Service) string { return filepath.Join(s.home, "service.xml") }

// file has no variables: a task gets those that the user has set for their account.
func (scheduler) file(s *Service) ([]byte, error) {
	boot, logon := "<BootTrigger/>", "S4U"
	if s.UntilLogout {
		boot, logon = "", "InteractiveToken"
	}
	// No path has a quote, but backslashes before the closing one would escape it.
	var args []string
	for _, arg := range s.args() {
		args = append(args, `"`+arg+arg[len(strings.TrimRight(arg, `\`)):]+`"`)
	}
	text := fmt.Appendf(nil, task, boot, s.uid, logon, html.EscapeString(`"`+s.program+`"`), html.EscapeString(strings.Join(args, " ")))
	return unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().Bytes(text)
}

// register falls back on what any user may do, since S4U takes an administrator.
func (scheduler) register(ctx context.Context, s *Service) (string, error) {
	create := func() error { return s.run(ctx, "schtasks", "/Create", "/F", "/TN", taskName(s), "/XML", s.Path()) }
	if err := create(); err == nil || s.UntilLogout {
		return "", err
	}
	s.UntilLogout = true
	if err := s.write(); err != nil {
		return "", err
	}
	return `The daemon will end when you sign out. To keep it running, install it again from a terminal that is "run as administrator".`, create()
}

func (scheduler) unregister(ctx context.Context, s *Service) error {
	if s.run(ctx, "schtasks", "/Query", "/TN", taskName(s)) != nil {
		return nil // Someone has deleted it by hand.
	}
	return s.run(ctx, "schtasks", "/Delete", "/F", "/TN", taskName(s))
}

func (scheduler) start(ctx context.Context, s *Service) error {
	return s.run(ctx, "schtasks", "/Run", "/TN", taskName(s))
}

func (scheduler) stop(ctx context.Context, s *Service) error {
	if s.run(ctx, "schtasks", "/Query", "/TN", taskName(s)) != nil {
		return nil
	}
	return s.run(ctx, "schtasks", "/End", "/TN", taskName(s))
}
