package store

import "github.com/agentteam/agentteam/api"

// maxUnread keeps a long conversation that nobody reads as cheap to list as any other.
const maxUnread = 100

// readIn is how far the member $1 has read a conversation.
func readIn(conversation string) string {
	return `coalesce((SELECT r.seq FROM read_marks r WHERE r.conversation_id = ` + conversation + ` AND r.user_id = $1), 0)`
}

// AddReading fills in a conversation's LastAt, and a member's Read and Unread.
func (v View) AddReading(memberID string, c *api.Conversation) error {
	_, err := one(v, func(r row) (struct{}, error) { return struct{}{}, r.Scan(asTime{&c.LastAt}, &c.Read, &c.Unread) }, `
		SELECT (SELECT created_at FROM messages WHERE conversation_id = $2 AND seq = $3), `+readIn(`$2`)+`,
			(SELECT count(*) FROM (SELECT 1 FROM messages WHERE conversation_id = $2 AND seq > `+readIn(`$2`)+` AND seq <= $3
				AND author_id <> $1 AND NOT withdrawn LIMIT $4) AS unread)`, memberID, c.ID, c.Last, maxUnread)
	return err
}

// MarkRead moves a user's mark forward and tells their devices. It returns where the mark is.
func (tx *Tx) MarkRead(userID string, mark api.ReadMark) (api.ReadMark, error) {
	read, err := one(tx.View, scanValue[int64], `SELECT `+readIn(`$2`), userID, mark.Conversation)
	if err != nil || read >= mark.Read {
		return api.ReadMark{Conversation: mark.Conversation, Read: read}, err
	}
	err = tx.exec(`INSERT INTO read_marks (conversation_id, user_id, seq) VALUES ($1, $2, $3)
		ON CONFLICT (conversation_id, user_id) DO UPDATE SET seq = excluded.seq`, mark.Conversation, userID, mark.Read)
	if err != nil {
		return mark, err
	}
	return mark, tx.PublishTo(mark.Conversation+"/read", Audience{Conversation: mark.Conversation, UserID: userID}, api.Event{Type: api.EventReadMark, ReadMark: &mark})
}

// UnreadFailures lists, newest first, the turns of a user's agents, or that they
// began, whose notice of failure lies beyond their read mark.
func (v View) UnreadFailures(userID, workspaceID string, limit int) ([]Turn, error) {
	return all(v, scanTurn, selectTurn+`m.workspace_id = $2 AND (m.owner_id = $1 OR t.person_id = $1) AND t.id IN (
			SELECT n.turn_id FROM participants p CROSS JOIN messages n WHERE p.member_id = $1 AND n.conversation_id = p.conversation_id
				AND n.author_kind = 'server' AND n.turn_id <> '' AND n.seq > `+readIn(`p.conversation_id`)+`)
		ORDER BY t.number DESC LIMIT $3`, userID, workspaceID, limit)
}
