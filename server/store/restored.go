package store

import (
	"strconv"
	"time"
)

// restoredAt is when the database last came back from a backup, in Unix microseconds. That
// number is also where the cursors of its workspaces went on from.
const restoredAt Setting = "restored_at"

// Restored returns when the database last came back from a backup, or the zero time.
func (v View) Restored() (time.Time, error) {
	at, err := all(v, scanValue[int64], `SELECT CAST(value AS BIGINT) FROM settings WHERE name = $1`, restoredAt)
	if len(at) == 0 {
		return time.Time{}, err
	}
	return time.UnixMicro(at[0]), err
}

// Forgotten reports whether a cursor of a workspace with that head comes from before the
// last restore. Its holder may know of things that the database no longer has.
func (v View) Forgotten(cursor, head int64) (bool, error) {
	at, err := v.Restored()
	return !at.IsZero() && cursor > 0 && cursor < at.UnixMicro() && at.UnixMicro() <= head, err
}

// MarkRestored readies a database that has just come back from a backup for a world that
// went on without it. Cursors jump past any that were given out meanwhile. Logins, links
// and invites end, since any of them may have been used up or ended since.
func (tx *Tx) MarkRestored() error {
	highest, err := one(tx.View, scanValue[int64], `SELECT coalesce(max(last_cursor), 0) FROM workspaces`)
	at := max(time.Now().UnixMicro(), highest+1)
	if err == nil {
		err = tx.exec(`UPDATE workspaces SET last_cursor = $1`, at)
	}
	for _, table := range []string{"logins", "links", "invites"} {
		if err == nil {
			err = tx.exec(`DELETE FROM ` + table)
		}
	}
	if err != nil {
		return err
	}
	return tx.exec(putSetting, restoredAt, strconv.FormatInt(at, 10))
}

// NumberWorkAbove makes a machine's later work follow a Seq that it has taken, which a
// restored server whose clock is behind would not.
func (tx *Tx) NumberWorkAbove(machineID string, seq int64) error {
	return tx.exec(`UPDATE machines SET last_work = $2 WHERE id = $1 AND last_work < $2`, machineID, min(seq, 1<<62))
}
