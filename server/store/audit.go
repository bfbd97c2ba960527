package store

import (
	"fmt"
	"math/rand/v2"
	"time"

	"github.com/agentteam/agentteam/api"
)

// AuditID makes the ID of an entry, which sorts by its time.
func AuditID(at time.Time) string { return fmt.Sprintf("%016x%08x", at.UnixNano(), rand.Uint32()) }

// AddAudit stores an entry for one reader.
func (tx *Tx) AddAudit(reader string, entry api.AuditEntry) error {
	return tx.exec(`INSERT INTO audit (reader, id, entry) VALUES ($1, $2, $3) ON CONFLICT DO NOTHING`, reader, entry.ID, asJSON{entry})
}

// Audit lists a reader's entries below an ID, newest first.
func (v View) Audit(reader, before string, limit int) ([]api.AuditEntry, error) {
	return all(v, func(r row) (entry api.AuditEntry, err error) {
		err = r.Scan(asJSON{&entry})
		return entry, err
	}, `SELECT entry FROM audit WHERE reader = $1 AND id < $2 ORDER BY id DESC LIMIT $3`, reader, before, limit)
}

const ownerOfAgent = `SELECT owner_id FROM machines m JOIN agents a ON machine_id = m.id WHERE workspace_id = $1 AND `

var ownerQueries = map[string]string{
	"machines":  `SELECT owner_id FROM machines WHERE workspace_id = $1 AND (id = $2 OR lower(name) = lower($2)) ORDER BY id = $2 DESC LIMIT 1`,
	"agents":    ownerOfAgent + `(a.id = $2 OR lower(a.name) = lower($2) AND NOT removed) ORDER BY a.id = $2 DESC LIMIT 1`,
	"approvals": ownerOfAgent + `a.id = (SELECT agent_id FROM approvals WHERE id = $2)`,
	"turns":     ownerOfAgent + `a.id = (SELECT agent_id FROM turns WHERE id = $2)`,
}

// MachineOwner returns whose machine an item of one of the API's collections is on, or [ErrNotFound].
func (v View) MachineOwner(workspaceID, collection, ref string) (string, error) {
	query, ok := ownerQueries[collection]
	if !ok {
		return "", ErrNotFound
	}
	return one(v, scanValue[string], query, workspaceID, ref)
}
