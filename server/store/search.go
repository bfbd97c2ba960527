package store

import (
	"errors"
	"strings"

	"github.com/agentteam/agentteam/api"
	"github.com/agentteam/agentteam/internal/terms"
)

// ErrNoWords says that a search has nothing to look for.
var ErrNoWords = errors.New("no words")

// Found is a message and its place in the order of all searches.
type Found struct {
	api.Message
	Position int64
}

// Search lists, newest first, the messages before a position that have all the words
// and that both a member and a person may read. The
// scope is the ID of a workspace or a conversation.
func (v View) Search(memberID, personID, scope, words string, before int64, limit int) ([]Found, error) {
	wanted := terms.Words(words)
	if len(wanted) == 0 {
		return nil, ErrNoWords
	}
	scanFound := func(r row) (f Found, err error) {
		err = r.Scan(append(messageFields(&f.Message), &f.Position)...)
		return f, err
	}
	var found []Found
	for _, source := range v.dialect.termsSources {
		var err error
		found, err = all(v, scanFound, `SELECT `+messageColumns+`, message_terms.rowid FROM `+source+`
			CROSS JOIN messages m CROSS JOIN participants p CROSS JOIN conversations c
			WHERE `+v.dialect.termsMatch+` AND message_terms.rowid < $2 AND m.id = message_id
				AND p.conversation_id = m.conversation_id AND member_id = $3
				AND EXISTS (SELECT 1 FROM participants WHERE conversation_id = m.conversation_id AND member_id = $6)
			AND c.id = m.conversation_id AND $4 IN (c.id, c.workspace_id)
			ORDER BY message_terms.rowid DESC LIMIT $5`,
			strings.Join(append(wanted, scopeTerm(scope)), " "), before, memberID, scope, limit, personID)
		if err != nil || len(found) == limit {
			return found, err
		}
	}
	return found, nil
}

// scopeTerm lets the index narrow a search, so that it never walks through the
// matches of other workspaces, conversations or messages.
func scopeTerm(id string) string { return strings.ReplaceAll(id, "_", "") }
