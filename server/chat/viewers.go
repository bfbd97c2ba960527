package chat

import (
	"encoding/json"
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

func (vs *viewers) wake(workspaceID string) {
	vs.mu.RLock()
	defer vs.mu.RUnlock()
	for v := range vs.byWorkspace[workspaceID] {
		v.stored.raise()
	}
}

// relay gives output to the streams of the machine's owner, and its outline to those of
// a guest whose turn it is. It never waits for one.
func (vs *viewers) relay(from *feed, output api.Output) {
	whole := sync.OnceValue(func() store.Event { return encode(api.Event{Type: api.EventOutput, Output: &output}) })
	guest, _ := from.guests.Load(output.Turn)
	vs.mu.RLock()
	defer vs.mu.RUnlock()
	for v := range vs.byWorkspace[from.machine.WorkspaceID] {
		switch {
		case v.conversation != "" && v.conversation != output.Conversation:
		case v.member == from.machine.OwnerID:
			v.push(whole())
		case v.member == guest:
			v.push(encode(api.Event{Type: api.EventOutput, Output: new(output.ForGuest())}))
		}
	}
}

// tellPresence tells those who may be waiting for a machine that it has gone or come.
func (vs *viewers) tellPresence(of *feed, online bool) {
	event := encode(api.Event{Type: api.EventPresence, Presence: &api.Presence{Machine: api.Ref{ID: of.machine.ID, Name: of.machine.Name}, Online: online}})
	waiting := map[any]bool{of.machine.OwnerID: true}
	for _, guest := range of.guests.Range {
		waiting[guest] = true
	}
	vs.mu.RLock()
	defer vs.mu.RUnlock()
	for v := range vs.byWorkspace[of.machine.WorkspaceID] {
		if waiting[v.member] {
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

func encode(event api.Event) store.Event {
	text, _ := json.Marshal(event) // it holds nothing that JSON cannot
	return store.Event{Type: event.Type, Cursor: event.Cursor, JSON: text}
}
