//go:build linux

package main

import (
	"encoding/base64"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/agentteam/agentteam/api"
	"github.com/agentteam/agentteam/daemon/profile"
)

func TestALinkEnrolsOnlyAfterAYes(t *testing.T) {
	dir := t.TempDir()
	env := []string{"HOME=" + dir, "PATH=" + os.Getenv("PATH"), "NO_COLOR=1"}
	data, home := filepath.Join(dir, "data"), filepath.Join(dir, "laptop")
	server := openTerminal(t, command(t, env, "server", "--data", data, "--listen", "127.0.0.1:0"))
	server.sees("link=")
	defer server.answers("", "\x03")
	printed, err := command(t, env, "server", "invite", "--data", data).Output()
	if err != nil {
		t.Fatal(err)
	}
	invite, _ := api.ParseJoin(string(printed))
	open := func(link string) *exec.Cmd {
		return command(t, env, "handler", "open", "--hold", "--home", home, "--", link)
	}
	link := "agentteam://join#" + invite.String()

	piped := open(link)
	piped.Stdin = strings.NewReader("yes\n")
	if said, err := piped.CombinedOutput(); err == nil || !strings.Contains(string(said), "in a terminal") {
		t.Errorf("without a terminal: %v, %s", err, said)
	}
	disguised := api.Join{URL: "https://known.example@127.0.0.1:1", Pin: "sha256//" + base64.StdEncoding.EncodeToString(make([]byte, 32)), Token: "t"}
	for bad, reason := range map[string]string{
		"agentteam://leave#" + invite.String():   "not a link",
		link[:len(link)-9]:                       "cut short",
		"agentteam://join#" + disguised.String(): "plain address",
	} {
		s := openTerminal(t, open(bad))
		s.sees(reason)
		s.answers("to close. ", "\n")
		s.exits(1)
	}
	for _, answer := range []string{"\n", "no\n"} {
		s := openTerminal(t, open(link))
		s.answers("without: ", answer)
		s.sees("nothing was sent")
		s.answers("to close. ", "\n")
		s.exits(1)
	}

	// The invite works once, so nothing above has spent it.
	s := openTerminal(t, open(link))
	s.sees(invite.URL)
	s.sees(invite.Pin)
	s.sees("run any program")
	s.answers("without: ", "Files\n")
	s.sees("now belongs to")
	s.answers("to close. ", "\n")
	s.exits(0)
	if saved, err := profile.Load(home); err != nil || len(saved.Servers) != 1 || saved.Servers[0].Agents {
		t.Errorf("the profile is %+v, %v", saved, err)
	}
}

func TestTheHandlersDesktopEntry(t *testing.T) {
	dir := t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, "xdg-mime"), []byte("#!/bin/sh\necho \"$@\" > \"$HOME/asked\"\n"), 0o700); err != nil {
		t.Fatal(err)
	}
	env := []string{"HOME=" + dir, "PATH=" + dir, `AGENTTEAM_HOME=/my "100%" $tate\`}
	entry := filepath.Join(dir, ".local/share/applications/agentteam-join.desktop")
	if said, err := command(t, env, "handler", "install").CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, said)
	}
	if text, _ := os.ReadFile(entry); !strings.Contains(string(text), ` handler open --hold --home "/my \\"100%%\\" \\$tate\\\\" -- %u`+"\nTerminal=true\n") {
		t.Errorf("the entry is:\n%s", text)
	}
	if asked, _ := os.ReadFile(filepath.Join(dir, "asked")); string(asked) != "default agentteam-join.desktop x-scheme-handler/agentteam\n" {
		t.Errorf("xdg-mime was asked %q", asked)
	}
	t.Run("desktop-file-validate", func(t *testing.T) {
		if _, err := exec.LookPath("desktop-file-validate"); err != nil {
			t.Skip(err)
		}
		if said, err := exec.CommandContext(t.Context(), "desktop-file-validate", entry).CombinedOutput(); err != nil || len(said) > 0 {
			t.Errorf("%v: %s", err, said)
		}
	})
	if err := command(t, env, "handler", "uninstall").Run(); err != nil {
		t.Fatal(err)
	}
	if _, err := os.Stat(entry); err == nil {
		t.Error("the entry is still there")
	}
}
