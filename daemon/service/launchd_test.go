//go:build unix

package service

import (
	"strings"
	"testing"
)

func TestLaunchdSaysWhatEachDomainLacks(t *testing.T) {
	r := newRig(t, launchd{})
	if note, _ := r.install(t); !strings.Contains(note, "keychain") {
		t.Errorf("in the background, the note is %q", note)
	}
	r.UntilLogout, r.commands = true, nil
	if note, _ := r.install(t); note != "" || r.commands[0] != "launchctl enable gui/501/at.daemon" {
		t.Errorf("in the desktop session it ran %q, and the note is %q", r.commands, note)
	}
	r.refuse = func(command string) bool { return strings.Contains(command, "gui/") }
	if _, err := r.Install(t.Context()); err == nil || !strings.Contains(err.Error(), "without --until-logout") {
		t.Errorf("without a desktop session, installing gives %v", err)
	}
}
