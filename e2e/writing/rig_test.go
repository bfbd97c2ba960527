//go:build e2e

package writing

import (
	"context"
	"fmt"
	"io/fs"
	"log/slog"
	"net/http"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/agentteam/agentteam/api/client"
	"github.com/agentteam/agentteam/bench/rig"
	"github.com/agentteam/agentteam/daemon"
	"github.com/agentteam/agentteam/daemon/profile"
	"github.com/agentteam/agentteam/quictransport"
	"github.com/agentteam/agentteam/server"
	"github.com/agentteam/agentteam/server/store"
)

var (
	silent   = slog.New(slog.DiscardHandler)
	carriers = []quictransport.Carrier{quictransport.QUIC, quictransport.WebSocket, quictransport.HTTP2}
)

func must[T any](value T, err error) T {
	check(err)
	return value
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}

// site is a server with a client of it.
type site struct {
	*client.Client
	server   *server.Server
	data     *server.Data
	token    string
	machines atomic.Int32
}

func newSite(t *testing.T) *site {
	s := &site{data: must(server.OpenData(t.Context(), t.TempDir()))}
	s.token = must(s.data.Token(t.Context(), store.PersonalToken))
	ctx, stop := context.WithCancel(context.Background())
	s.server = must(server.Listen(ctx, s.data, server.Config{Listen: "127.0.0.1:0", LocalListen: "127.0.0.1:0", Logger: silent}))
	var serving sync.WaitGroup
	serving.Go(func() { check(s.server.Serve(ctx)) })
	s.Client = s.clientAt(t, s.server.Addr().String())
	t.Cleanup(func() {
		stop()
		serving.Wait()
		s.data.Close()
	})
	return s
}

func (s *site) clientAt(t *testing.T, address string) *client.Client {
	transport := must(quictransport.NewDialer(quictransport.DialerConfig{URL: "https://" + address, Pin: s.data.Pin()})).HTTPTransport()
	t.Cleanup(transport.CloseIdleConnections)
	return client.New("https://"+address, s.token, transport)
}

// desk is a daemon behind a relay. It shares the writable folder "app".
type desk struct {
	name, dir, home string
	relay           *rig.Relay
	// stop returns once no request is running any more.
	stop func() error
}

func (s *site) newDesk(t *testing.T, carrier quictransport.Carrier, files ...string) *desk {
	d := &desk{name: fmt.Sprint("desk", s.machines.Add(1)), dir: tree(t, files...), home: t.TempDir(), relay: newRelay(t, s.server.Addr().String())}
	running := must(daemon.Start(t.Context(), daemon.Config{Home: d.home, Carrier: carrier, Logger: silent, Profile: &profile.Profile{Servers: []profile.Server{{
		Name: "work", URL: "https://" + d.relay.Address, Pin: s.data.Pin(), Machine: d.name, Key: must(s.data.MachineKey(t.Context(), d.name)),
		Folders: []profile.Folder{{Name: "app", Path: d.dir, Write: true}},
	}}}}))
	d.stop = sync.OnceValue(running.Close)
	t.Cleanup(func() { check(d.stop()) })
	check(running.Await(t.Context()))
	return d
}

func (d *desk) at(path string) client.Location {
	return client.Location{Machine: d.name, Folder: "app", Path: path}
}

func (s *site) request(t *testing.T, d *desk, method, route string) *http.Request {
	url := s.server.LocalURL() + "/api/v1/workspaces/default/machines/" + d.name + "/folders/app/" + route
	req := must(http.NewRequestWithContext(t.Context(), method, url, nil))
	req.Header.Set("Authorization", "Bearer "+s.token)
	return req
}

// tree makes a directory from pairs of a name and its content.
func tree(t *testing.T, files ...string) string {
	dir := t.TempDir()
	for ; len(files) > 0; files = files[2:] {
		check(os.MkdirAll(filepath.Dir(filepath.Join(dir, files[0])), 0o700))
		check(os.WriteFile(filepath.Join(dir, files[0]), []byte(files[1]), 0o600))
	}
	return dir
}

func bundle(dir string) *client.Bundle {
	var b client.Bundle
	check(b.Add(dir, "."))
	return &b
}

// contents describes all that is in a directory.
func contents(dir string) (text string) {
	check(filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && path != dir {
			content, _ := os.ReadFile(path)
			text += fmt.Sprintf("%q %v %q\n", path[len(dir):], must(entry.Info()).Mode(), content)
		}
		return err
	}))
	return text
}

func newRelay(t *testing.T, server string) *rig.Relay {
	relay := must(rig.NewRelay(server))
	t.Cleanup(relay.Close)
	return relay
}
