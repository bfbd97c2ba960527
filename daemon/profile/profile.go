// Package profile keeps a machine's settings: the servers that it has joined, and
// the folders that each may see.
//
// The profile is one YAML file in the daemon's home, which people may edit. [Load]
// reads and checks it, and [Prepare] applies a [Change] to it.
// Only the holder of the home's lock may save it: see package control. A running
// daemon does all that through its [Manager].
package profile

import (
	"errors"
	"fmt"
	"regexp"
	"strings"
	"unicode/utf8"

	"github.com/agentteam/agentteam/daemon/agent"
	"github.com/agentteam/agentteam/daemon/folder"
	"github.com/agentteam/agentteam/quictransport"
)

// Profile is the whole file.
type Profile struct {
	Servers []Server `yaml:"servers"`
	// MaxProcesses caps the runtimes that run at once. A daemon reads it when it starts.
	MaxProcesses uint16 `yaml:"max_processes,omitempty"`
	// MaxTrajectoryMiB is read through [Profile.TrajectoryMiB].
	MaxTrajectoryMiB uint32 `yaml:"max_trajectory_mib,omitempty"`
	// Settings are the keys runtimes, providers and shell_env.
	agent.Settings `yaml:",inline"`
	MCPServers     []MCPServer `yaml:"mcp_servers,omitempty"`
	// Skills are folders with a SKILL.md that every agent here gets: see [Profile.SkillDirs].
	Skills []string `yaml:"skills,omitempty"`
	// ExecTools is nil for every tool: see [Profile.Exposes].
	ExecTools *[]string `yaml:"exec_tools,omitempty"`
	Desktop   Desktop   `yaml:"desktop,omitempty"`
}

// Server is this machine's place on one server.
type Server struct {
	// Name is what commands call the server on this machine.
	Name string            `yaml:"name"`
	URL  string            `yaml:"url"`
	Pin  quictransport.Pin `yaml:"pin"`
	// CAFile holds certificate authorities to trust beside the system's.
	CAFile string `yaml:"ca_file,omitempty"`
	// Machine is this machine's name there, and Key is its secret.
	Machine string `yaml:"machine"`
	Key     string `yaml:"key"`
	// MachineID and WorkspaceID are what the server gave when the machine joined.
	MachineID   string `yaml:"machine_id,omitempty"`
	WorkspaceID string `yaml:"workspace_id,omitempty"`
	// Agents lets the server run agents here.
	Agents  bool     `yaml:"agents"`
	Folders []Folder `yaml:"folders,omitempty"`
}

// Folder is a directory that is shared with one server.
type Folder struct {
	Name string `yaml:"name"`
	// Path is absolute, or starts with "~".
	Path  string `yaml:"path"`
	Write bool   `yaml:"write"`
	// ID is new with each [Change.Share] that adds the folder, so that what was opened to
	// others before it was unshared stays closed.
	ID string `yaml:"id,omitempty" json:"-"`
}

// ErrNotJoined is the error of a command that needs a server when there is none.
var ErrNotJoined = errors.New(`this machine has joined no server: run "agentteam server invite" on one, then "agentteam join" here`)

// Server finds a server by its name or URL. An empty name means the only one.
func (p *Profile) Server(name string) (*Server, error) {
	var names []string
	for i := range p.Servers {
		s := &p.Servers[i]
		if strings.EqualFold(s.Name, name) || s.URL == name || name == "" && len(p.Servers) == 1 {
			return s, nil
		}
		names = append(names, s.Name)
	}
	switch {
	case len(names) == 0:
		return nil, ErrNotJoined
	case name == "":
		return nil, fmt.Errorf("this machine has joined several servers: choose one with --server (%s)", strings.Join(names, ", "))
	}
	return nil, fmt.Errorf("this machine has joined no server named %q, only %s", name, strings.Join(names, ", "))
}

// Shares returns the server's folders as they are served.
func (s *Server) Shares() []folder.Share {
	shares := make([]folder.Share, len(s.Folders))
	for i, f := range s.Folders {
		shares[i] = folder.Share{Name: f.Name, Dir: expand(f.Path), Writable: f.Write, Nonce: f.ID}
	}
	return shares
}

// Dialer reaches the server with the trust that the profile gives it.
func (s *Server) Dialer(carrier quictransport.Carrier) (*quictransport.Dialer, error) {
	roots, err := Roots(s.CAFile)
	if err != nil {
		return nil, err
	}
	return quictransport.NewDialer(quictransport.DialerConfig{URL: s.URL, Pin: s.Pin, Roots: roots, Carrier: carrier})
}

// A name stands in URLs and in MACHINE:FOLDER/PATH, so it has no separators.
var (
	// A pattern for a whole good name would take megabytes to compile, at every start.
	badNameStart   = regexp.MustCompile(`^(?:$|[\pM.-])`)
	mcpNamePattern = regexp.MustCompile(`^[\w-]{1,32}$`)
	notInName      = regexp.MustCompile(`[^\pL\pM\pN_.-]+`)
)

func checkName(name string) error {
	// Counted in the pattern, the length would cost every start megabytes to compile.
	if badNameStart.MatchString(name) || notInName.MatchString(name) || utf8.RuneCountInString(name) > 64 {
		return fmt.Errorf(`%q cannot be a name: use up to 64 letters, digits, "_", "." and "-", and start with neither of the last two`, name)
	}
	return nil
}

// nameFrom makes a name out of text, or returns otherwise if nothing is left.
func nameFrom(text, otherwise string) string {
	name := []rune(strings.Trim(notInName.ReplaceAllString(text, "-"), ".-"))
	if name := string(name[:min(len(name), 60)]); checkName(name) == nil {
		return name
	}
	return otherwise
}
