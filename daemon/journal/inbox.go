package journal

import "github.com/agentteam/agentteam/api/command"

// Item is something that a conversation has yet to finish.
type Item struct {
	ID int64
	// Action is empty for a message to the runtime. An action that no message asked
	// for has a delivery without a turn.
	Action   command.Action
	Delivery command.Delivery
	// Started says that the runtime may have seen the message.
	Started bool
	// Before is the recovery point from before that.
	Before string
}

// Enqueue puts an item last in its conversation's inbox, and counts it if it is a message.
func (tx *Tx) Enqueue(agent Key, action command.Action, delivery command.Delivery) {
	tx.exec("INSERT INTO inbox (agent, conversation, turn, action, delivery) VALUES (?, ?, ?, ?, ?)",
		agent, delivery.Conversation.ID, delivery.Turn, string(action), tx.encode(delivery))
	if delivery.Turn != "" {
		tx.Count(agent, Count{Inbound: 1})
	}
}

// First returns a conversation's oldest item, or nil.
func (tx *Tx) First(agent Key, conversation string) *Item {
	var item Item
	var delivery []byte
	if !tx.row("SELECT item, action, started, point, delivery FROM inbox WHERE agent = ? AND conversation = ? ORDER BY item LIMIT 1",
		[]any{agent, conversation}, &item.ID, &item.Action, &item.Started, &item.Before, &delivery) {
		return nil
	}
	item.Delivery = decode[command.Delivery](tx.statements, delivery)
	return &item
}

// Pending returns the conversations whose inbox is not empty.
func (tx *Tx) Pending(agent Key) []string {
	return column[string](tx.statements, "SELECT DISTINCT conversation FROM inbox WHERE agent = ?", agent)
}

// Start marks an item, with its recovery point if that is known. It is false if the
// item has been taken out, and must then not run.
func (tx *Tx) Start(item int64, before string) bool {
	return tx.exec("UPDATE inbox SET started = 1, point = ? WHERE item = ?", before, item)
}

// Finish takes an item out. It is false if that has been done.
func (tx *Tx) Finish(item int64) bool { return tx.exec("DELETE FROM inbox WHERE item = ?", item) }

// Cancel takes a turn's message out, and is false only if it is too late for that.
func (tx *Tx) Cancel(agent Key, turn string) bool {
	return tx.exec("DELETE FROM inbox WHERE agent = ? AND turn = ? AND action = '' AND NOT started", agent, turn) ||
		!tx.row("SELECT item FROM inbox WHERE agent = ? AND turn = ?", []any{agent, turn}, new(int64))
}

// CancelAll takes out a conversation's messages that have not started, and returns
// their turns.
func (tx *Tx) CancelAll(agent Key, conversation string) []string {
	const waiting = " FROM inbox WHERE agent = ? AND conversation = ? AND action = '' AND NOT started"
	turns := column[string](tx.statements, "SELECT turn"+waiting+" ORDER BY item", agent, conversation)
	tx.exec("DELETE"+waiting, agent, conversation)
	return turns
}
