package chat

import (
	"encoding/json"
	"maps"
	"slices"
	"sync"

	"github.com/agentteam/agentteam/api"
	"github.com/agentteam/agentteam/server/store"
)

// maxBehind is how many bytes of live output may wait for one viewer.
const maxBehind = 4 << 20

var gapEvent = encode(api.Event{Type: api.EventGap})

// viewers are the open event streams.
type viewers struct {
	closed    chan struct{}
	closeOnce sync.Once

	mu          sync.RWMutex
	byWorkspace map[string]map[*viewer]struct{}
}

// viewer is the memory of one stream. Stored events take none: it reads them when
// it is ready for them.
type viewer struct {
	member, person string
	conversation   string // or "" for all
	stored, live   signal

	mu      sync.Mutex
	waiting []store.Event
	bytes   int
	// announced is the highest cursor that it has been woken for and not yet read up to.
	announced int64
}

// live is a turn's output, with whose machine it came from and whose turn it is, if not the owner's.
type live struct {
	Workspace, Owner, Guest string
	Output                  api.Output
}

func (vs *viewers) add(workspaceID string, v *viewer) (remove func()) {
	vs.mu.Lock()
	defer vs.mu.Unlock()
	if vs.byWorkspace[workspaceID] == nil {
		vs.byWorkspace[workspaceID] = map[*viewer]struct{}{}
	}
	vs.byWorkspace[workspaceID][v] = struct{}{}
	return func() {
		vs.mu.Lock()
		defer vs.mu.Unlock()
		if delete(vs.byWorkspace[workspaceID], v); len(vs.byWorkspace[workspaceID]) == 0 {
			delete(vs.byWorkspace, workspaceID)
		}
	}
}

func (vs *viewers) wake(workspaceID string, cursor int64) {
	vs.mu.RLock()
	defer vs.mu.RUnlock()
	for v := range vs.byWorkspace[workspaceID] {
		v.mu.Lock()
		v.announced = max(v.announced, cursor)
		v.mu.Unlock()
		v.stored.raise()
	}
}

// workspaces lists those that have a viewer.
func (vs *viewers) workspaces() []string {
	vs.mu.RLock()
	defer vs.mu.RUnlock()
	return slices.Collect(maps.Keys(vs.byWorkspace))
}

func (vs *viewers) tellGap() {
	vs.mu.RLock()
	defer vs.mu.RUnlock()
	for _, viewers := range vs.byWorkspace {
		for v := range viewers {
			v.push(gapEvent)
		}
	}
}

// relay gives output to the streams of the machine's owner, and its outline to those of
// a guest whose turn it is. It never waits for one.
func (vs *viewers) relay(from live) {
	output := from.Output
	whole := sync.OnceValue(func() store.Event { return encode(api.Event{Type: api.EventOutput, Output: &output}) })
	vs.mu.RLock()
	defer vs.mu.RUnlock()
	for v := range vs.byWorkspace[from.Workspace] {
		switch {
		case v.conversation != "" && v.conversation != output.Conversation:
		case v.member == from.Owner:
			v.push(whole())
		case v.member == from.Guest:
			v.push(encode(api.Event{Type: api.EventOutput, Output: new(output.ForGuest())}))
		}
	}
}

// tellPresence tells those who may be waiting for a machine that it has gone or come.
func (vs *viewers) tellPresence(machine store.Machine, guests []string, online bool) {
	event := encode(api.Event{Type: api.EventPresence, Presence: &api.Presence{Machine: api.Ref{ID: machine.ID, Name: machine.Name}, Online: online}})
	vs.mu.RLock()
	defer vs.mu.RUnlock()
	for v := range vs.byWorkspace[machine.WorkspaceID] {
		if v.member == machine.OwnerID || slices.Contains(guests, v.member) {
			v.push(event)
		}
	}
}

// push gives up the oldest output of a viewer who is too far behind, and says so in its place.
func (v *viewer) push(event store.Event) {
	v.mu.Lock()
	defer v.mu.Unlock()
	if v.bytes > maxBehind {
		v.waiting, v.bytes = []store.Event{gapEvent}, 0
	}
	v.waiting, v.bytes = append(v.waiting, event), v.bytes+len(event.JSON)
	v.live.raise()
}

func (v *viewer) take() []store.Event {
	v.mu.Lock()
	defer v.mu.Unlock()
	waiting := v.waiting
	v.waiting, v.bytes = nil, 0
	return waiting
}

func (v *viewer) takeAnnounced() (cursor int64) {
	v.mu.Lock()
	defer v.mu.Unlock()
	cursor, v.announced = v.announced, 0
	return cursor
}

func encode(event api.Event) store.Event {
	text, _ := json.Marshal(event) // it holds nothing that JSON cannot
	return store.Event{Type: event.Type, Cursor: event.Cursor, JSON: text}
}
