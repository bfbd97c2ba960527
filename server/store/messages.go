package store

import (
	"strings"
	"time"

	"github.com/agentteam/agentteam/api"
	"github.com/agentteam/agentteam/internal/terms"
)

// Receipt is what is kept of the request that sent a message. One that came from a
// turn or from the server has none.
type Receipt struct {
	// Key is the sender's idempotency key, if there was one.
	Key string
	// Digest stands for the request's content.
	Digest string
	// Cursor is the workspace's, just before the message.
	Cursor int64
}

const messageColumns = `m.id, m.conversation_id, seq, author_kind, author_id, author_name, thread_id, replies, turn_id, withdrawn, m.created_at, attachments, text`

const selectMessage = `SELECT ` + messageColumns + ` FROM messages m `

func messageFields(m *api.Message) []any {
	return []any{
		&m.ID, &m.Conversation, &m.Seq, &m.Author.Kind, &m.Author.ID, &m.Author.Name, &m.Thread, &m.Replies,
		&m.Turn, &m.Withdrawn, asTime{&m.Created}, asJSON{&m.Attachments}, &m.Text,
	}
}

func scanMessage(r row) (m api.Message, err error) {
	err = r.Scan(messageFields(&m)...)
	return m, err
}

// Message finds a message by its ID. The store leaves every message's Turns empty.
func (v View) Message(id string) (api.Message, error) {
	return one(v, scanMessage, selectMessage+`WHERE id = $1`, id)
}

// MessageByKey finds the message that an author sent under an idempotency key.
func (v View) MessageByKey(authorID, key string) (api.Message, Receipt, error) {
	receipt := Receipt{Key: key}
	message, err := one(v, func(r row) (m api.Message, err error) {
		err = r.Scan(append(messageFields(&m), &receipt.Digest, &receipt.Cursor)...)
		return m, err
	}, `SELECT `+messageColumns+`, digest, sent_after FROM messages m WHERE author_id = $1 AND send_key = $2 AND send_key <> ''`, authorID, key)
	return message, receipt, err
}

// Span selects the messages of a conversation whose Seq lies between After and Before.
type Span struct {
	Conversation string
	// Thread, if set, keeps to the answers to that message.
	Thread        string
	After, Before int64
	// Oldest starts with the oldest message instead of the newest.
	Oldest bool
	Limit  int
}

// Messages lists a span from the end that it starts at.
func (v View) Messages(span Span) ([]api.Message, error) {
	where, key, order := `conversation_id = $1`, span.Conversation, `DESC`
	if span.Thread != "" {
		where, key = `thread_id = $1 AND thread_id <> ''`, span.Thread
	}
	if span.Oldest {
		order = `ASC`
	}
	return all(v, scanMessage, selectMessage+`WHERE `+where+` AND seq > $2 AND seq < $3 ORDER BY seq `+order+` LIMIT $4`,
		key, span.After, span.Before, span.Limit)
}

// SentSince counts the messages that an agent has sent by its own requests.
func (v View) SentSince(agentID string, since time.Time) (int, error) {
	return one(v, scanValue[int], `SELECT count(*) FROM messages WHERE author_id = $1 AND created_at > $2 AND author_kind = 'agent' AND digest <> ''`,
		agentID, since.UnixMilli())
}

// AddMessage stores a message, and fills in its ID, Seq and time.
func (tx *Tx) AddMessage(m *api.Message, receipt Receipt) (err error) {
	m.ID, m.Created, m.Text = NewID("msg"), Now(), api.CleanText(m.Text)
	m.Seq, err = one(tx.View, scanValue[int64], `UPDATE conversations SET last_seq = last_seq + 1 WHERE id = $1 RETURNING last_seq`, m.Conversation)
	if err != nil {
		return err
	}
	err = tx.exec(`INSERT INTO messages (id, conversation_id, seq, author_kind, author_id, author_name, thread_id, turn_id, send_key, digest, sent_after, created_at, attachments, text)
		VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13, $14)`,
		m.ID, m.Conversation, m.Seq, m.Author.Kind, m.Author.ID, m.Author.Name, m.Thread, m.Turn,
		receipt.Key, receipt.Digest, receipt.Cursor, asTime{&m.Created}, asJSON{m.Attachments}, m.Text)
	if err == nil && m.Thread != "" {
		err = tx.exec(`UPDATE messages SET replies = replies + 1 WHERE id = $1`, m.Thread)
	}
	if err != nil {
		return err
	}
	for _, attachment := range m.Attachments {
		if err := tx.setExpiry(attachment.ID, 0); err != nil {
			return err
		}
	}
	return tx.exec(`INSERT INTO message_terms (terms, message_id) VALUES (`+tx.dialect.termsValue+`, $2)`, termsOf(tx.workspace, m), m.ID)
}

// termsOf returns what a message is found by, with spaces between.
func termsOf(workspaceID string, m *api.Message) string {
	words := m.Text
	for _, attachment := range m.Attachments {
		words += " " + attachment.Name
	}
	return strings.Join(append(terms.Words(words), scopeTerm(workspaceID), scopeTerm(m.Conversation), scopeTerm(m.ID)), " ")
}

// WithdrawMessage empties a message, takes it out of searches, and lets its attachments expire.
func (tx *Tx) WithdrawMessage(m *api.Message) error {
	for _, attachment := range m.Attachments {
		if err := tx.setExpiry(attachment.ID, 1); err != nil {
			return err
		}
	}
	if err := tx.exec(`DELETE FROM message_terms WHERE `+tx.dialect.termsMatch+` AND message_id = $2`, scopeTerm(m.ID), m.ID); err != nil {
		return err
	}
	m.Withdrawn, m.Text, m.Attachments = true, "", nil
	return tx.exec(`UPDATE messages SET withdrawn = TRUE, text = '', attachments = 'null' WHERE id = $1`, m.ID)
}
