package profile

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"path/filepath"
	"slices"
	"strings"

	"github.com/agentteam/agentteam/quictransport"
)

// fault is a wrong value, with the YAML path that leads to its line.
type fault struct {
	at string
	error
}

func serverPath(i int) string    { return fmt.Sprintf("$.servers[%d]", i) }
func folderPath(i, j int) string { return fmt.Sprintf("%s.folders[%d]", serverPath(i), j) }

func (p *Profile) check() *fault {
	for i, s := range p.Servers {
		if key, err := s.check(p.Servers[:i]); err != nil {
			return &fault{serverPath(i) + key, err}
		}
		for j, f := range s.Folders {
			if key, err := f.check(s.Folders[:j]); err != nil {
				return &fault{folderPath(i, j) + key, err}
			}
		}
	}
	return cmp.Or(p.checkAgents(), p.checkSettings())
}

func (s *Server) check(earlier []Server) (key string, err error) {
	if s.Name == "" || s.URL == "" || s.Key == "" {
		return "", errors.New("a server needs a name, a url and a key")
	}
	if s.Pin == (quictransport.Pin{}) {
		return ".pin", errors.New("the server's pin is missing or damaged: it is sha256// and 44 characters of base64")
	}
	if err := checkName(s.Name); err != nil {
		return ".name", err
	}
	if slices.ContainsFunc(earlier, func(other Server) bool { return strings.EqualFold(other.Name, s.Name) }) {
		return ".name", fmt.Errorf("two servers are named %q", s.Name)
	}
	if _, err := quictransport.NewDialer(quictransport.DialerConfig{URL: s.URL, Proxy: http.ProxyURL(nil)}); err != nil {
		return ".url", err
	}
	if s.CAFile != "" {
		return ".ca_file", checkPath(s.CAFile)
	}
	return "", nil
}

func (f Folder) check(earlier []Folder) (key string, err error) {
	if f.Name == "" || f.Path == "" {
		return "", errors.New(`a folder needs a name and a path (a lone ~ must be in quotes)`)
	}
	if err := checkName(f.Name); err != nil {
		return ".name", err
	}
	if slices.ContainsFunc(earlier, f.namesake) {
		return ".name", fmt.Errorf("two folders of one server are named %q", f.Name)
	}
	return ".path", checkPath(f.Path)
}

func (f Folder) namesake(other Folder) bool { return strings.EqualFold(f.Name, other.Name) }

// checkPath refuses what would depend on where the daemon was started.
func checkPath(path string) error {
	if !filepath.IsAbs(expand(path)) {
		return fmt.Errorf("the path %q must be absolute or start with ~/", path)
	}
	return nil
}
