package store

import (
	"strconv"

	"github.com/agentteam/agentteam/api"
)

const selectTask = `
	SELECT x.id, number, c.id, c.name, title, description, status, creator, assignee, note, x.created_at, updated_at
	FROM tasks x JOIN conversations c ON c.id = x.conversation_id WHERE x.workspace_id = $1 AND `

func scanTask(r row) (t api.Task, err error) {
	err = r.Scan(&t.ID, &t.Number, &t.Conversation.ID, &t.Conversation.Name, &t.Title, &t.Description, &t.Status,
		asJSON{&t.Creator}, asJSON{&t.Assignee}, &t.Note, asTime{&t.Created}, asTime{&t.Updated})
	return t, err
}

// TaskOf finds a task in a member's conversations by ID or number.
func (v View) TaskOf(r Reader, ref string) (api.Task, error) {
	if number, err := strconv.ParseInt(ref, 10, 64); err == nil {
		return find(v, scanTask, selectTask+takesPart(`$2`), r, `number`, number)
	}
	return find(v, scanTask, selectTask+takesPart(`$2`), r, `x.id`, ref)
}

// TaskFilter narrows a list of tasks by the fields that are set. It holds IDs.
type TaskFilter struct {
	Conversation, Assignee string
	Status                 api.TaskStatus
}

// Tasks lists those in a member's conversations.
func (v View) Tasks(l Listing, f TaskFilter) ([]api.Task, error) {
	return list(v, scanTask, selectTask+takesPart(`$2`), l,
		match{`x.conversation_id`, f.Conversation}, match{`assignee_id`, f.Assignee}, match{`status`, string(f.Status)})
}

// LiveTasksIn counts a conversation's tasks that have not ended.
func (v View) LiveTasksIn(conversationID string) (int, error) {
	return one(v, scanValue[int], `SELECT count(*) FROM tasks WHERE conversation_id = $1 AND NOT ended`, conversationID)
}

// NextTaskNumber returns the number for a new task.
func (tx *Tx) NextTaskNumber() (int64, error) {
	return one(tx.View, scanValue[int64], `SELECT coalesce(max(number), 0) + 1 FROM tasks WHERE workspace_id = $1`, tx.workspace)
}

// SaveTask adds or changes a task, sets its Updated, and publishes it.
func (tx *Tx) SaveTask(t *api.Task) error {
	t.Updated = Now()
	assigneeID := ""
	if t.Assignee != nil {
		assigneeID = t.Assignee.ID
	}
	err := tx.exec(`INSERT INTO tasks (id, workspace_id, number, conversation_id, status, ended, assignee_id, assignee, creator, created_at, updated_at, title, note, description)
		VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13, $14)
		ON CONFLICT (id) DO UPDATE SET conversation_id = excluded.conversation_id, status = excluded.status, ended = excluded.ended,
			assignee_id = excluded.assignee_id, assignee = excluded.assignee, updated_at = excluded.updated_at,
			title = excluded.title, note = excluded.note, description = excluded.description`,
		t.ID, tx.workspace, t.Number, t.Conversation.ID, t.Status, t.Status.Ended(), assigneeID, asJSON{t.Assignee}, asJSON{t.Creator},
		asTime{&t.Created}, asTime{&t.Updated}, t.Title, t.Note, t.Description)
	if err != nil {
		return err
	}
	return tx.PublishTask(*t, t.Conversation.ID)
}

// PublishTask tells one conversation of a task. Each has its own last event, so
// that one which the task has left learns that, and nothing later.
func (tx *Tx) PublishTask(t api.Task, conversationID string) error {
	return tx.Publish(t.ID+"/"+conversationID, Audience{Conversation: conversationID}, api.Event{Type: api.EventTask, Task: &t})
}
