package store

import (
	"strconv"
	"strings"
)

// Reader is a member who looks at tasks, review requests or schedules. It holds IDs.
type Reader struct {
	Workspace, Member string
	// For is the member again, or the person that an agent works for. The agent then
	// finds nothing outside that person's conversations.
	For string
}

var forReader = ` AND ($3 = $2 OR ` + takesPart(`$3`) + `)`

// find runs a query on the table x, in whose condition $1 is the workspace and $2 the member.
func find[T any](v View, scan func(row) (T, error), query string, r Reader, column string, value any) (T, error) {
	return one(v, scan, query+forReader+` AND `+column+` = $4`, r.Workspace, r.Member, r.For, value)
}

// Listing selects a page of what a reader may see, newest first.
type Listing struct {
	Reader
	// All includes those that have ended.
	All bool
	// Before is a bound on their Number.
	Before int64
	Limit  int
}

// match is a column, and the value that it must have unless that is empty.
type match struct{ column, value string }

// list takes the same queries as find.
func list[T any](v View, scan func(row) (T, error), query string, l Listing, matches ...match) ([]T, error) {
	clauses, args := []string{query + forReader, `x.number < $4`}, []any{l.Workspace, l.Member, l.For, l.Before, l.Limit}
	if !l.All {
		clauses = append(clauses, `NOT x.ended`)
	}
	for _, m := range matches {
		if m.value != "" {
			args = append(args, m.value)
			clauses = append(clauses, m.column+` = $`+strconv.Itoa(len(args)))
		}
	}
	return all(v, scan, strings.Join(clauses, ` AND `)+` ORDER BY x.number DESC LIMIT $5`, args...)
}

// takesPart is the condition that a member is in the conversation of the row x.
func takesPart(member string) string {
	return `EXISTS (SELECT 1 FROM participants WHERE conversation_id = x.conversation_id AND member_id = ` + member + `)`
}
