package elastic

import (
	"context"
	"slices"
	"time"

	"github.com/agentteam/agentteam/elastic/grant"
	"github.com/agentteam/agentteam/quictransport"
	"github.com/agentteam/agentteam/session/remote"
)

// Key is what grants, links, leases and cooldowns belong to. It holds the Session
// Generation, so a new Session Link inherits none of them. It is never a label.
type Key struct {
	Workspace, Machine, Generation, Node string
}

// peer is one Session Generation, as much of it as the pool needs.
type peer struct {
	key Key
	// current ends when the generation takes no more work.
	current context.Context
	open    func(grant.Open) error
	watch   func(quictransport.Conn)
	// capable says that the daemon can open request links at all.
	capable  bool
	protocol int
	registry string
	warm     []remote.Scope
}

// phase is where a link is in its life. Cooldown is no phase of a link: there is
// none then.
type phase string

const (
	phaseGrantCreated phase = "grant_created"
	phaseConnecting   phase = "connecting"
	phaseIdle         phase = "idle"
	phaseAssigned     phase = "assigned"
	phaseDraining     phase = "draining" // assigned, and to be closed after that
	phaseClosed       phase = "closed"
)

// link is a grant, and then the connection that redeemed it.
type link struct {
	id      string
	peer    *peer
	spec    grant.Spec
	created time.Time
	// settled is closed when the link has connected or never will.
	settled chan struct{}

	// The rest is under Pool.mu. Whoever is assigned the link may use conn and streams.
	phase     phase
	conn      quictransport.ServerConn
	streams   *remote.Streams
	connected time.Time
	idleSince time.Time
	// reserved promises a demand link to the request that it is dialled for.
	reserved bool
	// why is the reason that it drains or was closed.
	why string
}

func (l *link) claims() grant.Claims {
	key := l.peer.key
	return grant.Claims{
		Workspace: key.Workspace, Machine: key.Machine, Generation: key.Generation, Node: key.Node,
		LinkID: l.id, Protocol: l.peer.protocol, Registry: l.peer.registry, Purpose: l.spec.Purpose,
	}
}

func (l *link) pending() bool { return l.phase == phaseGrantCreated || l.phase == phaseConnecting }
func (l *link) busy() bool    { return l.phase == phaseAssigned || l.phase == phaseDraining }
func (l *link) isWarm() bool  { return l.spec.Purpose == grant.Warm }

func (l *link) covers(scope remote.Scope) bool { return slices.Contains(l.spec.Allowed, scope) }

// Why a link is closed, beside each [grant.Reason].
const (
	whyIdle         = "idle_timeout"
	whyMaxAge       = "max_age"
	whyLeaseExpired = "lease_expired"
	whyDisabled     = "emergency_disable"
	whyReplaced     = "session_replaced"
	whySessionEnded = "session_ended"
	whySlotNeeded   = "slot_needed"
	whyUnsettled    = "assignment_unsettled"
	whyBroken       = "link_broken"
	whyShutdown     = "shutdown"
)
