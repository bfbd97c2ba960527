package hub

import (
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	"github.com/agentteam/agentteam/server/store"
	"github.com/agentteam/agentteam/session"
)

// stepInterval is how far the hub and the database may lag behind each other.
// Batching keeps a storm of reconnects from becoming a storm of transactions.
const stepInterval = 500 * time.Millisecond

func (h *Hub) keepInStep(ctx context.Context) {
	ticker := time.NewTicker(stepInterval)
	defer ticker.Stop()
	for failing, last := false, false; !last; {
		select {
		case <-ticker.C:
		case <-ctx.Done():
			last = true // It saves who left since the one before.
		}
		step := context.WithoutCancel(ctx)
		err := errors.Join(h.saveOnline(step), h.dropRevoked(step), h.followWarmSwitch(step))
		if err != nil && !failing {
			h.config.Logger.Error("the database is failing", "error", err)
		}
		failing = err != nil
	}
}

func (h *Hub) changed(peer session.Peer) {
	if link := h.Sessions.Link(peer.Machine); link != nil {
		h.config.Listener.Connected(link)
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	h.unsaved[peer.Machine] = struct{}{}
}

func (h *Hub) saveOnline(ctx context.Context) error {
	h.mu.Lock()
	changed := h.unsaved
	h.unsaved = map[string]struct{}{}
	h.mu.Unlock()
	if len(changed) == 0 {
		return nil
	}
	err := h.record(ctx, slices.Collect(maps.Keys(changed)))
	if err != nil {
		h.mu.Lock()
		maps.Copy(h.unsaved, changed)
		h.mu.Unlock()
	}
	return err
}

func (h *Hub) record(ctx context.Context, machineIDs []string) error {
	if h.config.Nodes != nil {
		return h.config.Nodes.Record(ctx, machineIDs)
	}
	online := make(map[string]bool, len(machineIDs))
	for _, id := range machineIDs {
		online[id] = h.Sessions.Link(id) != nil
	}
	return h.config.Store.SetOnline(ctx, online)
}

// dropRevoked follows a command beside the server.
func (h *Hub) dropRevoked(ctx context.Context) error {
	if h.config.Nodes != nil {
		return nil
	}
	machines, err := h.config.Store.RevokedOnline(ctx)
	for _, machine := range machines {
		h.Drop(machine.ID)
		h.changed(session.Peer{Machine: machine.ID}) // It may have had no link since a restart.
	}
	return err
}

// Drop ends the links of a machine whose key has ended.
func (h *Hub) Drop(machineID string) { h.Sessions.Disconnect(machineID, session.ErrUnknownKey) }

// saveLastOnline follows the end of all links, which has left each of their machines unsaved.
// The last step may have come before a new one was heard of.
func (h *Hub) saveLastOnline(ctx context.Context) error {
	if h.config.Nodes != nil {
		return nil
	}
	online := map[string]bool{}
	h.mu.Lock()
	for id := range h.unsaved {
		online[id] = true
	}
	h.mu.Unlock()
	return h.config.Store.SetOnline(ctx, online)
}

// expectReturns makes a request that comes right after a restart wait for its
// machine, which is about to redial, instead of finding it offline.
func (h *Hub) expectReturns(ctx context.Context) error {
	if h.config.Nodes != nil {
		return nil
	}
	machines, err := h.config.Store.OnlineMachines(ctx)
	for _, machine := range machines {
		h.Sessions.Expect(machine.ID)
	}
	return err
}

// followWarmSwitch applies the emergency disable. It lives in the database so that
// a command beside the server can set it, and so that a restart does not undo it.
func (h *Hub) followWarmSwitch(ctx context.Context) error {
	value, err := h.config.Store.Get(ctx, store.WarmPoolDisabled)
	if disabled := value != ""; err == nil && disabled != h.warmDisabled {
		h.warmDisabled = disabled
		h.Invoker.SetWarmDisabled(disabled)
		if disabled {
			h.config.Logger.Warn(`the warm pool is off; "agentteam server warm-pool on" restores it`)
		} else {
			h.config.Logger.Info("the warm pool is on again")
		}
	}
	return err
}
