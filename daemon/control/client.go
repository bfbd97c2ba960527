package control

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"os"
	"time"

	"github.com/agentteam/agentteam/api"
	"github.com/agentteam/agentteam/daemon/profile"
)

// ErrNotRunning means that no receipt names a live process.
var ErrNotRunning = errors.New("no daemon is running")

// loopback uses no proxy and follows no redirect, so the capability goes to the
// receipt's address alone.
var loopback = &http.Transport{DisableKeepAlives: true, ResponseHeaderTimeout: time.Minute}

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
	if err := c.call(ctx, http.MethodGet, identityRoute, request{}, &claimed); err != nil || claimed != r.Identity {
		// An adoption or a stop may have come between the reading and the asking.
		if now, _ := readReceipt(home); now != r && ctx.Err() == nil {
			return Attach(ctx, home)
		}
		return nil, unhealthy(home)
	}
	return c, nil
}

func (c *Client) call(ctx context.Context, method, route string, in request, answer any) error {
	var body []byte
	if method == http.MethodPost {
		in.Process, in.Owner = c.Process, c.Owner
		body, _ = json.Marshal(in) // Strings and numbers cannot fail.
	}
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
		refusal := &api.Problem{Detail: "the daemon answered " + response.Status}
		_ = json.NewDecoder(response.Body).Decode(refusal)
		return refusal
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
		applied := Applied{Live: true}
		err = daemon.call(ctx, http.MethodPost, changesRoute, request{Change: change}, &applied.Server)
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
	lock, daemon, err := claim(ctx, home)
	switch {
	case lock != nil:
		return lock.Release()
	case daemon != nil:
		return daemon.call(ctx, http.MethodGet, readyRoute, request{}, new(struct{}))
	}
	return err
}

// Repair is [profile.Manager.Repair] in a home's daemon.
func Repair(ctx context.Context, home, server string) (repaired string, err error) {
	c, err := Attach(ctx, home)
	if err == nil {
		err = c.call(ctx, http.MethodPost, repairRoute, request{Server: server}, &repaired)
	}
	return repaired, err
}

// Stop asks a home's daemon to stop in the name of an owner of that kind, and waits for
// its process to end. It never kills.
func Stop(ctx context.Context, home string, as Kind) error {
	c, err := Attach(ctx, home)
	if err != nil {
		return err
	}
	if err := c.call(ctx, http.MethodPost, shutdownRoute, request{Caller: Caller{as, os.Getpid()}}, new(struct{})); err != nil {
		return err
	}
	if !poll(ctx, time.Minute, func() bool { return !c.Process.alive() }) {
		return cmp.Or(ctx.Err(), fmt.Errorf("the daemon was asked to stop, but process %d is still running", c.Process.PID))
	}
	return nil
}

// Await is [Attach] for a daemon that is about to start.
func Await(ctx context.Context, home string) (c *Client, err error) {
	poll(ctx, 20*time.Second, func() bool {
		c, err = Attach(ctx, home)
		return err == nil
	})
	return c, err
}

func poll(ctx context.Context, limit time.Duration, done func() bool) bool {
	for end := time.Now().Add(limit); !done(); time.Sleep(retry) {
		if ctx.Err() != nil || time.Now().After(end) {
			return false
		}
	}
	return true
}
