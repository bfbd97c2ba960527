//go:build e2e && linux

package faults

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/agentteam/agentteam/api"
	"github.com/agentteam/agentteam/api/client"
	"github.com/agentteam/agentteam/bench/line"
	"github.com/agentteam/agentteam/bench/rig"
	"github.com/agentteam/agentteam/daemon/agent/acp/acptest"
	"github.com/agentteam/agentteam/quictransport"
	"github.com/agentteam/agentteam/server/store/storetest"
)

// patience bounds every wait. It is far above what any should take.
const patience = 2 * time.Minute

// voidDevice is a device of the desktops from which nothing reads.
const voidDevice = "void0"

// site is two nodes, PostgreSQL and nginx at one end of a line, and two desks at the other.
type site struct {
	t        *testing.T
	dir      string
	line     *line.Line
	database *database
	nodes    []*rig.Server
	desks    []*desk
	// doors are the API through nginx and at each node, and transports their connections.
	doors      []*client.Client
	transports []interface{ CloseIdleConnections() }
}

// desk is a machine whose home and folder are on a small disk. Its agent has its name.
type desk struct {
	*rig.Machine
	name, disk, folder, record string
	// fresh is set from a start until the daemon has served, since it may fail on a full disk.
	fresh bool
}

func (s *site) check(err error) {
	s.t.Helper()
	if err != nil {
		s.t.Fatal(err)
	}
}

func (s *site) await(try func(context.Context) error) error {
	ctx, cancel := context.WithTimeout(s.t.Context(), patience)
	defer cancel()
	return rig.Await(ctx, func(ctx context.Context) error {
		err := try(ctx)
		if err != nil {
			time.Sleep(40 * time.Millisecond)
		}
		return err
	})
}

func newSite(t *testing.T, dir string, diskSize int) *site {
	s := &site{t: t, dir: dir}
	binary, err := *program, error(nil)
	if binary == "" {
		binary, err = rig.Build(t.Context(), dir)
		s.check(err)
	}
	s.line, err = line.New(line.Config{RTT: 10 * time.Millisecond})
	s.check(err)
	t.Cleanup(s.line.Close)
	s.check(s.line.Desktop.IP("tuntap add "+voidDevice+" mode tun", "link set "+voidDevice+" up"))
	s.startDatabase()
	url := "https://" + s.line.ServerAddr().String()
	for i, name := range []string{"a", "b"} {
		node, err := rig.StartServer(t.Context(), rig.ServerConfig{
			Binary: binary, Dir: filepath.Join(dir, name), Host: s.line.Server, Addr: s.line.ServerAddr(), Port: uint16(7443 + i), URL: url,
			Flags: []string{"--blobs", filepath.Join(dir, "blobs")}, Env: []string{"AGENTTEAM_DATABASE=postgres://test@/postgres?sslmode=disable&host=" + s.database.dir},
		})
		s.check(err)
		t.Cleanup(node.Close)
		s.nodes = append(s.nodes, node)
		s.addDoor("http://"+node.Local, &http.Transport{})
	}
	s.startNginx(url)
	// Through nginx a Session Link is a WebSocket, and may go to either node. The other is on QUIC.
	s.addDesk("balanced", diskSize, "")
	s.addDesk("direct", diskSize, "https://"+s.nodes[0].Listen)
	return s
}

func (s *site) addDoor(url string, transport *http.Transport) {
	transport.DialContext, transport.MaxIdleConnsPerHost = s.line.Server.DialContext, 16
	s.doors, s.transports = append(s.doors, client.New(url, s.nodes[0].Token, transport)), append(s.transports, transport)
}

// startNginx runs the configuration that the manual gives.
func (s *site) startNginx(url string) {
	manual, err := os.ReadFile("../../docs/nodes.md")
	s.check(err)
	identity := filepath.Join(s.nodes[0].Config.Dir, "data", "identity.pem")
	nginx, err := rig.StartBalancer(s.line.Server, filepath.Join(s.dir, "nginx"), string(manual), strings.TrimPrefix(url, "https://")+":443", identity, s.nodes[0].Listen, s.nodes[1].Listen)
	s.check(err)
	s.t.Cleanup(nginx.Kill)
	own, err := quictransport.LoadIdentity(identity)
	s.check(err)
	trust := own.TwinConfig()
	trust.Certificates, trust.NextProtos, trust.MinVersion = nil, nil, tls.VersionTLS12
	s.addDoor(url, &http.Transport{TLSClientConfig: trust})
	s.check(s.await(func(ctx context.Context) error {
		_, err := s.front().Machines(ctx)
		return err
	}))
}

func (s *site) front() *client.Client { return s.doors[len(s.doors)-1] }

func (s *site) addDesk(name string, diskSize int, url string) {
	ctx, disk := s.t.Context(), filepath.Join(s.dir, name+"-disk")
	d := &desk{name: name, disk: disk, folder: filepath.Join(disk, "app"), record: filepath.Join(s.dir, name+"-prompts")}
	s.check(errors.Join(os.Mkdir(disk, 0o700), syscall.Mount("tmpfs", disk, "tmpfs", 0, fmt.Sprint("size=", diskSize))))
	s.t.Cleanup(func() { _ = syscall.Unmount(disk, syscall.MNT_DETACH) })
	home := filepath.Join(disk, "home")
	s.check(errors.Join(os.Mkdir(d.folder, 0o700), os.Mkdir(home, 0o700), os.Symlink(home, filepath.Join(s.nodes[0].Config.Dir, "machine-"+name))))
	s.check(os.WriteFile(filepath.Join(d.folder, "large"), large, 0o600))
	var err error
	d.Machine, err = s.nodes[0].Join(ctx, rig.MachineConfig{Name: name, Host: s.line.Desktop, Folder: s.t.TempDir()})
	s.check(err)
	_, err = d.Run(ctx, "share", d.folder, "--name", "app", "--write")
	if err == nil && url != "" {
		_, err = d.Run(ctx, "move", url)
	}
	s.check(errors.Join(err, d.AddRuntimes(map[string][]string{"scripted": acptest.Command(d.record)}), d.Start()))
	s.t.Cleanup(func() { _ = d.Stop() }) // gracefully, so that its runtime ends first
	s.check(s.await(func(ctx context.Context) error {
		_, err := s.front().Folders(ctx, name)
		return err
	}))
	_, err = s.front().CreateAgent(ctx, api.NewAgent{Name: name, Machine: name, Runtime: "scripted"})
	s.check(err)
	s.desks = append(s.desks, d)
}

// database is PostgreSQL in a PID namespace, so that a kill ends all of its processes at once.
type database struct {
	*rig.Process
	dir, log string
	command  rig.Command
}

func (s *site) startDatabase() {
	bin, err := storetest.PostgresPrograms()
	s.check(err)
	dir, err := os.MkdirTemp("", "postgres")
	s.check(errors.Join(err, os.Chown(dir, 65534, 65534)))
	s.t.Cleanup(func() { _ = os.RemoveAll(dir) })
	program := func(name string, args ...string) rig.Command {
		unprivileged := []string{"setpriv", "--reuid=65534", "--regid=65534", "--clear-groups", "--pdeathsig=keep", filepath.Join(bin, name), "-D", filepath.Join(dir, "data")}
		return rig.Command{Host: s.line.Server, Args: append(unprivileged, args...), Env: []string{"LC_ALL=C"}, Contain: true}
	}
	_, err = program("initdb", "--username=test", "--auth=trust", "--encoding=UTF8", "--no-sync").Output(s.t.Context())
	s.check(err)
	s.database = &database{dir: dir, log: filepath.Join(s.dir, "postgres.log"),
		command: program("postgres", "-k", dir, "-h", "", "-F", "-c", "shared_buffers=16MB", "-c", "dynamic_shared_memory_type=mmap")}
	s.check(s.database.start())
	s.t.Cleanup(func() { _ = s.database.Stop() })
	s.check(s.await(func(context.Context) error {
		if !strings.Contains(s.database.Log(), "ready to accept") {
			return errors.New(s.database.Tail())
		}
		return nil
	}))
}

func (d *database) start() (err error) {
	d.Process, err = d.command.Start(d.log)
	return err
}
