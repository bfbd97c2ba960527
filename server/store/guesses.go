package store

import "context"

// guessLock is the key of the advisory lock under which guesses are counted.
const guessLock = setupLock + 1

// ChangeGuesses lets change rewrite when each of some slots will owe nothing, while no other
// node does. That and now are in Unix nanoseconds, by the clock of PostgreSQL, which it needs.
func (s *Store) ChangeGuesses(ctx context.Context, slots []int64, change func(now int64, paidOff []int64)) error {
	return s.Change(ctx, func(tx *Tx) error {
		now, err := one(tx.View, scanValue[int64], `SELECT `+databaseNow+` * 1000000 FROM pg_advisory_xact_lock($1)`, guessLock)
		if err != nil {
			return err
		}
		paidOff, err := all(tx.View, scanValue[int64], `SELECT coalesce(paid_off, 0)
			FROM unnest($1::bigint[]) WITH ORDINALITY AS wanted (slot, place) LEFT JOIN guesses USING (slot) ORDER BY place`, slots)
		if err != nil {
			return err
		}
		change(now, paidOff)
		return tx.exec(`INSERT INTO guesses (slot, paid_off) SELECT * FROM unnest($1::bigint[], $2::bigint[])
			ON CONFLICT (slot) DO UPDATE SET paid_off = excluded.paid_off WHERE guesses.paid_off <> excluded.paid_off`, slots, paidOff)
	})
}
