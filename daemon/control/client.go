package control

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"strings"
	"time"

	"github.com/agentteam/agentteam/daemon/channel"
	"github.com/agentteam/agentteam/daemon/profile"
)

// ErrNotRunning means that no receipt names a live process.
var ErrNotRunning = errors.New("no daemon is running")

// loopback uses no proxy and follows no redirect, so the capability goes to the
// receipt's address alone.
var loopback = &http.Transport{DisableKeepAlives: true, ResponseHeaderTimeout: 30 * time.Second}

// Client talks to a daemon whose identity has been checked.
type Client struct {
	Identity
	url, capability string
}

// Attach finds the daemon of a home. It takes no lock and writes nothing.
func Attach(ctx context.Context, home string) (*Client, error) {
	r, err := readReceipt(home)
	if errors.Is(err, fs.ErrPermission) {
		return nil, err
	}
	// The process comes first: a dead daemon's port may be someone else's by now.
	if err != nil || !r.Process.alive() {
		return nil, ErrNotRunning
	}
	if r.APIVersion != apiVersion {
		return nil, fmt.Errorf("the running daemon is version %s, which this command cannot talk to: restart it", r.Version)
	}
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	c := &Client{r.Identity, r.URL, r.Capability}
	var claimed Identity
	if err := c.call(ctx, http.MethodGet, identityRoute, nil, &claimed); err != nil || claimed != r.Identity {
		return nil, unhealthy(home)
	}
	return c, nil
}

// Status is a daemon's account of itself.
type Status struct {
	Running bool             `json:"running"`
	PID     int              `json:"pid,omitempty"`
	Version string           `json:"version,omitempty"`
	Servers []channel.Status `json:"servers"`
}

// Ask returns the status of a home's daemon, or [ErrNotRunning].
func Ask(ctx context.Context, home string) (Status, error) {
	c, err := Attach(ctx, home)
	if err != nil {
		return Status{}, err
	}
	status := Status{Running: true, PID: c.Process.PID, Version: c.Version}
	err = c.call(ctx, http.MethodGet, serversRoute, nil, &status.Servers)
	return status, err
}

func (c *Client) call(ctx context.Context, method, route string, body []byte, answer any) error {
	request, err := http.NewRequestWithContext(ctx, method, c.url+route, bytes.NewReader(body))
	if err != nil {
		return err
	}
	request.Header.Set(capabilityHeader, c.capability)
	request.Header.Set(instanceHeader, c.Instance)
	response, err := loopback.RoundTrip(request)
	if err != nil {
		return fmt.Errorf(`the daemon stopped answering (%w): "agentteam status" shows how things stand`, err)
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		reason, _ := io.ReadAll(io.LimitReader(response.Body, 16<<10))
		return errors.New(strings.TrimSpace(string(reason)))
	}
	return json.NewDecoder(response.Body).Decode(answer)
}

// Applied says what became of a change.
type Applied struct {
	// Server is the name of the server that it concerned.
	Server string
	// Live is set if a running daemon has put it into effect.
	Live bool
}

// Apply changes a home's profile, through its daemon if one runs.
func Apply(ctx context.Context, home string, change profile.Change) (Applied, error) {
	lock, daemon, err := claim(ctx, home)
	if err != nil {
		return Applied{}, err
	}
	if daemon != nil {
		body, err := json.Marshal(change)
		if err != nil {
			return Applied{}, err
		}
		applied := Applied{Live: true}
		err = daemon.call(ctx, http.MethodPost, changesRoute, body, &applied.Server)
		return applied, err
	}
	defer lock.Release() //nolint:errcheck // The edit stands either way.
	edit, err := profile.Prepare(home, change)
	if err != nil {
		return Applied{}, err
	}
	return Applied{Server: edit.Changed}, edit.Save()
}

// Ready reports what would stop [Apply] now, for a command that is about to spend
// something on a change.
func Ready(ctx context.Context, home string) error {
	lock, _, err := claim(ctx, home)
	if lock != nil {
		return lock.Release()
	}
	return err
}
