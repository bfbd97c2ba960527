package store

// departure is what goes when a person leaves a workspace. In each statement $1 is the
// workspace's ID and $2 the person's, and PostgreSQL needs both to be used. What they
// wrote and did stays.
var departure = []string{
	// This comes before the machines: it waits for an enrolment that is spending an invite.
	`DELETE FROM invites WHERE workspace_id = $1 AND user_id = $2`,
	// The name becomes free for those who stay.
	`UPDATE machines SET key_hash = id, name = substr(name, 1, 56) || '-' || substr(id, 3, 6) WHERE workspace_id = $1 AND owner_id = $2`,
	`DELETE FROM members WHERE workspace_id = $1 AND user_id = $2`,
}

// RemoveMember takes a person out of the transaction's workspace, with their rights in it.
func (tx *Tx) RemoveMember(userID string) error {
	for _, statement := range departure {
		if err := tx.exec(statement, tx.workspace, userID); err != nil {
			return err
		}
	}
	return nil
}
