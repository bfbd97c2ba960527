package journal

import (
	"crypto/rand"

	"github.com/agentteam/agentteam/api/command"
)

// Report numbers a record and puts it into the outbox.
func (tx *Tx) Report(record command.Record) {
	tx.row("INSERT INTO outboxes VALUES (?, ?, 1) ON CONFLICT DO UPDATE SET newest = newest + 1 RETURNING id, newest",
		[]any{tx.server, rand.Text()}, &record.Outbox, &record.Seq)
	tx.exec("INSERT INTO outbox VALUES (?, ?, ?)", tx.server, record.Seq, tx.encode(record))
	tx.reported = true
}

// Unsent returns the first records after seq, and a channel that is closed when
// there are new ones.
func (b *Book) Unsent(seq int64, limit int) (records []command.Record, grown <-chan struct{}, err error) {
	b.mu.Lock()
	grown = b.grown
	b.mu.Unlock()
	err = b.View(func(tx *Tx) {
		for _, record := range column[[]byte](tx.statements, "SELECT record FROM outbox WHERE server = ? AND seq > ? ORDER BY seq LIMIT ?", b.server, seq, limit) {
			records = append(records, decode[command.Record](tx.statements, record))
		}
	})
	return records, grown, err
}

// Stored drops the records that the server has. If a power cut brings them back,
// they are only sent again.
func (b *Book) Stored(upTo command.Position) error {
	return b.journal.write(unsynced, func(s *statements) {
		s.exec("DELETE FROM outbox WHERE server = (SELECT server FROM outboxes WHERE server = ? AND id = ?) AND seq <= ?", b.server, upTo.Outbox, upTo.Seq)
	})
}
