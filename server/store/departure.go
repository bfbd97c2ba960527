package store

// departure is what goes when a person leaves a workspace. In each statement $1 is the
// workspace's ID and $2 the person's, and PostgreSQL needs both to be used. What they
// wrote and did stays.
var departure = []string{
	// This comes before the machines: it waits for an enrolment that is spending an invite.
	`DELETE FROM invites WHERE workspace_id = $1 AND user_id = $2`,
	// The name becomes free for those who stay. None that a person chooses has a "~", so the new one is free too.
	`UPDATE machines SET ` + revokeKey + `, name = substr(name, 1, 56) || '~' || substr(id, 3, 6) WHERE workspace_id = $1 AND owner_id = $2`,
	dropInvitationsBy,
	`DELETE FROM grants WHERE machine_id IN (SELECT id FROM machines WHERE workspace_id = $1 AND (owner_id = $2 OR grants.user_id = $2))`,
	`DELETE FROM tokens WHERE user_id = $2 AND (workspace_id = $1 OR NOT EXISTS (SELECT 1 FROM members WHERE user_id = $2 AND workspace_id <> $1))`,
	// A channel of theirs passes to another person in it.
	`UPDATE conversations SET creator_id = coalesce((SELECT min(member_id) FROM participants p
		WHERE p.conversation_id = conversations.id AND p.kind = 'person' AND member_id <> $2), creator_id)
		WHERE workspace_id = $1 AND creator_id = $2 AND kind = 'channel'`,
	`DELETE FROM memory_bindings WHERE agent_id IN (SELECT a.id FROM agents a JOIN machines m ON m.id = machine_id WHERE workspace_id = $1 AND owner_id = $2)`,
	`DELETE FROM memory_grants WHERE member_id = $2 AND memory_id IN (SELECT id FROM memories WHERE workspace_id = $1)`,
	// A Memory of theirs passes to someone who may write it. A private one passes to nobody.
	`UPDATE memories SET owner_id = coalesce((SELECT min(user_id) FROM members p JOIN memory_grants g ON g.member_id IN (p.user_id, '*')
		WHERE p.workspace_id = $1 AND user_id <> $2 AND g.memory_id = memories.id AND g.access = 'write'), owner_id)
		WHERE workspace_id = $1 AND owner_id = $2`,
	`DELETE FROM members WHERE workspace_id = $1 AND user_id = $2`,
}

// RemoveMember takes a person out of the transaction's workspace, with their rights in it.
func (tx *Tx) RemoveMember(userID string) error {
	tx.NoteRevocation()
	for _, statement := range departure {
		if err := tx.exec(statement, tx.workspace, userID); err != nil {
			return err
		}
	}
	return nil
}

// OpenTurnsBegunBy lists the turns of the transaction's workspace that have not ended,
// and that come of a message from a person, oldest first.
func (tx *Tx) OpenTurnsBegunBy(userID string) ([]Turn, error) {
	return all(tx.View, scanTurn, selectTurn+`ended_at = 0 AND m.workspace_id = $1 AND person_id = $2 ORDER BY number`, tx.workspace, userID)
}

// MachineIDs lists a person's machines in the transaction's workspace.
func (tx *Tx) MachineIDs(userID string) ([]string, error) {
	return all(tx.View, scanValue[string], `SELECT id FROM machines WHERE workspace_id = $1 AND owner_id = $2`, tx.workspace, userID)
}
