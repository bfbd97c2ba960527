package store

import "github.com/agentteam/agentteam/api"

const selectApproval = `
	SELECT p.id, a.id, a.name, t.conversation_id, turn_id, request, cut, p.status, decision, p.created_at
	FROM approvals p JOIN agents a ON a.id = p.agent_id JOIN machines m ON m.id = machine_id JOIN turns t ON t.id = turn_id WHERE `

func scanApproval(r row) (a api.Approval, err error) {
	err = r.Scan(&a.ID, &a.Agent.ID, &a.Agent.Name, &a.Conversation, &a.Turn, asJSON{&a.Request}, &a.Cut, &a.Status, asJSON{&a.Decision}, asTime{&a.Created})
	return a, err
}

// decidedBy says that the user $1 owns the agent, or is named as its approver.
const decidedBy = `(owner_id = $1 OR EXISTS (
	SELECT 1 FROM grants g WHERE g.machine_id = m.id AND g.folder = '' AND g.agent_id = a.id AND g.user_id = $1 AND access = 'approve'))`

// ApprovalOf finds an approval that is a user's to decide.
func (v View) ApprovalOf(userID, workspaceID, id string) (api.Approval, error) {
	return one(v, scanApproval, selectApproval+decidedBy+` AND workspace_id = $2 AND p.id = $3`, userID, workspaceID, id)
}

// OpenApprovals lists those that wait for a user, oldest first.
func (v View) OpenApprovals(userID, workspaceID string) ([]api.Approval, error) {
	return all(v, scanApproval, selectApproval+decidedBy+` AND workspace_id = $2 AND p.status = 'open' ORDER BY p.number`, userID, workspaceID)
}

// OpenApprovalsIn lists those that a turn waits for.
func (v View) OpenApprovalsIn(turn api.Turn) ([]api.Approval, error) {
	return all(v, scanApproval, selectApproval+`p.agent_id = $1 AND turn_id = $2 AND p.status = 'open' ORDER BY p.number`, turn.Agent.ID, turn.ID)
}

// SaveApproval adds an approval, or sets its status and decision.
func (tx *Tx) SaveApproval(a api.Approval) error {
	return tx.exec(`INSERT INTO approvals (id, agent_id, turn_id, number, status, cut, created_at, decision, request) VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9)
		ON CONFLICT (id) DO UPDATE SET status = excluded.status, decision = excluded.decision`,
		a.ID, a.Agent.ID, a.Turn, tx.tick(), a.Status, a.Cut, asTime{&a.Created}, asJSON{a.Decision}, asJSON{a.Request})
}
