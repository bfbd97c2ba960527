package peer

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"net/netip"
	"os"
	"path/filepath"
	"time"

	"github.com/agentteam/agentteam/bench/line"
	"github.com/agentteam/agentteam/bench/rig"
)

// restartPause is how long a desktop side that came too early waits before its next try.
const restartPause = 200 * time.Millisecond

// Site says where a tunnel runs and what it serves.
type Site struct {
	Server, Desktop *line.Host
	ServerAddr      netip.Addr
	// Dir takes the tunnel's state and logs. Folder holds the files.
	Dir, Folder string
}

// Tunnel is a running peer.
type Tunnel struct {
	// URL is the folder's address for Client, which sits on the server's host.
	URL    string
	Client *rig.Client

	files           *http.Server
	server, desktop *rig.Process
}

// Start runs both sides and waits until a request gets through.
func (p Peer) Start(ctx context.Context, site Site) (*Tunnel, error) {
	shared := filepath.Join(site.Dir, "shared")
	if err := os.MkdirAll(shared, 0o700); err != nil {
		return nil, err
	}
	listener, err := site.Desktop.Listen("tcp", rig.Loopback.String()+":0")
	if err != nil {
		return nil, err
	}
	t := &Tunnel{Client: rig.NewClient(site.Server, ""), files: &http.Server{Handler: http.FileServer(http.Dir(site.Folder))}}
	go func() { _ = t.files.Serve(listener) }() // until Close
	if err := t.connect(ctx, p, site, "BENCH_FILES="+listener.Addr().String(), "BENCH_DIR="+shared); err != nil {
		t.Close()
		return nil, fmt.Errorf("start %s: %w\n%s", p.Name, err, t.Logs())
	}
	return t, nil
}

func (t *Tunnel) connect(ctx context.Context, p Peer, site Site, env ...string) error {
	ports, err := rig.FreePorts(site.Server, site.ServerAddr, rig.Loopback)
	if err != nil {
		return err
	}
	t.URL = "http://" + ports[1] + "/"
	start := func(side string, host *line.Host) (*rig.Process, error) {
		env := append([]string{"BENCH_SIDE=" + side, "BENCH_TUNNEL=" + ports[0], "BENCH_PUBLIC=" + ports[1]}, env...)
		return rig.Command{Host: host, Args: p.Args, Env: env, Contain: true}.Start(filepath.Join(site.Dir, side+".log"))
	}
	if t.server, err = start("server", site.Server); err != nil {
		return err
	}
	return rig.Await(ctx, func(ctx context.Context) (err error) {
		if t.server.Exited() {
			return rig.ErrExited
		}
		if t.desktop == nil || t.desktop.Exited() {
			time.Sleep(restartPause)
			if t.desktop, err = start("desktop", site.Desktop); err != nil {
				return err
			}
		}
		_, err = t.Client.Get(ctx, t.URL, nil, io.Discard)
		return err
	})
}

// Logs returns the end of both sides' output.
func (t *Tunnel) Logs() (logs string) {
	for _, process := range t.processes() {
		logs += process.Tail() + "\n"
	}
	return logs
}

// Close ends both sides and the file server.
func (t *Tunnel) Close() {
	t.Client.Close()
	for _, process := range t.processes() {
		process.Kill()
	}
	_ = t.files.Close()
}

func (t *Tunnel) processes() (started []*rig.Process) {
	for _, process := range []*rig.Process{t.desktop, t.server} {
		if process != nil {
			started = append(started, process)
		}
	}
	return started
}
