package rig

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/agentteam/agentteam/api/client"
)

// API calls the server as its first user, from the server's host.
func (s *Server) API() *client.Client {
	return client.New("http://"+s.Local, s.Token, s.Client.transport)
}

// AddRuntimes gives the profile its runtimes: the command line of each, by name. From
// the next Start, the daemon and they keep away from this user's home and logins.
func (m *Machine) AddRuntimes(commands map[string][]string) error {
	user := m.Home() + "-user"
	m.Config.Bare = true
	// A turn keeps the computer awake through the system's bus, which is not ours to use.
	m.Config.Env = append([]string{"HOME=" + user, "SHELL=/bin/sh", "PATH=" + os.Getenv("PATH"), "DBUS_SYSTEM_BUS_ADDRESS=unix:path=" + filepath.Join(user, "no-bus")}, m.Config.Env...)
	text := "\nruntimes:\n"
	for name, command := range commands {
		list, _ := json.Marshal(command) // Strings cannot fail.
		text += fmt.Sprintf("  - name: %s\n    command: %s\n", name, list)
	}
	profile, err := os.OpenFile(filepath.Join(m.Home(), "profile.yaml"), os.O_WRONLY|os.O_APPEND, 0)
	if err != nil {
		return err
	}
	_, err = profile.WriteString(text)
	return errors.Join(err, profile.Close(), os.MkdirAll(user, 0o700))
}
