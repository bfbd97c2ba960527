package cluster

import (
	"context"
	"errors"
	"maps"
	"time"

	"github.com/agentteam/agentteam/server/auth"
	"github.com/agentteam/agentteam/server/store"
	"github.com/agentteam/agentteam/session"
)

const (
	// vacancy is how long the machine of a node that has gone is awaited on the others.
	vacancy = 8 * time.Second
	// answerLifetime spares a list of agents a query for each.
	answerLifetime = 100 * time.Millisecond
)

// claim is a machine's last link to this node, which may have ended or be draining.
type claim struct {
	// number is that of the seat, or 0 once another node is known to have a later one.
	number int64
	// keyHash is empty once the key has ended.
	keyHash string
}

func (n *Node) claim(machineID string) claim {
	n.mu.Lock()
	defer n.mu.Unlock()
	return n.claims[machineID]
}

func (n *Node) allClaims() map[string]claim {
	n.mu.Lock()
	defer n.mu.Unlock()
	return maps.Clone(n.claims)
}

func (n *Node) changeClaim(machineID string, change func(*claim)) {
	n.mu.Lock()
	defer n.mu.Unlock()
	c := n.claims[machineID]
	change(&c)
	n.claims[machineID] = c
}

// Claim takes a machine's seat for a link that is about to be accepted, unless another
// process has a link on another node and answers on it.
func (n *Node) Claim(ctx context.Context, key string, peer session.Peer, process string) error {
	if n.draining.Load() || !n.attending.Load() {
		return session.ErrUnavailable
	}
	// From here on a revocation finds the claim. One that came since the key was judged shows below.
	keyHash, v := auth.KeyHash(key), n.Store.View(ctx)
	n.changeClaim(peer.Machine, func(c *claim) { c.keyHash = keyHash })
	if ended, err := v.EndedKeys([]string{peer.Machine}, []string{keyHash}); err != nil {
		return err
	} else if len(ended) > 0 {
		return session.ErrUnknownKey
	}
	for {
		seat, err := v.Seat(peer.Machine)
		if err != nil {
			return err
		}
		if n.isElsewhere(seat) && seat.Process != process && n.answersOn(ctx, seat.Node, peer.Machine) {
			return session.ErrKeyInUse
		}
		// The number is set first, since the notice of this claim may be heard before the commit returns.
		before := n.claim(peer.Machine).number
		n.changeClaim(peer.Machine, func(c *claim) { c.number = seat.Claim + 1 })
		if err = n.Store.ClaimSeat(ctx, seat, n.URL, process); err == nil {
			return nil
		}
		n.changeClaim(peer.Machine, func(c *claim) { c.number = before })
		n.seatsInDoubt.Store(true)
		if !errors.Is(err, store.ErrSeatTaken) {
			return err
		}
	}
}

func (n *Node) isElsewhere(seat store.Seat) bool {
	return seat.Online && seat.Node != "" && seat.Node != n.URL
}

// Record writes down whether some machines have a link now.
func (n *Node) Record(ctx context.Context, machineIDs []string) error {
	if n.draining.Load() {
		return nil // Its seats are vacant, and its machines on their way.
	}
	n.saving.Lock()
	defer n.saving.Unlock()
	seats := make([]store.Seat, len(machineIDs))
	for i, id := range machineIDs {
		seats[i] = store.Seat{Machine: id, Claim: n.claim(id).number, Online: n.Hub.Sessions.Link(id) != nil}
	}
	return n.Store.KeepSeats(ctx, n.URL, seats)
}

// retakeSeats finds out, after a time without notices, which links are still their machines' last.
func (n *Node) retakeSeats(ctx context.Context) error {
	var linked []string
	for id := range n.allClaims() {
		if n.Hub.Sessions.Link(id) != nil {
			linked = append(linked, id)
		}
	}
	if err := n.Record(ctx, linked); err != nil {
		return err
	}
	seats, err := n.Store.View(ctx).Seats(linked...)
	for _, seat := range seats {
		n.yield(seat.Machine, seat.Claim)
	}
	return err
}

// yield gives a machine up if that claim is later than this node's.
func (n *Node) yield(machineID string, latest int64) {
	if own := n.claim(machineID).number; own != 0 && own < latest {
		n.changeClaim(machineID, func(c *claim) {
			if c.number == own {
				c.number = 0
				n.Hub.Sessions.Release(machineID)
			}
		})
	}
}

// dismissAll returns how many machines had a link.
func (n *Node) dismissAll() (linked int) {
	for id := range n.allClaims() {
		if n.Hub.Sessions.Link(id) != nil {
			linked++
		}
		n.Hub.Sessions.Dismiss(id)
	}
	return linked
}

func (n *Node) hearSeats(ctx context.Context, changes []store.SeatChange) error {
	if len(changes) == 0 {
		return nil
	}
	online := map[string]bool{}
	for _, change := range changes {
		if n.yield(change.Machine, change.Claim); !change.Quiet {
			online[change.Machine] = change.Online
		}
	}
	n.mu.Lock()
	n.asked = time.Time{}
	n.mu.Unlock()
	return n.Chat.HearPresence(ctx, online)
}

// dropRevoked ends the links of keys that have ended, wherever that was done.
func (n *Node) dropRevoked(ctx context.Context) error {
	claims := n.allClaims()
	var ids, keyHashes []string
	for id, c := range claims {
		if c.keyHash != "" {
			ids, keyHashes = append(ids, id), append(keyHashes, c.keyHash)
		}
	}
	ended, err := n.Store.View(ctx).EndedKeys(ids, keyHashes)
	for _, id := range ended {
		n.changeClaim(id, func(c *claim) {
			if c.keyHash == claims[id].keyHash {
				c.keyHash = ""
				n.Hub.Drop(id)
			}
		})
	}
	return err
}

// Elsewhere reports whether another node has a machine's link. Without the database it says no.
func (n *Node) Elsewhere(machineID string) bool {
	n.mu.Lock()
	if time.Since(n.asked) > answerLifetime {
		n.elsewhere, n.asked = map[string]bool{}, time.Now()
	}
	answers := n.elsewhere
	answer, known := answers[machineID]
	n.mu.Unlock()
	if known {
		return answer
	}
	ctx, cancel := context.WithTimeout(context.Background(), store.NodeSilence)
	defer cancel()
	seat, _ := n.Store.View(ctx).Seat(machineID)
	n.mu.Lock()
	defer n.mu.Unlock()
	answers[machineID] = n.isElsewhere(seat)
	return answers[machineID]
}

// Check fails if another node has claimed a machine since this one did.
func (n *Node) Check(v store.View, machineID string) error {
	seat, err := v.Seat(machineID)
	if err == nil && seat.Claim > n.claim(machineID).number {
		return session.ErrOffline
	}
	return err
}
