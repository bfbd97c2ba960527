package profile

import (
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"slices"
)

// Change is one edit of a profile. It is data, so that a command can hand it to a
// running daemon. Set one of the fields after Server.
type Change struct {
	// Server is as for [Profile.Server]. Join does not use it.
	Server string `json:"server,omitempty"`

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
		err = errors.New("the change is empty")
	}
	return name, err
}

// CanJoin refuses a second place on a server. Taking over the first would hand
// its folders to whoever made the new invite.
func (p *Profile) CanJoin(server Server) error {
	for _, s := range p.Servers {
		if s.Pin == server.Pin {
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
