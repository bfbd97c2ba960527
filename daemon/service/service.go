// Package service has the system start a user's daemon, and keep it running.
//
// The daemon runs as that user, with no more rights than they have: as a unit of their
// own systemd, as a launchd agent, or as a task of Windows' scheduler. The code for all
// three is built everywhere, so that one system's tests can check each file.
package service

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/agentteam/agentteam/daemon/profile"
)

// carried are the variables that the daemon itself reads, and a service would lack.
// Those that name a file must find it from any directory.
var (
	carried      = []string{"HTTPS_PROXY", "HTTP_PROXY", "NO_PROXY", "SSL_CERT_DIR", "AGENTTEAM_LOG"}
	carriedFiles = []string{"AGENTTEAM_CA_FILE", "SSL_CERT_FILE"}
)

// ErrNotInstalled is the error of anything but installing, when there is no service.
var ErrNotInstalled = errors.New(`the service is not installed: "agentteam service install" does that`)

// manager is one system's way to run a service.
type manager interface {
	path(*Service) string
	file(*Service) ([]byte, error)
	// register follows the writing of the file. Its note says what the system would not allow.
	register(context.Context, *Service) (note string, err error)
	unregister(context.Context, *Service) error
	start(context.Context, *Service) error
	stop(context.Context, *Service) error
}

// Service is the daemon of one home, as the system knows it.
type Service struct {
	// UntilLogout ties the daemon to the user's login session. Only installing reads it.
	UntilLogout bool

	manager             manager
	name, home, program string
	// userHome is the user's own directory, and uid their number or, on Windows, SID.
	userHome, uid string
	env           []variable
	run           func(ctx context.Context, command ...string) error
}

type variable struct{ Name, Value string }

// For returns the service of a home, which need not be installed.
func For(home string) (*Service, error) {
	managers := map[string]manager{"linux": systemd{}, "darwin": launchd{}, "windows": scheduler{}}
	s := &Service{manager: managers[runtime.GOOS], name: "agentteam", home: home, run: run}
	if s.manager == nil {
		return nil, fmt.Errorf(`there is no service for %s: have the system run "agentteam daemon"`, runtime.GOOS)
	}
	me, err := user.Current()
	if err != nil {
		return nil, err
	}
	s.uid = me.Uid
	if s.userHome, err = os.UserHomeDir(); err != nil {
		return nil, err
	}
	if home != filepath.Join(s.userHome, ".agentteam") {
		sum := sha256.Sum256([]byte(home))
		s.name += fmt.Sprintf("-%x", sum[:4])
	}
	for _, entry := range os.Environ() {
		name, value, _ := strings.Cut(entry, "=")
		if path := strings.TrimSpace(value); path != "" && slices.Contains(carriedFiles, name) {
			if value, err = profile.Absolute(path); err != nil {
				return nil, err
			}
		} else if !slices.Contains(carried, strings.ToUpper(name)) {
			continue
		}
		s.env = append(s.env, variable{name, value})
	}
	s.program, err = program()
	return s, err
}

// program prefers the path that was typed to where its links lead, since a package
// manager's next version is somewhere else.
func program() (string, error) {
	self, err := os.Executable()
	if err != nil {
		return "", err
	}
	typed, _ := exec.LookPath(os.Args[0])
	one, _ := os.Stat(typed)
	if other, _ := os.Stat(self); os.SameFile(one, other) {
		return filepath.Abs(typed)
	}
	return self, nil
}

func (s *Service) args() []string { return []string{"daemon", "--owner", "service", "--home", s.home} }

// Path is the file that describes the service.
func (s *Service) Path() string { return s.manager.path(s) }

// Installed returns [ErrNotInstalled] if the service is not.
func (s *Service) Installed() error {
	_, err := os.Stat(s.Path())
	if errors.Is(err, fs.ErrNotExist) {
		return ErrNotInstalled
	}
	return err
}

// Install has the daemon start by itself from now on, but does not start it. The note,
// if any, says why it will end at logout. A failure leaves the file as it was.
func (s *Service) Install(ctx context.Context) (note string, err error) {
	earlier, missing := os.ReadFile(s.Path())
	if err := s.write(); err != nil {
		return "", err
	}
	if note, err = s.manager.register(ctx, s); err == nil {
		return note, nil
	} else if missing != nil {
		return "", errors.Join(err, os.Remove(s.Path()))
	}
	return "", errors.Join(err, profile.WriteFile(s.Path(), earlier))
}

// write makes a private file, since a proxy's URL may hold a password.
func (s *Service) write() error {
	all := fmt.Sprint(s.program, s.home, s.env)
	if !utf8.ValidString(all) || strings.ContainsFunc(all, unicode.IsControl) {
		return errors.New("a service cannot hold the control character or invalid UTF-8 that is in this program's path, AGENTTEAM_HOME or a proxy's variable")
	}
	text, err := s.manager.file(s)
	if err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(s.Path()), 0o700); err != nil {
		return err
	}
	return profile.WriteFile(s.Path(), text)
}

// Uninstall removes a service that has been stopped. The home stays.
func (s *Service) Uninstall(ctx context.Context) error {
	if err := s.manager.unregister(ctx, s); err != nil {
		return err
	}
	return os.RemoveAll(s.Path())
}

// Start asks the system to start the daemon, and does not wait for it.
func (s *Service) Start(ctx context.Context) error { return s.manager.start(ctx, s) }

// Stop has the system end the daemon, and not restart it before the next boot or login.
// Windows does so abruptly, so ask the daemon itself first.
func (s *Service) Stop(ctx context.Context) error { return s.manager.stop(ctx, s) }

func run(ctx context.Context, command ...string) error {
	output, err := exec.CommandContext(ctx, command[0], command[1:]...).CombinedOutput()
	if err != nil {
		return fmt.Errorf("%s failed (%w) %s", strings.Join(command, " "), err, strings.TrimSpace(string(output)))
	}
	return nil
}
