package store

import (
	"context"
	"errors"
	"time"
)

// Seat says which node has a machine's link, or last had it. Seats are on PostgreSQL only.
type Seat struct {
	Machine string
	// Claim grows with each link.
	Claim int64
	// Node is empty once that node has gone. The machine stays Online for a while, as it should be on its way to another.
	Node    string
	Process string
	Online  bool
}

// SeatChange is part of a [Notice].
type SeatChange struct {
	Machine string
	Claim   int64
	Online  bool `json:",omitempty"`
	// Quiet is true of a new link on the node that had the machine online already.
	Quiet bool `json:",omitempty"`
}

// ErrSeatTaken says that a seat has changed since it was read.
var ErrSeatTaken = errors.New("another node has claimed the machine")

const databaseNow = `(extract(epoch FROM now()) * 1000)::bigint`

// Seats returns those of the machines that have ever had a link.
func (v View) Seats(machineIDs ...string) ([]Seat, error) {
	return all(v, func(r row) (s Seat, err error) {
		err = r.Scan(&s.Machine, &s.Claim, &s.Node, &s.Process, &s.Online)
		return s, err
	}, `SELECT machine_id, claim, node, process, online FROM seats WHERE machine_id = ANY($1)`, machineIDs)
}

// Seat returns a machine's, which is empty if it never had a link.
func (v View) Seat(machineID string) (Seat, error) {
	seats, err := v.Seats(machineID)
	if len(seats) == 0 {
		return Seat{Machine: machineID}, err
	}
	return seats[0], err
}

// ClaimSeat gives a node the seat that it has read, under the next Claim, or fails with [ErrSeatTaken].
func (s *Store) ClaimSeat(ctx context.Context, old Seat, node, process string) error {
	return s.Change(ctx, func(tx *Tx) error {
		tx.notice.Seats = []SeatChange{{Machine: old.Machine, Claim: old.Claim + 1, Online: true, Quiet: old.Online && old.Node == node}}
		_, err := one(tx.View, scanValue[int64], `INSERT INTO seats (machine_id, claim, node, process, online) VALUES ($1, $2::bigint + 1, $3, $4, true)
			ON CONFLICT (machine_id) DO UPDATE SET claim = excluded.claim, node = $3, process = $4, online = true WHERE seats.claim = $2
			RETURNING claim`, old.Machine, old.Claim, node, process)
		if errors.Is(err, ErrNotFound) {
			return ErrSeatTaken
		}
		return err
	})
}

// KeepSeats records that a node has these seats and whether each is online, unless it has been claimed since.
func (s *Store) KeepSeats(ctx context.Context, node string, seats []Seat) error {
	machines, claims, online := make([]string, len(seats)), make([]int64, len(seats)), make([]bool, len(seats))
	for i, seat := range seats {
		machines[i], claims[i], online[i] = seat.Machine, seat.Claim, seat.Online
	}
	return s.changeSeats(ctx, `UPDATE seats SET node = $1, online = kept.is_online
		FROM unnest($2::text[], $3::bigint[], $4::boolean[]) AS kept (id, number, is_online)
		WHERE machine_id = id AND claim = number AND (online <> is_online OR online AND node <> $1)`, node, machines, claims, online)
}

// ExpireSeats records as offline the machines whose seats have been vacant for so long.
func (s *Store) ExpireSeats(ctx context.Context, after time.Duration) error {
	return s.changeSeats(ctx, `UPDATE seats SET online = false WHERE node = '' AND online AND vacated_at < `+databaseNow+` - $1`, after.Milliseconds())
}

func (s *Store) changeSeats(ctx context.Context, update string, args ...any) error {
	return s.Change(ctx, func(tx *Tx) (err error) {
		tx.notice.Seats, err = all(tx.View, func(r row) (c SeatChange, err error) {
			err = r.Scan(&c.Machine, &c.Claim, &c.Online)
			return c, err
		}, update+` RETURNING machine_id, claim, online`, args...)
		return err
	})
}

// VacateSeats takes all of a node's seats from it.
func (tx *Tx) VacateSeats(node string) error {
	return tx.exec(`UPDATE seats SET node = '', vacated_at = `+databaseNow+` WHERE node = $1`, node)
}

// ClearStoppedNodes forgets the nodes that have gone, and vacates their seats. The last
// node to stop is remembered, since none is left to call this.
func (s *Store) ClearStoppedNodes(ctx context.Context, caller string) (gone []string, err error) {
	err = s.Change(ctx, func(tx *Tx) (err error) {
		gone, err = all(tx.View, scanValue[string], `DELETE FROM nodes WHERE url <> $1 AND `+stopped+` RETURNING url`, caller)
		for _, node := range gone {
			err = errors.Join(err, tx.VacateSeats(node))
		}
		return err
	})
	return gone, err
}

// EndedKeys returns those of the machines whose key no longer has the hash at the same index.
func (v View) EndedKeys(machineIDs, keyHashes []string) ([]string, error) {
	return all(v, scanValue[string], `SELECT held.id FROM unnest($1::text[], $2::text[]) AS held (id, hash)
		WHERE NOT EXISTS (SELECT 1 FROM machines WHERE machines.id = held.id AND key_hash = held.hash)`, machineIDs, keyHashes)
}

// MachinesIn returns those of the machines that are in one of the workspaces.
func (v View) MachinesIn(workspaceIDs, machineIDs []string) ([]Machine, error) {
	return all(v, scanMachine, selectMachine+`WHERE workspace_id = ANY($1) AND id = ANY($2)`, workspaceIDs, machineIDs)
}
