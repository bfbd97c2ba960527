package desktop

import (
	"context"
	"errors"
	"slices"
	"sync"

	"github.com/agentteam/agentteam/elastic/grant"
	"github.com/agentteam/agentteam/quictransport"
	"github.com/agentteam/agentteam/session"
	"github.com/agentteam/agentteam/session/remote"
)

// Dialer turns grants into connections. It presents the grant and never the machine
// key, so a request link exposes no lasting secret.
type Dialer struct {
	home     *quictransport.Dialer
	executor *remote.Executor
	registry string

	mu sync.Mutex
	// away is the node that grants last named, kept for its tickets.
	away    *quictransport.Dialer
	awayURL string
}

func newDialer(config session.ClientConfig) *Dialer {
	return &Dialer{home: config.Dialer, executor: config.Executor, registry: remote.RegistryVersion(config.Executor.Scopes())}
}

// dial fails with a [grant.Reason] if either end refused.
func (d *Dialer) dial(g *session.Generation, open grant.Open) (quictransport.ClientConn, error) {
	unknown := func(scope remote.Scope) bool { return !d.executor.Supports(scope) }
	if open.Registry != d.registry || len(open.Spec.Allowed) == 0 || slices.ContainsFunc(open.Spec.Allowed, unknown) {
		return nil, grant.RegistryMismatch
	}
	node, err := d.node(open.URL)
	if err != nil {
		return nil, err
	}
	hello, _ := remote.Encode(grant.Hello{Protocol: g.Protocol(), Registry: d.registry, Generation: g.ID()})
	ctx, cancel := context.WithTimeout(g.Context(), open.Spec.DialTimeout)
	defer cancel()
	link, err := node.DialRequest(ctx, quictransport.Hello{Bearer: open.Token, Payload: hello}, g.RTT())
	if refusal, ok := errors.AsType[*quictransport.Refusal](err); ok {
		return nil, grant.Reason(refusal.Code)
	}
	if err != nil {
		return nil, err
	}
	return link.ClientConn, nil
}

func (d *Dialer) node(url string) (*quictransport.Dialer, error) {
	if url == "" {
		return d.home, nil
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	if url != d.awayURL {
		away, err := d.home.At(url)
		if err != nil {
			return nil, err
		}
		d.away, d.awayURL = away, url
	}
	return d.away, nil
}
