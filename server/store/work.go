package store

import (
	"time"

	"github.com/agentteam/agentteam/api/command"
)

// Work is a command that a machine has not acknowledged.
type Work struct {
	command.Work
	Turn string
	// Command is nil for the delivery of Turn, which is put together when it is sent:
	// the queue holds no copy of a message that may yet be withdrawn.
	Command *Command
}

// Command has one of its fields set.
type Command struct {
	Halt   *command.Halt   `json:",omitempty"`
	Answer *command.Answer `json:",omitempty"`
}

// Progress is how far the exchange with a machine has come.
type Progress struct {
	// AgentsVersion moves whenever one of its agents comes, changes or goes.
	AgentsVersion int64
	// Last is the Seq of its newest work. That up to Offered may have reached it.
	Last, Offered int64
	// Reported is its last record that has been applied.
	Reported command.Position
}

// Progress returns that of a machine.
func (v View) Progress(machineID string) (Progress, error) {
	return one(v, func(r row) (p Progress, err error) {
		err = r.Scan(&p.AgentsVersion, &p.Last, &p.Offered, &p.Reported.Outbox, &p.Reported.Seq)
		return p, err
	}, `SELECT agents_version, last_work, offered_work, outbox, outbox_seq FROM machines WHERE id = $1`, machineID)
}

const workColumns = `agent_id, seq, turn_id, command`

func scanWork(r row) (w Work, err error) {
	err = r.Scan(&w.Agent, &w.Seq, &w.Turn, asJSON{&w.Command})
	return w, err
}

// Work lists a machine's work above one Seq and up to another, in order.
func (v View) Work(machineID string, after, last int64, limit int) ([]Work, error) {
	return all(v, scanWork, `SELECT `+workColumns+` FROM work WHERE machine_id = $1 AND seq > $2 AND seq <= $3 ORDER BY seq LIMIT $4`, machineID, after, last, limit)
}

// AddWork puts work at the end of a machine's queue. Its Seq is no lower than the
// clock, so a database that was restored from a backup does not use one again.
func (tx *Tx) AddWork(machineID string, w Work) error {
	seq, err := one(tx.View, scanValue[int64], `UPDATE machines SET last_work = CASE WHEN last_work < $2 THEN $2 ELSE last_work + 1 END
		WHERE id = $1 RETURNING last_work`, machineID, time.Now().UnixMicro())
	if err != nil {
		return err
	}
	return tx.exec(`INSERT INTO work (machine_id, seq, agent_id, turn_id, command) VALUES ($1, $2, $3, $4, $5)`, machineID, seq, w.Agent, w.Turn, asJSON{w.Command})
}

// Offer records that all of a machine's present work may reach it from now on.
func (tx *Tx) Offer(machineID string) error {
	return tx.exec(`UPDATE machines SET offered_work = last_work WHERE id = $1 AND offered_work < last_work`, machineID)
}

// Unoffered reports whether it is certain that a turn has not reached its machine.
func (v View) Unoffered(t Turn) (bool, error) {
	return one(v, scanValue[bool], `SELECT EXISTS (SELECT 1 FROM work WHERE turn_id = $1 AND command = 'null'
		AND seq > (SELECT offered_work FROM machines WHERE id = $2))`, t.ID, t.MachineID)
}

// DropDelivery takes a turn's delivery out of the queue, if it is still there.
func (tx *Tx) DropDelivery(turnID string) error {
	return tx.exec(`DELETE FROM work WHERE turn_id = $1 AND command = 'null'`, turnID)
}

// Acknowledge deletes and returns an agent's work up to a Seq, if the agent is on that machine.
func (tx *Tx) Acknowledge(machineID string, last command.Work) ([]Work, error) {
	return all(tx.View, scanWork, `DELETE FROM work WHERE agent_id = $1 AND seq <= $2 AND machine_id = $3 RETURNING `+workColumns, last.Agent, last.Seq, machineID)
}

// SetReported records the last of a machine's records that has been applied.
func (tx *Tx) SetReported(machineID string, position command.Position) error {
	return tx.exec(`UPDATE machines SET outbox = $2, outbox_seq = $3 WHERE id = $1`, machineID, position.Outbox, position.Seq)
}
