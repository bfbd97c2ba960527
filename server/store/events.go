package store

import "github.com/agentteam/agentteam/api"

// Event is an [api.Event] as it is kept and sent.
type Event struct {
	Type   api.EventType
	Cursor int64
	JSON   []byte
}

// Audience says who may see an event.
type Audience struct {
	Conversation string
	// UserID is the one person who may. If it is empty, the conversation's members may.
	UserID string
}

// Publish gives an event the next cursor, and stores it in place of the last one
// about that resource. So the log needs no pruning, any cursor stays good, and a
// withdrawn text is gone from it too.
func (tx *Tx) Publish(resourceID string, to Audience, event api.Event) error {
	event.Cursor = tx.tick()
	if to.UserID != "" {
		tx.published = append(tx.published, Published{event, tx.workspace, to})
	}
	return tx.exec(`INSERT INTO events (resource_id, workspace_id, seq, conversation_id, user_id, type, body) VALUES ($1, $2, $3, $4, $5, $6, $7)
		ON CONFLICT (resource_id) DO UPDATE SET seq = excluded.seq, body = excluded.body`,
		resourceID, tx.workspace, event.Cursor, to.Conversation, to.UserID, event.Type, asJSON{event})
}

// Head returns a workspace's newest cursor.
func (v View) Head(workspaceID string) (int64, error) {
	return one(v, scanValue[int64], `SELECT last_cursor FROM workspaces WHERE id = $1`, workspaceID)
}

// Events lists what a member may see above one cursor and up to another, in order:
// of one conversation, or with "" of all. An agent sees only what the person for whom it acts does too.
func (v View) Events(memberID, personID, workspaceID, conversationID string, after, last int64, limit int) ([]Event, error) {
	return all(v, func(r row) (e Event, err error) {
		err = r.Scan(&e.Type, &e.Cursor, &e.JSON)
		return e, err
	}, `SELECT type, seq, body FROM events e WHERE workspace_id = $2 AND seq > $4 AND seq <= $5 AND $3 IN ('', conversation_id)
			AND (user_id = $1 OR user_id = '' AND EXISTS (SELECT 1 FROM participants WHERE conversation_id = e.conversation_id AND member_id = $1)
			AND EXISTS (SELECT 1 FROM participants WHERE conversation_id = e.conversation_id AND member_id = $7))
		ORDER BY seq LIMIT $6`, memberID, workspaceID, conversationID, after, last, limit, personID)
}
