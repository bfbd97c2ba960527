package store

import (
	"time"

	"github.com/agentteam/agentteam/api"
)

// Schedule is a schedule with its place in the workspace's order.
type Schedule struct {
	api.Schedule
	Number int64
}

const (
	selectSchedule = `
	SELECT x.id, number, a.id, a.name, c.id, c.name, text, once_at, cron, time_zone, status, detail, creator,
		p.id, p.name, o.id, o.name, next_at, last_at, turn_id, x.created_at
	FROM schedules x JOIN agents a ON a.id = agent_id JOIN machines m ON m.id = machine_id
		JOIN conversations c ON c.id = x.conversation_id JOIN users p ON p.id = person_id JOIN users o ON o.id = m.owner_id
	WHERE x.workspace_id = $1 AND `
	ofScheduleParty = `(agent_id = $2 OR person_id = $2 OR o.id = $2)`
)

func scanSchedule(r row) (s Schedule, err error) {
	err = r.Scan(&s.ID, &s.Number, &s.Agent.ID, &s.Agent.Name, &s.Conversation.ID, &s.Conversation.Name, &s.Text, asTime{&s.At}, &s.Cron, &s.TimeZone,
		&s.Status, &s.Detail, asJSON{&s.Creator}, &s.Person.ID, &s.Person.Name, &s.Owner.ID, &s.Owner.Name,
		asTime{&s.Next}, asTime{&s.Last}, &s.Turn, asTime{&s.Created})
	return s, err
}

// Schedule finds a schedule by its ID.
func (tx *Tx) Schedule(id string) (Schedule, error) {
	return one(tx.View, scanSchedule, selectSchedule+`x.id = $2`, tx.workspace, id)
}

// ScheduleOf finds one whose agent, person or owner a member is.
func (v View) ScheduleOf(r Reader, id string) (Schedule, error) {
	return find(v, scanSchedule, selectSchedule+ofScheduleParty, r, `x.id`, id)
}

// ScheduleFilter narrows a list of schedules by the fields that are set. It holds IDs.
type ScheduleFilter struct {
	Owner  string
	Status api.ScheduleStatus
}

// Schedules lists those whose agent, person or owner a member is.
func (v View) Schedules(l Listing, f ScheduleFilter) ([]Schedule, error) {
	return list(v, scanSchedule, selectSchedule+ofScheduleParty, l, match{`o.id`, f.Owner}, match{`status`, string(f.Status)})
}

// LiveSchedulesOf counts an agent's pending and active schedules.
func (tx *Tx) LiveSchedulesOf(agentID string) (int, error) {
	return one(tx.View, scanValue[int], `SELECT count(*) FROM schedules WHERE workspace_id = $1 AND agent_id = $2 AND NOT ended`, tx.workspace, agentID)
}

// Run is an active schedule's next.
type Run struct {
	Workspace, Schedule string
	At                  time.Time
}

// NextRuns lists the earliest runs of all workspaces.
func (v View) NextRuns(limit int) ([]Run, error) {
	return all(v, func(r row) (run Run, err error) {
		err = r.Scan(&run.Workspace, &run.Schedule, asTime{&run.At})
		return run, err
	}, `SELECT workspace_id, id, next_at FROM schedules WHERE status = 'active' ORDER BY next_at LIMIT $1`, limit)
}

// SaveSchedule adds a schedule or records how far it has come, and publishes it to
// its person and its agent's owner.
func (tx *Tx) SaveSchedule(s *api.Schedule) error {
	tx.notice.Rescheduled = true
	ended := s.Status == api.ScheduleDone || s.Status == api.ScheduleCancelled
	if ended {
		s.Next = time.Time{}
	}
	err := tx.exec(`INSERT INTO schedules (id, workspace_id, number, conversation_id, agent_id, person_id, creator, status, ended, detail,
			once_at, cron, time_zone, next_at, last_at, turn_id, created_at, text)
		VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13, $14, $15, $16, $17, $18)
		ON CONFLICT (id) DO UPDATE SET status = excluded.status, ended = excluded.ended, detail = excluded.detail,
			next_at = excluded.next_at, last_at = excluded.last_at, turn_id = excluded.turn_id`,
		s.ID, tx.workspace, tx.tick(), s.Conversation.ID, s.Agent.ID, s.Person.ID, asJSON{s.Creator}, s.Status, ended, s.Detail,
		asTime{&s.At}, s.Cron, s.TimeZone, asTime{&s.Next}, asTime{&s.Last}, s.Turn, asTime{&s.Created}, s.Text)
	tell := func(userID string) error {
		return tx.Publish(s.ID+"/"+userID, Audience{Conversation: s.Conversation.ID, UserID: userID}, api.Event{Type: api.EventSchedule, Schedule: new(*s)})
	}
	if err == nil && s.Person.ID != s.Owner.ID {
		err = tell(s.Person.ID)
	}
	if err != nil {
		return err
	}
	return tell(s.Owner.ID)
}
