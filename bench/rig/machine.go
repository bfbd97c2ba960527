package rig

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"path/filepath"

	"github.com/agentteam/agentteam/api"
	"github.com/agentteam/agentteam/bench/line"
)

// FolderName is the name under which a machine shares its folder.
const FolderName = "files"

// MachineConfig says where and how to run a desktop's commands.
type MachineConfig struct {
	Name string
	Host *line.Host
	// Folder is shared read-only as FolderName.
	Folder string
	// Env is for every command, JoinFlags for "join" and Flags for "daemon".
	Env, JoinFlags, Flags []string
	// Bare leaves out this process's environment, with any keys that it holds.
	Bare bool
}

// Machine is a desktop that has joined a server.
type Machine struct {
	// Process is the daemon's latest run, and nil before the first Start.
	*Process
	// Config may be changed before the next Start or Run.
	Config MachineConfig

	server *Server
}

// Join invites a new machine, enrols it and shares its folder. It starts no daemon.
func (s *Server) Join(ctx context.Context, config MachineConfig) (*Machine, error) {
	invite, err := s.Run(ctx, "invite")
	if err != nil {
		return nil, err
	}
	m := &Machine{Config: config, server: s}
	if _, err := m.Run(ctx, append([]string{"join", invite, "--name", config.Name}, config.JoinFlags...)...); err != nil {
		return nil, err
	}
	if _, err := m.Run(ctx, "share", config.Folder, "--name", FolderName); err != nil {
		return nil, err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.machines = append(s.machines, m)
	return m, nil
}

// Home is the machine's AGENTTEAM_HOME.
func (m *Machine) Home() string { return filepath.Join(m.server.Config.Dir, "machine-"+m.Config.Name) }

func (m *Machine) command(args ...string) Command {
	return Command{
		Host: m.Config.Host,
		Args: append([]string{m.server.Config.Binary}, args...),
		Env:  append([]string{"AGENTTEAM_HOME=" + m.Home()}, m.Config.Env...),
		Bare: m.Config.Bare,
	}
}

// Run runs "agentteam ARGS" on the machine and returns what it prints, also when it fails.
func (m *Machine) Run(ctx context.Context, args ...string) (string, error) {
	return m.command(args...).Output(ctx)
}

// Start starts the daemon, without waiting for it to connect.
func (m *Machine) Start() error {
	process, err := m.command(append([]string{"daemon", "--drain=0"}, m.Config.Flags...)...).Start(m.Home() + ".log")
	if err == nil {
		m.Process = process
	}
	return err
}

// FileURL is the local address of a file in the machine's folder.
func (m *Machine) FileURL(path string) string {
	return m.server.MachinesURL() + "/" + m.Config.Name + "/folders/" + FolderName + "/files/" + api.Href(path)
}

// Describe returns what the server says of the machine.
func (m *Machine) Describe(ctx context.Context) (api.Machine, error) {
	var body bytes.Buffer
	if _, err := m.server.Client.Get(ctx, m.server.MachinesURL(), nil, &body); err != nil {
		return api.Machine{}, err
	}
	var list api.Machines
	if err := json.Unmarshal(body.Bytes(), &list); err != nil {
		return api.Machine{}, err
	}
	for _, machine := range list.Machines {
		if machine.Name == m.Config.Name {
			return machine, nil
		}
	}
	return api.Machine{}, fmt.Errorf("the server does not list the machine %s", m.Config.Name)
}

// Await waits until the server's description of the machine satisfies wanted.
func (m *Machine) Await(ctx context.Context, wanted func(api.Machine) bool) error {
	return Await(ctx, func(ctx context.Context) error {
		machine, err := m.Describe(ctx)
		if err == nil && !wanted(machine) {
			return fmt.Errorf("the machine is %+v", machine)
		}
		return err
	})
}

// AwaitCarrier waits until the machine is online over that carrier, or over any if it is "".
func (m *Machine) AwaitCarrier(ctx context.Context, carrier string) error {
	return m.Await(ctx, func(machine api.Machine) bool {
		return machine.Online && (carrier == "" || machine.Carrier == carrier)
	})
}
