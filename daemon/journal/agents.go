package journal

import (
	"crypto/rand"

	"github.com/agentteam/agentteam/daemon/workdir"
)

// Key is an agent's number on this machine. The IDs of two servers may clash.
type Key int64

// Agent is what must be known of an agent while its server is away.
type Agent struct {
	Key              Key
	ID, Name, Folder string
	// Listed is false once the server no longer has it.
	Listed bool
}

// Agents returns all that the server ever had here, by name.
func (tx *Tx) Agents() (all []Agent) {
	var a Agent
	for range tx.rows("SELECT agent, id, name, folder, listed FROM agents WHERE server = ? ORDER BY name", []any{tx.server}, &a.Key, &a.ID, &a.Name, &a.Folder, &a.Listed) {
		all = append(all, a)
	}
	return all
}

// PutAgent adds or changes the agent with that ID.
func (tx *Tx) PutAgent(a Agent) (key Key) {
	tx.exec("INSERT OR IGNORE INTO outboxes VALUES (?, ?, 0)", tx.server, rand.Text())
	tx.row(`INSERT INTO agents (server, id, name, folder, listed) VALUES (?, ?, ?, ?, ?)
		ON CONFLICT DO UPDATE SET name = excluded.name, folder = excluded.folder, listed = excluded.listed RETURNING agent`,
		[]any{tx.server, a.ID, a.Name, a.Folder, a.Listed}, &key)
	return key
}

// Take counts a piece of an agent's work as received. It is false for a repeat.
func (tx *Tx) Take(agent Key, seq int64) bool {
	return tx.exec("UPDATE agents SET taken = ?2 WHERE agent = ?1 AND taken < ?2", agent, seq)
}

// Erase drops an agent's inbox, sessions and trajectory. Its usage stays.
func (tx *Tx) Erase(agent Key) {
	for _, table := range []string{"inbox", "sessions", "trajectory"} {
		tx.exec("DELETE FROM "+table+" WHERE agent = ?", agent)
	}
	tx.exec("UPDATE agents SET bytes = 0 WHERE agent = ?", agent)
}

// Folders returns the folders that were made for the server's agents.
func (tx *Tx) Folders() (all []workdir.Dir) {
	for _, value := range column[[]byte](tx.statements, "SELECT value FROM folders WHERE server = ? ORDER BY name", tx.server) {
		all = append(all, decode[workdir.Dir](tx.statements, value))
	}
	return all
}

// PutFolder adds or changes the folder with that name.
func (tx *Tx) PutFolder(dir workdir.Dir) {
	tx.exec("INSERT OR REPLACE INTO folders VALUES (?, ?, ?)", tx.server, dir.Name, tx.encode(dir))
}

// DropFolder forgets a folder.
func (tx *Tx) DropFolder(name string) {
	tx.exec("DELETE FROM folders WHERE server = ? AND name = ?", tx.server, name)
}

// Session is an agent's memory of one conversation. The zero value is a fresh one.
type Session struct {
	// Resume is the runtime's own ID for it.
	Resume string
	// Recap is its latest turns as text, for a runtime that has lost them.
	Recap string
	// Forgotten is set while the runtime has yet to be told the recap.
	Forgotten bool
}

// Session returns the zero value for an unknown conversation.
func (tx *Tx) Session(agent Key, conversation string) Session {
	var value []byte
	if !tx.row("SELECT value FROM sessions WHERE agent = ? AND conversation = ?", []any{agent, conversation}, &value) {
		return Session{}
	}
	return decode[Session](tx.statements, value)
}

// PutSession replaces a conversation's session.
func (tx *Tx) PutSession(agent Key, conversation string, session Session) {
	tx.exec("INSERT OR REPLACE INTO sessions VALUES (?, ?, ?)", agent, conversation, tx.encode(session))
}

// Conversations returns those that have a session or something in their inbox.
func (tx *Tx) Conversations(agent Key) []string {
	return column[string](tx.statements, "SELECT conversation FROM sessions WHERE agent = ?1 UNION SELECT conversation FROM inbox WHERE agent = ?1", agent)
}
