package dispatcher

import (
	"crypto/sha256"
	"encoding/hex"
	"path/filepath"
	"sync"
	"time"

	"github.com/agentteam/agentteam/api"
	"github.com/agentteam/agentteam/api/command"
	"github.com/agentteam/agentteam/daemon/folder"
	"github.com/agentteam/agentteam/daemon/journal"
)

// maxShown bounds an event as it is relayed and paged, in bytes.
const maxShown = 32 << 10

// member is an agent of a team.
type member struct {
	team *Team
	id   string
	key  journal.Key
	// heard is closed once the server has said what the agent is now. Until then no turn
	// starts: it may have been given a stricter mode, or removed, while we were away.
	heard     chan struct{}
	markHeard func()

	// Under the team's mu. record changes only with taking held too.
	record        journal.Agent
	settings      command.Agent
	conversations map[string]*conversation
	crashes       crashes
	// hasty is set once the agent has run a tool ahead of a recovery point.
	hasty bool

	emitting sync.Mutex
	cursor   int64
}

// add needs mu.
func (t *Team) add(record journal.Agent, cursor int64) *member {
	m := &member{team: t, id: record.ID, key: record.Key, record: record, cursor: cursor, heard: make(chan struct{}), conversations: map[string]*conversation{}}
	m.markHeard = sync.OnceFunc(func() { close(m.heard) })
	t.members[record.ID] = m
	return m
}

// workplace needs mu. It returns the agent's folder, or why the agent may not run.
func (m *member) workplace() (*folder.Folder, error) {
	switch {
	case !m.team.allowed:
		return nil, errDisabled
	case !m.record.Listed:
		return nil, errNoAgent
	}
	return m.team.writable(m.record.Folder)
}

// wake needs mu. It makes a conversation look at its inbox.
func (m *member) wake(id string) {
	c := m.conversations[id]
	if c == nil {
		c = &conversation{member: m, id: id, woken: make(chan struct{}, 1), done: make(chan struct{})}
		if !m.team.spawn(c.run) {
			return
		}
		m.conversations[id] = c
	}
	select {
	case c.woken <- struct{}{}:
	default:
	}
}

// emit gives an event its cursor, and hands it to viewers before the journal.
func (m *member) emit(conversation, turn string, event api.AgentEvent) {
	output := api.Output{Agent: m.id, Conversation: conversation, Turn: turn, Time: time.Now().UTC()}
	output.Event, output.Cut = event.Within(maxShown)
	m.emitting.Lock()
	defer m.emitting.Unlock()
	m.cursor++
	output.Cursor = m.cursor
	m.team.source.Show(output)
	m.team.book.Append(m.key, output, event)
}

// stateDir is what an agent has on the machine beside its folder.
func (t *Team) stateDir(agent string) string {
	return filepath.Join(t.machine.config.Home, "agents", fileName(t.server+"/"+agent))
}

// fileName keeps what a server calls something out of our paths.
func fileName(id string) string {
	sum := sha256.Sum256([]byte(id))
	return hex.EncodeToString(sum[:8])
}
