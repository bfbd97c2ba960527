//go:build e2e && linux

package faults

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"time"

	"github.com/agentteam/agentteam/api/client"
	"github.com/agentteam/agentteam/bench/rig"
)

// shot is a fault that is aimed at the moment between a write and its answer, which chance seldom hits.
type shot struct {
	fault
	door *client.Client
}

// shots has one for each that must then tell the client: the machine's node, a node that
// forwards, and the client itself. The machine is the one that stays with the first node.
func (s *site) shots() []shot {
	return []shot{{s.killDaemon(s.desks[1]), s.doors[0]}, {s.killNode(s.nodes[0]), s.doors[1]}, {s.killNode(s.nodes[0]), s.doors[0]}}
}

// shoot tries again until a write has been made and not acknowledged. No other client may run.
func (l *load) shoot(at shot) {
	d, r := l.desks[1], l.registers[1]
	l.check(l.await(func(ctx context.Context) error {
		if err := errors.Join(l.supervise(), l.read(ctx, at.door, r, parts[0])); err != nil {
			return err
		}
		version, gate, ended := len(r.changes), make(chan struct{}), make(chan error, 1)
		written := func(context.Context) error {
			data, err := os.ReadFile(filepath.Join(d.folder, "register", parts[1]))
			if _, _, found := identify(data, true); found != version {
				return errors.Join(err, fmt.Errorf("version %d was not written", version))
			}
			return nil
		}
		go func() { ended <- l.write(ctx, l.heldBack(at.door, gate), r, false) }()
		time.Sleep(300 * time.Millisecond) // for the request link, which a mute desktop could not dial
		l.check(l.mute("add"))
		close(gate)
		brief, cancel := context.WithTimeout(ctx, 2*time.Second)
		defer cancel()
		if err := rig.Await(brief, written); err != nil {
			l.check(l.mute("del"))
			return errors.Join(err, <-ended)
		}
		l.note("%s %s, between a write and its answer", at.kind, at.target)
		l.check(errors.Join(at.begin(), l.mute("del"), at.end()))
		if <-ended == nil {
			return errors.New("the answer came through")
		}
		// A daemon that starts takes back what it had not finished.
		l.check(l.await(func(ctx context.Context) error { return l.read(ctx, l.front(), r, parts[0]) }))
		return written(ctx)
	}))
	d.fresh = false
	l.record(func() { l.tally["fault: "+at.kind+" before a write's answer"]++ })
}

// mute adds or deletes the route by which all that the desktops send is lost. They still hear.
func (s *site) mute(verb string) error {
	return s.line.Desktop.IP(fmt.Sprint("route ", verb, " ", s.line.ServerAddr(), " dev ", voidDevice))
}

// heldBack is a client of the same node that sends a request's body only once gate is closed.
func (s *site) heldBack(door *client.Client, gate <-chan struct{}) *client.Client {
	return client.New(door.URL(), s.nodes[0].Token, gatedTransport{&http.Transport{DialContext: s.line.Server.DialContext, DisableKeepAlives: true}, gate})
}

type gatedTransport struct {
	next http.RoundTripper
	gate <-chan struct{}
}

func (t gatedTransport) RoundTrip(r *http.Request) (*http.Response, error) {
	if r = r.Clone(r.Context()); r.Body != nil {
		r.Body = gatedBody{r.Body, t.gate}
	}
	return t.next.RoundTrip(r)
}

type gatedBody struct {
	io.ReadCloser
	gate <-chan struct{}
}

func (b gatedBody) Read(p []byte) (int, error) {
	<-b.gate
	return b.ReadCloser.Read(p)
}
