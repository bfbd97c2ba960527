package store

import "github.com/agentteam/agentteam/api"

const (
	selectConversation = `SELECT id, c.name, c.kind, last_seq, archived, creator_id FROM conversations c `
	// An agent is in the conversations of all who talk to it, and reaches only those that the
	// person for whom it acts, $3, is in too.
	ofMember = `JOIN participants ON conversation_id = id WHERE member_id = $1 AND workspace_id = $2
		AND EXISTS (SELECT 1 FROM participants WHERE conversation_id = c.id AND member_id = $3) `
)

func scanConversation(r row) (c api.Conversation, err error) {
	err = r.Scan(&c.ID, &c.Name, &c.Kind, &c.Last, &c.Archived, &c.CreatorID)
	return c, err
}

func scanMember(r row) (m api.Member, err error) {
	err = r.Scan(&m.Kind, &m.ID, &m.Name)
	return m, err
}

func (v View) withMembers(c api.Conversation, err error) (api.Conversation, error) {
	if err == nil {
		c.Members, err = all(v, scanMember, `SELECT kind, member_id, name FROM participants WHERE conversation_id = $1 ORDER BY kind DESC, lower(name)`, c.ID)
	}
	return c, err
}

// Conversation finds a conversation by its ID.
func (v View) Conversation(id string) (api.Conversation, error) {
	return v.withMembers(one(v, scanConversation, selectConversation+`WHERE id = $1`, id))
}

// ConversationOf finds one of a member's conversations by ID or name. Of several
// with that name, only the newest can be open, and it wins.
func (v View) ConversationOf(memberID, workspaceID, ref string) (api.Conversation, error) {
	return v.SharedConversation(memberID, memberID, workspaceID, ref)
}

// SharedConversation is [View.ConversationOf] among those that a person is in too.
func (v View) SharedConversation(memberID, personID, workspaceID, ref string) (api.Conversation, error) {
	return v.withMembers(one(v, scanConversation, selectConversation+ofMember+`AND (id = $4 OR lower(c.name) = lower($4))
		ORDER BY id = $4 DESC, archived, created_at DESC LIMIT 1`, memberID, workspaceID, personID, ref))
}

// ConversationsOf lists a member's conversations, by name.
func (v View) ConversationsOf(memberID, workspaceID string) ([]api.Conversation, error) {
	return v.SharedConversations(memberID, memberID, workspaceID)
}

// SharedConversations lists those of them that a person is in too.
func (v View) SharedConversations(memberID, personID, workspaceID string) ([]api.Conversation, error) {
	list, err := all(v, scanConversation, selectConversation+ofMember+`ORDER BY archived, lower(c.name), created_at`, memberID, workspaceID, personID)
	for i := range list {
		list[i], err = v.withMembers(list[i], err)
	}
	return list, err
}

// NameTaken reports whether an open conversation, and so a channel or an agent, has that name.
func (v View) NameTaken(workspaceID, name string) (bool, error) {
	return one(v, scanValue[bool], `SELECT EXISTS (SELECT 1 FROM conversations WHERE workspace_id = $1 AND lower(name) = lower($2) AND NOT archived)`, workspaceID, name)
}

// Person finds a member of a workspace by ID or name.
func (v View) Person(workspaceID, ref string) (api.Member, error) {
	return one(v, scanMember, `SELECT 'person', id, name FROM users JOIN members ON user_id = id
		WHERE workspace_id = $1 AND (id = $2 OR lower(name) = lower($2)) ORDER BY id = $2 DESC LIMIT 1`, workspaceID, ref)
}

// SaveConversation adds a conversation, or sets its members and whether it is archived.
func (tx *Tx) SaveConversation(c api.Conversation) error {
	err := tx.exec(`INSERT INTO conversations (id, workspace_id, creator_id, name, kind, archived, created_at) VALUES ($1, $2, $3, $4, $5, $6, $7)
		ON CONFLICT (id) DO UPDATE SET archived = excluded.archived`, c.ID, tx.workspace, c.CreatorID, c.Name, c.Kind, c.Archived, now())
	if err != nil {
		return err
	}
	if err := tx.exec(`DELETE FROM participants WHERE conversation_id = $1`, c.ID); err != nil {
		return err
	}
	for _, m := range c.Members {
		if err := tx.exec(`INSERT INTO participants (conversation_id, member_id, kind, name) VALUES ($1, $2, $3, $4)`, c.ID, m.ID, m.Kind, m.Name); err != nil {
			return err
		}
	}
	return nil
}
