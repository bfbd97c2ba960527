package elastic

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/agentteam/agentteam/elastic/grant"
	"github.com/agentteam/agentteam/quictransport"
	"github.com/agentteam/agentteam/session/remote"
)

// How a grant in the pool becomes a connection: the server sends it, and the daemon
// either redeems it or reports that it cannot.

// sendOpen signs a new link's grant and sends it to the daemon.
func (p *Pool) sendOpen(l *link) {
	token, err := p.authority.Issue(l.claims(), l.spec.DialTimeout)
	if err == nil {
		err = l.peer.open(grant.Open{LinkID: l.id, Token: token, URL: p.nodeURL, Registry: l.peer.registry, Spec: l.spec})
	}
	p.mu.Lock()
	defer p.unlock()
	if err != nil {
		p.remove(l, string(grant.SendOpenFailed))
	} else if l.phase == phaseGrantCreated {
		l.phase = phaseConnecting
	}
}

// redeem uses up a token, and returns the link that was waiting for it. Only this
// node's own pool is consulted. The error is a [grant.Reason].
func (p *Pool) redeem(hello quictransport.Hello) (*link, error) {
	claims, err := p.authority.Redeem(hello.Bearer)
	if err != nil {
		return nil, err
	}
	var presented grant.Hello
	malformed := remote.Decode(hello.Payload, &presented) != nil

	p.mu.Lock()
	defer p.unlock()
	links := p.machines[claims.Machine]
	i := slices.IndexFunc(links, func(l *link) bool { return l.pending() && l.claims() == claims })
	if i < 0 {
		return nil, grant.UnknownLink
	}
	var refused grant.Reason
	switch {
	case malformed || presented.Protocol != claims.Protocol:
		refused = grant.ProtocolMismatch
	case presented.Registry != claims.Registry:
		refused = grant.RegistryMismatch
	case presented.Generation != claims.Generation:
		refused = grant.TokenRejected
	default:
		return links[i], nil
	}
	p.remove(links[i], string(refused))
	return nil, refused
}

func (p *Pool) accept(offer *quictransport.Offer) {
	l, err := p.redeem(offer.Hello)
	if reason, refused := errors.AsType[grant.Reason](err); refused {
		p.metrics.refusal(reason)
		offer.Refuse(&quictransport.Refusal{Code: string(reason), Message: reason.Error()})
		return
	}
	if conn, err := offer.Accept(nil); err != nil {
		p.dialFailed(l.peer, grant.Failure{LinkID: l.id, Reason: grant.DialFailed})
	} else {
		l.peer.watch(conn)
		p.attach(l, conn)
	}
}

func (p *Pool) attach(l *link, conn quictransport.ServerConn) {
	p.mu.Lock()
	wanted := l.pending()
	if wanted {
		l.conn, l.streams, l.phase, l.idleSince = conn, remote.NewStreams(conn), phaseIdle, time.Now()
		l.connected = l.idleSince
		if l.reserved {
			l.phase = phaseAssigned
		}
		close(l.settled)
	}
	p.unlock()
	if !wanted {
		_ = conn.Close()
		return
	}
	context.AfterFunc(conn.Context(), func() {
		p.mu.Lock()
		defer p.unlock()
		p.remove(l, whyBroken)
	})
	if l.isWarm() {
		p.metrics.warm(eventConnected, remote.OriginSystemInternal, "")
	}
}

// dialFailed takes a daemon's word that one of its own links will not come, or has died.
// A bad token alone changes nothing in the pool, since anyone can present one.
func (p *Pool) dialFailed(of *peer, failure grant.Failure) {
	if !isDialFailure(string(failure.Reason)) {
		failure.Reason = grant.ProtocolMismatch
	}
	p.eachOf(of, func(l *link) {
		switch {
		case l.id != failure.LinkID:
		case l.pending():
			p.remove(l, string(failure.Reason))
		default:
			p.remove(l, whyBroken)
		}
	})
}
