package chat

import (
	"context"
	"encoding/json"
	"maps"
	"math"
	"slices"

	"github.com/agentteam/agentteam/server/store"
)

// Nodes is all that a service knows of other nodes. With them it learns of every commit, its
// own too, from [Service.Hear]. That puts stored events and live output in one order everywhere.
type Nodes interface {
	// Elsewhere reports whether another node has a machine's link.
	Elsewhere(machineID string) bool
	// Check fails, with [session.ErrOffline], if another node has claimed a machine since this one did.
	Check(v store.View, machineID string) error
	// Relay queues a value for [Service.HearLive] on the other nodes, and Flush waits until what is queued has left.
	Relay(live any)
	Flush(ctx context.Context)
}

// alone is the Nodes of a server that has none.
type alone struct{}

func (alone) Elsewhere(string) bool          { return false }
func (alone) Check(store.View, string) error { return nil }
func (alone) Relay(any)                      {}
func (alone) Flush(context.Context)          {}

func (s *Service) isAlone() bool { return s.nodes == alone{} }

func (s *Service) online(machineID string) bool {
	return s.feed(machineID) != nil || s.nodes.Elsewhere(machineID)
}

// Hear wakes the feeds and the viewers that a commit has something for.
func (s *Service) Hear(notice store.Notice) {
	for _, machine := range notice.Machines {
		if f := s.feed(machine); f != nil {
			f.transmitting.raise()
		}
	}
	if notice.Cursor != 0 {
		s.viewers.wake(notice.Workspace, notice.Cursor)
	}
}

// HearLive takes what another node has relayed.
func (s *Service) HearLive(relayed json.RawMessage) {
	var output live
	if json.Unmarshal(relayed, &output) == nil {
		s.viewers.relay(output)
	}
}

// HearPresence tells viewers of machines that have come or gone, on whichever node.
func (s *Service) HearPresence(ctx context.Context, online map[string]bool) error {
	watched := s.viewers.workspaces()
	if len(watched) == 0 || len(online) == 0 {
		return nil
	}
	v := s.store.View(ctx)
	machines, err := v.MachinesIn(watched, slices.Collect(maps.Keys(online)))
	for _, machine := range machines {
		turns, err := v.GuestTurnsOn(machine.ID)
		if err != nil {
			return err
		}
		s.viewers.tellPresence(machine, mapped(turns, func(t store.Turn) string { return t.PersonID }), online[machine.ID])
	}
	return err
}

// Missed says that notices may have been lost, so every feed and viewer looks for itself.
func (s *Service) Missed() {
	s.mu.Lock()
	for _, f := range s.feeds {
		f.transmitting.raise()
	}
	s.mu.Unlock()
	s.viewers.tellGap()
	for _, workspace := range s.viewers.workspaces() {
		s.viewers.wake(workspace, math.MaxInt64)
	}
}
