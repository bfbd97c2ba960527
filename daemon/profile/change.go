package profile

import (
	"crypto/rand"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/agentteam/agentteam/daemon/agent"
)

// Change is one edit of a profile. It is data, so that a command can hand it to a
// running daemon. Set one of the fields about a server, or any of those about the
// machine.
type Change struct {
	// Server is as for [Profile.Server]. Join does not use it.
	Server string `json:"server,omitempty"`
	// Confirm has a running daemon wait for the server to accept the machine, and undo
	// the change if it does not. It goes with Join or Move.
	Confirm bool `json:"confirm,omitempty"`

	// Join adds a server, whose name comes from its URL.
	Join *Server `json:"join,omitempty"`
	// Leave removes the server and its folders.
	Leave bool `json:"leave,omitempty"`
	// Move gives the server a new address.
	Move *Address `json:"move,omitempty"`
	// Share adds a folder, or changes whether it is writable.
	Share *Folder `json:"share,omitempty"`
	// Unshare is the name or the absolute path of a folder to remove.
	Unshare string `json:"unshare,omitempty"`
	// Agents says whether the server may run agents here.
	Agents *bool `json:"agents,omitempty"`

	// Each Set replaces the entry of its name, or adds it. Each Remove is a name.
	SetRuntime      *agent.RuntimeSettings `json:"set_runtime,omitempty"`
	RemoveRuntime   string                 `json:"remove_runtime,omitempty"`
	SetProvider     *agent.Provider        `json:"set_provider,omitempty"`
	RemoveProvider  string                 `json:"remove_provider,omitempty"`
	SetMCPServer    *MCPServer             `json:"set_mcp_server,omitempty"`
	RemoveMCPServer string                 `json:"remove_mcp_server,omitempty"`
	// These replace their keys whole.
	MaxProcesses     *uint16         `json:"max_processes,omitempty"`
	MaxTrajectoryMiB *uint32         `json:"max_trajectory_mib,omitempty"`
	ShellEnv         *agent.ShellEnv `json:"shell_env,omitempty"`
	Desktop          *Desktop        `json:"desktop,omitempty"`
}

// Address is where a server is, and whose certificates count there.
type Address struct {
	URL    string `json:"url"`
	CAFile string `json:"ca_file,omitempty"`
}

// apply returns the name of the server that it changed.
func (p *Profile) apply(change Change) (string, error) {
	if change.Join != nil {
		return p.join(*change.Join)
	}
	if !change.Leave && change.Move == nil && change.Share == nil && change.Unshare == "" && change.Agents == nil {
		return "", p.configure(change)
	}
	s, err := p.Server(change.Server)
	if err != nil {
		return "", err
	}
	name := s.Name
	switch {
	case change.Leave:
		p.Servers = slices.DeleteFunc(p.Servers, func(other Server) bool { return other.Name == name })
	case change.Move != nil:
		s.URL, s.CAFile = change.Move.URL, change.Move.CAFile
	case change.Share != nil:
		err = s.share(*change.Share)
	case change.Unshare != "":
		err = s.unshare(change.Unshare)
	default:
		s.Agents = *change.Agents
	}
	return name, err
}

// ErrNoEntry is the removal of something that the profile does not have.
var ErrNoEntry = errors.New("the profile has no such entry")

func (p *Profile) configure(c Change) error {
	if c == (Change{Server: c.Server}) || c.Confirm {
		return errors.New("the change says nothing about a server")
	}
	replace(&p.MaxProcesses, c.MaxProcesses)
	replace(&p.MaxTrajectoryMiB, c.MaxTrajectoryMiB)
	replace(&p.ShellEnv, c.ShellEnv)
	replace(&p.Desktop, c.Desktop)
	return errors.Join(
		editList(&p.Runtimes, c.SetRuntime, c.RemoveRuntime, func(r agent.RuntimeSettings) string { return r.Name }),
		editList(&p.Providers, c.SetProvider, c.RemoveProvider, func(p agent.Provider) string { return p.Name }),
		editList(&p.MCPServers, c.SetMCPServer, c.RemoveMCPServer, func(m MCPServer) string { return m.Name }),
	)
}

func replace[T any](value, with *T) {
	if with != nil {
		*value = *with
	}
}

func editList[T any](list *[]T, set *T, remove string, nameOf func(T) string) error {
	find := func(name string) int {
		return slices.IndexFunc(*list, func(entry T) bool { return strings.EqualFold(nameOf(entry), name) })
	}
	if remove != "" {
		i := find(remove)
		if i < 0 {
			return fmt.Errorf("%w: %q", ErrNoEntry, remove)
		}
		*list = slices.Delete(*list, i, i+1)
	}
	if set == nil {
		return nil
	}
	if i := find(nameOf(*set)); i >= 0 {
		(*list)[i] = *set
	} else {
		*list = append(*list, *set)
	}
	return nil
}

// CanJoin refuses a second place on a server, unless it is known to be in another
// workspace. Taking over the first would hand its folders to whoever made the new invite.
func (p *Profile) CanJoin(server Server) error {
	for _, s := range p.Servers {
		if s.Pin == server.Pin && (s.WorkspaceID == server.WorkspaceID || s.WorkspaceID == "" || server.WorkspaceID == "") {
			return fmt.Errorf(`this machine has already joined that server, as %q at %s: run "agentteam move URL" if the server has moved, or "agentteam leave --server %s" before you join it anew`, s.Machine, s.URL, s.Name)
		}
	}
	return nil
}

func (p *Profile) join(server Server) (string, error) {
	if err := p.CanJoin(server); err != nil {
		return "", err
	}
	address, err := url.Parse(server.URL)
	if err != nil {
		return "", err
	}
	host := nameFrom(address.Hostname(), "server")
	server.Name = host
	for n := 2; ; n++ {
		if _, err := p.Server(server.Name); err != nil {
			break
		}
		server.Name = fmt.Sprintf("%s-%d", host, n)
	}
	p.Servers = append(p.Servers, server)
	return server.Name, nil
}

// SharedAs returns the name that dir has on a server, if any. Sharing it again under
// another would leave the first share with the access that it had.
func SharedAs(home, server, dir string) string {
	p, err := Load(home)
	if err != nil {
		return "" // The change that follows reports it.
	}
	if s, err := p.Server(server); err == nil {
		if i := slices.IndexFunc(s.Folders, func(f Folder) bool { return sameDir(f.Path, dir) }); i >= 0 {
			return s.Folders[i].Name
		}
	}
	return ""
}

func sameDir(a, b string) bool {
	a, b = filepath.Clean(expand(a)), filepath.Clean(expand(b))
	one, _ := os.Stat(a)
	other, _ := os.Stat(b)
	return a == b || os.SameFile(one, other)
}

func (s *Server) share(f Folder) error {
	i := slices.IndexFunc(s.Folders, f.namesake)
	switch {
	case i < 0:
		f.ID = strings.ToLower(rand.Text()[:12])
		s.Folders = append(s.Folders, f)
	case sameDir(s.Folders[i].Path, f.Path):
		s.Folders[i].Write = f.Write
	default:
		return fmt.Errorf(`the name %q is taken by %s: choose another with --name, or run "agentteam unshare %[1]s" first`, s.Folders[i].Name, s.Folders[i].Path)
	}
	return nil
}

func (s *Server) unshare(which string) error {
	before := len(s.Folders)
	s.Folders = slices.DeleteFunc(s.Folders, func(f Folder) bool {
		return f.namesake(Folder{Name: which}) || filepath.IsAbs(which) && sameDir(f.Path, which)
	})
	if len(s.Folders) == before {
		return fmt.Errorf(`%q is not shared with %s: "agentteam status" lists what is`, which, s.Name)
	}
	return nil
}
