package store

import "github.com/agentteam/agentteam/api"

// ReviewRequest is a review request with its place in the workspace's order.
type ReviewRequest struct {
	api.ReviewRequest
	Number int64
}

const (
	selectReviewRequest = `
	SELECT x.id, number, a.id, a.name, m.id, m.name, folder, base, c.id, c.name, u.id, u.name, summary, status, verdict, x.created_at
	FROM review_requests x JOIN agents a ON a.id = agent_id JOIN machines m ON m.id = machine_id
		JOIN conversations c ON c.id = x.conversation_id JOIN users u ON u.id = reviewer_id
	WHERE x.workspace_id = $1 AND `
	ofReviewParty = `(agent_id = $2 OR reviewer_id = $2)`
)

func scanReviewRequest(r row) (q ReviewRequest, err error) {
	err = r.Scan(&q.ID, &q.Number, &q.Agent.ID, &q.Agent.Name, &q.Machine.ID, &q.Machine.Name, &q.Folder, &q.Base,
		&q.Conversation.ID, &q.Conversation.Name, &q.Reviewer.ID, &q.Reviewer.Name, &q.Summary, &q.Status, asJSON{&q.Verdict}, asTime{&q.Created})
	return q, err
}

// ReviewRequestOf finds one that a member made or is to answer.
func (v View) ReviewRequestOf(r Reader, id string) (ReviewRequest, error) {
	return find(v, scanReviewRequest, selectReviewRequest+ofReviewParty, r, `x.id`, id)
}

// ReviewRequests lists those that a member made or is to answer: in one conversation, or with "" in all.
func (v View) ReviewRequests(l Listing, conversationID string) ([]ReviewRequest, error) {
	return list(v, scanReviewRequest, selectReviewRequest+ofReviewParty, l, match{`x.conversation_id`, conversationID})
}

// SaveReviewRequest adds a request or sets its status and verdict, and publishes it.
func (tx *Tx) SaveReviewRequest(q api.ReviewRequest) error {
	err := tx.exec(`INSERT INTO review_requests (id, workspace_id, number, conversation_id, agent_id, reviewer_id, status, ended, created_at, summary, verdict)
		VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11)
		ON CONFLICT (id) DO UPDATE SET status = excluded.status, ended = excluded.ended, verdict = excluded.verdict`,
		q.ID, tx.workspace, tx.tick(), q.Conversation.ID, q.Agent.ID, q.Reviewer.ID, q.Status, q.Status != api.ReviewOpen, asTime{&q.Created}, q.Summary, asJSON{q.Verdict})
	if err != nil {
		return err
	}
	return tx.Publish(q.ID, Audience{Conversation: q.Conversation.ID, UserID: q.Reviewer.ID}, api.Event{Type: api.EventReviewRequest, ReviewRequest: &q})
}
