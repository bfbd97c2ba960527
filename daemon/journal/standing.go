package journal

import "github.com/agentteam/agentteam/api/command"

// Standing says what the book holds. Its outbox has an ID from the first agent or record
// on. No work may be taken meanwhile, but turns may run: one moves from its inbox to the
// outbox in a single change, so reading them in that order misses none.
func (b *Book) Standing() (standing command.Standing, err error) {
	err = b.View(func(tx *Tx) {
		var keys []Key
		var key Key
		var taken command.Work
		for range tx.rows("SELECT agent, id, taken FROM agents WHERE server = ? AND taken > 0", []any{b.server}, &key, &taken.Agent, &taken.Seq) {
			keys, standing.Agents = append(keys, key), append(standing.Agents, command.Holding{Work: taken})
		}
		for i, key := range keys {
			var turn string
			var started bool
			for range tx.rows("SELECT turn, started FROM inbox WHERE agent = ? AND turn <> '' ORDER BY item", []any{key}, &turn, &started) {
				if h := &standing.Agents[i]; started {
					h.Running = append(h.Running, turn)
				} else {
					h.Queued = append(h.Queued, turn)
				}
			}
		}
		var record []byte
		for range tx.rows("SELECT record FROM outbox WHERE server = ?", []any{b.server}, &record) {
			if r := decode[command.Record](tx.statements, record); r.Ended != nil {
				standing.Ended = append(standing.Ended, r.Turn)
			}
		}
		tx.row("SELECT id, coalesce((SELECT min(seq) - 1 FROM outbox WHERE server = ?1), newest) FROM outboxes WHERE server = ?1",
			[]any{b.server}, &standing.Stored.Outbox, &standing.Stored.Seq)
	})
	return standing, err
}
