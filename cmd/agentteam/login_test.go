//go:build unix

package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestLoginAtATerminal(t *testing.T) {
	dir := t.TempDir()
	on := func(computer string, args ...string) *terminal {
		return openTerminal(t, command(t, []string{"AGENTTEAM_HOME=" + filepath.Join(dir, computer), "HOME=" + dir, "PATH=" + os.Getenv("PATH"), "NO_COLOR=1"}, args...))
	}
	server := on("host", "server", "--data", filepath.Join(dir, "data"), "--listen", "127.0.0.1:0")
	server.sees("pin=")
	pin := strings.Trim(server.sees(" "), "\"")
	server.sees("link=")
	link := server.sees("\r\n")
	serverURL, _, _ := strings.Cut(link, "/signin")
	const password = "words to remember"

	s := on("desk", "login", link)
	s.answers("Name [admin]: ", "ann\n")
	s.answers("or more): ", password+"\r")
	s.answers("again: ", password+"\r")
	if shown := s.sees("as ann"); strings.Contains(shown, password) {
		t.Errorf("the password was shown: %q", shown)
	}
	s.exits(0)

	s = on("laptop", "login", serverURL)
	s.sees(pin)
	s.answers("[y/N] ", "\n")
	s.exits(1)
	s = on("laptop", "login", serverURL, "--user", "ann")
	s.answers("[y/N] ", "y\n")
	s.answers("Password: ", password+"\r")
	s.exits(0)

	s = on("laptop", "login")
	if asked := s.sees("Name [ann]: "); asked != "" {
		t.Errorf("the second time it said %q", asked)
	}
	s.answers("", "\n")
	s.answers("Password: ", "\x03")
	s.exits(1)
	on("laptop", "account", "show").exits(0)
	server.answers("", "\x03")
	server.exits(0)
}
