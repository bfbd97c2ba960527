package profile

import (
	"cmp"
	"crypto/x509"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"unicode/utf8"

	"github.com/agentteam/agentteam/api/endpoint"
	"github.com/agentteam/agentteam/daemon/folder"
)

// Home returns the directory of this user's state, which need not exist yet.
func Home() (string, error) {
	return Absolute(cmp.Or(strings.TrimSpace(os.Getenv("AGENTTEAM_HOME")), "~/.agentteam"))
}

// Absolute resolves a path as a person typed it, "~" included.
func Absolute(path string) (string, error) {
	if path = expand(path); inUserHome(path) {
		return "", fmt.Errorf("%s cannot be found, because HOME is not set", path)
	}
	return filepath.Abs(path)
}

func inUserHome(path string) bool {
	return path == "~" || strings.HasPrefix(filepath.ToSlash(path), "~/")
}

func expand(path string) string {
	if home, err := os.UserHomeDir(); err == nil && inUserHome(path) {
		return filepath.Join(home, path[1:])
	}
	return path
}

// NewFolder checks that dir may be shared. An empty name is taken from dir. Unless
// broad is set, it refuses the user's home directory and everything above it.
func NewFolder(dir, name string, writable, broad bool) (Folder, error) {
	if dir == "" {
		return Folder{}, errors.New(`the directory's name is empty: say "." for the current one`)
	}
	dir, err := Absolute(dir)
	if err != nil {
		return Folder{}, err
	}
	info, err := os.Stat(dir)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return Folder{}, fmt.Errorf("there is no directory %s", dir)
	case err != nil:
		return Folder{}, err
	case !info.IsDir():
		return Folder{}, fmt.Errorf("%s is not a directory: share the directory that holds it", dir)
	case !utf8.ValidString(dir):
		return Folder{}, fmt.Errorf("the path %q is not UTF-8, so the profile cannot hold it: share a symbolic link to it", dir)
	case folder.IsPrivate(dir):
		return Folder{}, fmt.Errorf("%s is never served: it or a directory above it has a file %s, which marks AgentTeam's own state and its keys", dir, endpoint.PrivateMarker)
	case !broad && holdsUserHome(dir, info):
		return Folder{}, fmt.Errorf("%s holds all of your files, SSH keys and saved logins among them: share a directory inside it, or add --broad if you mean it", dir)
	}
	dir = asListed(dir)
	f := Folder{Name: cmp.Or(strings.TrimSpace(name), nameFrom(filepath.Base(dir), "folder")), Path: dir, Write: writable}
	return f, checkName(f.Name)
}

// holdsUserHome compares files and not names, so no link or other spelling gets by.
func holdsUserHome(dir string, info fs.FileInfo) bool {
	if parent, err := os.Stat(dir + string(os.PathSeparator) + ".."); err == nil && os.SameFile(info, parent) {
		return true // the top of a disk
	}
	home, _ := os.UserHomeDir()
	home, _ = filepath.EvalSymlinks(home)
	for below := ""; filepath.IsAbs(home) && home != below; below, home = home, filepath.Dir(home) {
		if above, err := os.Stat(home); err == nil && os.SameFile(info, above) {
			return true
		}
	}
	return false
}

// Roots returns the system's certificate authorities, with those in caFile and in
// the file that AGENTTEAM_CA_FILE names. It returns nil if there are no such files,
// which means the system's alone.
func Roots(caFile string) (*x509.CertPool, error) {
	var roots *x509.CertPool
	for _, path := range []string{caFile, strings.TrimSpace(os.Getenv("AGENTTEAM_CA_FILE"))} {
		if path == "" {
			continue
		}
		text, err := readText(expand(path))
		if err != nil {
			return nil, fmt.Errorf("read the CA file: %w", err)
		}
		if roots == nil {
			if roots, err = x509.SystemCertPool(); err != nil {
				return nil, err
			}
		}
		if !roots.AppendCertsFromPEM(text) {
			return nil, fmt.Errorf(`the CA file %s holds no PEM certificate: if it is DER, convert it with "openssl x509 -inform der"`, path)
		}
	}
	return roots, nil
}
