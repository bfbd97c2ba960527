// Package desktop is the daemon's half of Elastic Request Links: it dials the links
// that the server grants, and runs their assignments one at a time.
//
// It never opens a link or picks work by itself.
package desktop

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"github.com/agentteam/agentteam/elastic/grant"
	"github.com/agentteam/agentteam/session"
)

// maxLinks is the daemon's own bound. It is above the server's cap, which counts a
// link as gone a moment before the daemon does.
const maxLinks = 32

// Links are the request links of one [session.Client].
type Links struct {
	client *session.Client
	dialer *Dialer
	slots  chan struct{}

	mu      sync.Mutex
	runners []*Runner
}

// Attach lets a client open request links. Call it before the client runs, and after
// its executor has all its handlers.
func Attach(client *session.Client) *Links {
	l := &Links{client: client, dialer: newDialer(client.Config()), slots: make(chan struct{}, maxLinks)}
	client.Announce(grant.Capability)
	grant.OpenLink.Handle(client, func(g *session.Generation, open grant.Open) {
		select {
		case l.slots <- struct{}{}:
			client.Go(func() {
				defer func() { <-l.slots }()
				l.run(g, open)
			})
		default:
			l.report(g.Context(), open, grant.DialFailed)
		}
	})
	return l
}

func (l *Links) run(g *session.Generation, open grant.Open) {
	conn, err := l.dialer.dial(g, open)
	if err != nil {
		l.report(g.Context(), open, err)
		return
	}
	runner := newRunner(l.client, conn, open.Spec)
	l.mu.Lock()
	l.runners = append(l.runners, runner)
	l.mu.Unlock()

	runner.run(g.Context())
	// If the link died silently, this is how the server finds out.
	l.report(g.Context(), open, grant.DialFailed)

	l.mu.Lock()
	defer l.mu.Unlock()
	l.runners = slices.DeleteFunc(l.runners, func(r *Runner) bool { return r == runner })
}

func (l *Links) report(generation context.Context, open grant.Open, err error) {
	if generation.Err() != nil {
		return
	}
	reason, ok := errors.AsType[grant.Reason](err)
	if !ok {
		reason = grant.DialFailed
	}
	l.client.Config().Logger.Debug("a request link failed or ended", "purpose", open.Spec.Purpose, "error", err)
	_ = grant.LinkFailed.Send(l.client, grant.Failure{LinkID: open.LinkID, Reason: reason}) // else the grant times out
}

// LinkInfo describes an open link, for people.
type LinkInfo struct {
	Purpose, Carrier string
	Busy             bool
	Since            time.Time
}

// Open lists the links that are open, oldest first.
func (l *Links) Open() []LinkInfo {
	l.mu.Lock()
	defer l.mu.Unlock()
	list := make([]LinkInfo, len(l.runners))
	for i, r := range l.runners {
		list[i] = LinkInfo{string(r.spec.Purpose), string(r.conn.Carrier()), r.state.isBusy(), r.since}
	}
	return list
}
