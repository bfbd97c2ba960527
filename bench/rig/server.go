package rig

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"net/netip"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/agentteam/agentteam/api"
	"github.com/agentteam/agentteam/bench/line"
)

// ServerConfig says where and how to run "agentteam server".
type ServerConfig struct {
	Binary string
	// Dir takes the state and the logs of the server and of its machines.
	Dir  string
	Host *line.Host
	// Addr is the address to listen on, by default loopback. Port is by default a free one.
	Addr netip.Addr
	Port uint16
	// URL is what join strings name, if not the listener itself: a reverse proxy, say.
	URL        string
	Flags, Env []string
}

// Server is a server process and the machines that have joined it.
type Server struct {
	// Process is the latest run. After Stop or Kill, Start makes another on the same ports.
	*Process
	// Config may be changed before the next Start.
	Config ServerConfig
	// Listen is the HOST:PORT for daemons, and Local that of the plain HTTP API on the server's host.
	Listen, Local string
	// Token is the first user's. Client presents it, from the server's host.
	Token  string
	Client *Client

	mu       sync.Mutex
	machines []*Machine
}

// StartServer starts a new server and waits until it answers.
func StartServer(ctx context.Context, config ServerConfig) (*Server, error) {
	if err := os.MkdirAll(config.Dir, 0o700); err != nil {
		return nil, err
	}
	ports, err := FreePorts(config.Host, cmp.Or(config.Addr, Loopback), Loopback)
	if err != nil {
		return nil, err
	}
	s := &Server{Config: config, Listen: ports[0], Local: ports[1]}
	if config.Port != 0 {
		s.Listen = netip.AddrPortFrom(cmp.Or(config.Addr, Loopback), config.Port).String()
	}
	if err := s.Start(ctx); err != nil {
		return nil, err
	}
	if s.Token, err = s.Run(ctx, "token"); err != nil {
		s.Kill()
		return nil, err
	}
	s.Client = NewClient(config.Host, s.Token)
	return s, nil
}

func (s *Server) command(args ...string) Command {
	dir := s.Config.Dir
	return Command{
		Host: s.Config.Host,
		Args: slices.Concat([]string{s.Config.Binary, "server"}, args, []string{"--data", filepath.Join(dir, "data")}),
		Env:  append([]string{"AGENTTEAM_HOME=" + filepath.Join(dir, "home")}, s.Config.Env...),
	}
}

// Run runs "agentteam server ARGS" on this server's data and returns what it prints.
func (s *Server) Run(ctx context.Context, args ...string) (string, error) {
	return s.command(args...).Output(ctx)
}

// Start starts the server's process and waits until it answers.
func (s *Server) Start(ctx context.Context) error {
	flags := []string{"--listen", s.Listen, "--local-listen", s.Local, "--url", cmp.Or(s.Config.URL, "https://"+s.Listen)}
	process, err := s.command(append(flags, s.Config.Flags...)...).Start(filepath.Join(s.Config.Dir, "server.log"))
	if err != nil {
		return err
	}
	s.Process = process
	client := NewClient(s.Config.Host, "")
	defer client.Close()
	err = Await(ctx, func(ctx context.Context) error {
		if s.Exited() {
			return ErrExited
		}
		_, err := client.Get(ctx, "http://"+s.Local+"/healthz", nil, io.Discard)
		return err
	})
	if err != nil {
		s.Kill()
		return fmt.Errorf("start the server: %w\n%s", err, s.Tail())
	}
	return nil
}

// MachinesURL is the local address of the default workspace's machines.
func (s *Server) MachinesURL() string {
	return "http://" + s.Local + api.Prefix + "/workspaces/" + api.DefaultWorkspace + "/machines"
}

// Logs returns the end of the server's log and of each daemon's.
func (s *Server) Logs() string {
	var logs []string
	for _, process := range s.processes() {
		logs = append(logs, process.Tail())
	}
	return strings.Join(logs, "\n")
}

// Close kills the server and its machines' daemons. Their files stay.
func (s *Server) Close() {
	s.Client.Close()
	for _, process := range s.processes() {
		process.Kill()
	}
}

func (s *Server) processes() []*Process {
	s.mu.Lock()
	defer s.mu.Unlock()
	processes := []*Process{s.Process}
	for _, machine := range s.machines {
		if machine.Process != nil {
			processes = append(processes, machine.Process)
		}
	}
	return processes
}
