package journal

// rowOverhead stands for an event's IDs, in its row and in the indexes.
const rowOverhead = 200

// LimitTrajectories sets how many bytes of each agent's trajectory are kept. The oldest
// events go as the agent adds new ones, and the database reuses their room. It comes
// before any other use of the journal.
func (j *Journal) LimitTrajectories(limit func() int64) { j.limit = limit }

// trimBatch bounds one pass, so that a limit that was lowered holds up no turn. It is
// more than one flush adds.
const trimBatch = 4 * maxQueued

// grow counts what was added to a trajectory, and makes room for it. The newest event
// always stays, since the next cursor follows from it.
func (s *statements) grow(agent Key, added, limit int64) {
	var size int64
	if s.row("UPDATE agents SET bytes = bytes + ? WHERE agent = ? RETURNING bytes", []any{added, agent}, &size); size <= limit {
		return
	}
	var cursor, length int64
	for range s.rows(`SELECT cursor, length(shown) + ifnull(length(whole), 0) FROM trajectory
		WHERE agent = ?1 AND cursor < (SELECT max(cursor) FROM trajectory WHERE agent = ?1) ORDER BY cursor LIMIT ?2`, []any{agent, trimBatch}, &cursor, &length) {
		if size -= length + rowOverhead; size <= limit {
			break
		}
	}
	s.exec("DELETE FROM trajectory WHERE agent = ? AND cursor <= ?", agent, cursor)
	s.exec("UPDATE agents SET bytes = ? WHERE agent = ?", size, agent)
}
