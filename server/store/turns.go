package store

import (
	"errors"
	"strconv"

	"github.com/agentteam/agentteam/api"
)

// Turn is a turn, with where it runs and what led to it.
type Turn struct {
	api.Turn
	WorkspaceID, MachineID, OwnerID string
	// Number orders the turns of a workspace.
	Number     int64
	MessageSeq int64
	// Chain is shared by all turns that came of one message from a person. Relayed
	// ones were asked for by an agent.
	Chain   string
	Relayed bool
	// Guest is set unless the agent's owner wrote its message in person.
	Guest bool
}

// The joins are written so that SQLite starts from the turns.
const selectTurn = `
	SELECT t.id, a.id, a.name, t.conversation_id, message_id, status, code, detail, point_before, point_after, files, changed,
		t.created_at, started_at, ended_at, m.workspace_id, m.id, m.owner_id, number, message_seq, chain, relayed, person_id, guest
	FROM turns t CROSS JOIN agents a CROSS JOIN machines m WHERE a.id = agent_id AND m.id = machine_id AND `

func scanTurn(r row) (t Turn, err error) {
	err = r.Scan(&t.ID, &t.Agent.ID, &t.Agent.Name, &t.Conversation, &t.Message, &t.Status, &t.Code, &t.Detail, &t.Before, &t.After,
		asJSON{&t.Files}, &t.Changed, asTime{&t.Created}, asTime{&t.Started}, asTime{&t.Ended},
		&t.WorkspaceID, &t.MachineID, &t.OwnerID, &t.Number, &t.MessageSeq, &t.Chain, &t.Relayed, &t.PersonID, &t.Guest)
	return t, err
}

// Turn finds a turn by its ID.
func (v View) Turn(id string) (Turn, error) { return one(v, scanTurn, selectTurn+`t.id = $1`, id) }

// TurnsOf lists an agent's turns below a number, newest first: those that a person began,
// or with "" all.
func (v View) TurnsOf(agentID, personID string, before int64, limit int) ([]Turn, error) {
	return all(v, scanTurn, selectTurn+`agent_id = $1 AND number < $2 AND $4 IN ('', person_id) ORDER BY number DESC LIMIT $3`, agentID, before, limit, personID)
}

// OpenTurns lists an agent's turns that have not ended, oldest first.
func (v View) OpenTurns(agentID string) ([]Turn, error) {
	return all(v, scanTurn, selectTurn+`agent_id = $1 AND ended_at = 0 ORDER BY number`, agentID)
}

// CurrentTurn finds the turn that an agent is running, else its next, else its last. It is
// contested if the agent has an open turn for someone else too.
func (v View) CurrentTurn(agentID string) (turn Turn, contested bool, err error) {
	turn, err = one(v, scanTurn, selectTurn+`agent_id = $1 AND ended_at = 0 ORDER BY started_at = 0, number LIMIT 1`, agentID)
	if errors.Is(err, ErrNotFound) {
		turn, err = one(v, scanTurn, selectTurn+`agent_id = $1 ORDER BY number DESC LIMIT 1`, agentID)
	}
	if err == nil {
		contested, err = one(v, scanValue[bool], `SELECT EXISTS (SELECT 1 FROM turns WHERE agent_id = $1 AND ended_at = 0 AND person_id <> $2)`, agentID, turn.PersonID)
	}
	return turn, contested, err
}

// GuestTurnsOn lists the open turns on a machine that others than its owner began.
func (v View) GuestTurnsOn(machineID string) ([]Turn, error) {
	return all(v, scanTurn, selectTurn+`m.id = $1 AND ended_at = 0 AND person_id <> m.owner_id`, machineID)
}

// TurnsOn lists the turns on some messages, oldest first.
func (v View) TurnsOn(messageIDs ...string) ([]Turn, error) {
	list, args := "''", make([]any, len(messageIDs))
	for i, id := range messageIDs {
		list, args[i] = list+", $"+strconv.Itoa(i+1), id
	}
	return all(v, scanTurn, selectTurn+`message_id IN (`+list+`) ORDER BY number`, args...)
}

// LastTold returns the Seq of the last message before a turn's own that its agent
// got, or will get, in that conversation. It is 0 if there is none.
func (v View) LastTold(t Turn) (int64, error) {
	return one(v, scanValue[int64], `SELECT coalesce(max(message_seq), 0) FROM turns
		WHERE agent_id = $1 AND conversation_id = $2 AND message_seq < $3 AND (started_at <> 0 OR ended_at = 0)`, t.Agent.ID, t.Conversation, t.MessageSeq)
}

// RelayedIn counts the turns of a chain that agents asked for.
func (v View) RelayedIn(chain string) (int, error) {
	return one(v, scanValue[int], `SELECT count(*) FROM turns WHERE chain = $1 AND relayed`, chain)
}

// AddTurn stores a waiting turn, and fills in its ID, number and time.
func (tx *Tx) AddTurn(t *Turn) error {
	t.ID, t.Number, t.Status, t.Created = NewID("turn"), tx.tick(), api.TurnWaiting, Now()
	err := tx.exec(`INSERT INTO turns (id, agent_id, number, conversation_id, message_id, message_seq, chain, relayed, status, created_at, person_id, guest)
		VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12)`,
		t.ID, t.Agent.ID, t.Number, t.Conversation, t.Message, t.MessageSeq, t.Chain, t.Relayed, t.Status, asTime{&t.Created}, t.PersonID, t.Guest)
	if err != nil {
		return err
	}
	return tx.exec(`UPDATE agents SET open_turns = open_turns + 1 WHERE id = $1`, t.Agent.ID)
}

// SaveTurn records how far a turn has come. It must not have ended before.
func (tx *Tx) SaveTurn(t api.Turn) error {
	err := tx.exec(`UPDATE turns SET status = $2, code = $3, detail = $4, point_before = $5, point_after = $6, files = $7, changed = $8,
		started_at = $9, ended_at = $10 WHERE id = $1`,
		t.ID, t.Status, t.Code, t.Detail, t.Before, t.After, asJSON{t.Files}, t.Changed, asTime{&t.Started}, asTime{&t.Ended})
	if err != nil || !t.Status.Ended() {
		return err
	}
	return tx.exec(`UPDATE agents SET open_turns = open_turns - 1 WHERE id = $1`, t.Agent.ID)
}
