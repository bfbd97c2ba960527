// Package work holds what outlasts a turn: tasks, review requests and schedules, and
// the inbox that lists all that waits for a person.
//
// Each of the three lives in a conversation, and reaches an agent as a message there.
// So it waits for a machine that is offline as any message does, has the rights of the
// person who began its chain, and counts toward that chain's limit. It is stored in the
// same transaction as that message, and a workspace's transactions run one at a time
// in the database, which thus decides every race, also between nodes.
//
// Methods act for an [auth.Actor], to whom what they may not reach does not exist.
// A refusal is a *remote.Error that may be shown to the caller.
package work

import (
	"cmp"
	"log/slog"
	"math"
	"strconv"
	"strings"

	"github.com/agentteam/agentteam/api"
	"github.com/agentteam/agentteam/server/auth"
	"github.com/agentteam/agentteam/server/chat"
	"github.com/agentteam/agentteam/server/store"
	"github.com/agentteam/agentteam/session/remote"
)

// maxText bounds a description, a note, a summary and a schedule's text, in bytes.
const maxText = 16 << 10

// Service is safe for concurrent use.
type Service struct {
	store  *store.Store
	chat   *chat.Service
	logger *slog.Logger
	// rescheduled tells [Service.Run] that the next run may be sooner than it thinks.
	rescheduled chan struct{}
}

// New returns a service. Schedules fire only while [Service.Run] runs.
func New(db *store.Store, conversations *chat.Service, logger *slog.Logger) *Service {
	return &Service{store: db, chat: conversations, logger: logger, rescheduled: make(chan struct{}, 1)}
}

// Page selects part of a list that starts with the newest.
type Page struct {
	// All includes what has ended.
	All    bool
	Cursor string
	Limit  int
}

// paged fetches a page, and gives each item as the API shows it with its place in the list.
func paged[Row, Item any](actor auth.Actor, page Page, fetch func(store.Listing) ([]Row, error), show func(Row) (Item, int64)) (items []Item, next string, err error) {
	listing := store.Listing{Reader: readerOf(actor), All: page.All, Before: math.MaxInt64, Limit: page.Limit + 1}
	if page.Cursor != "" {
		if listing.Before, err = strconv.ParseInt(page.Cursor, 10, 64); err != nil {
			return nil, "", badRequest("That is no cursor. Pass the next of the page before, or none.")
		}
	}
	rows, err := fetch(listing)
	items = make([]Item, min(len(rows), page.Limit))
	var last int64
	for i := range items {
		items[i], last = show(rows[i])
	}
	if len(rows) > len(items) {
		next = strconv.FormatInt(last, 10)
	}
	return items, next, err
}

func readerOf(actor auth.Actor) store.Reader {
	return store.Reader{Workspace: actor.Workspace, Member: actor.ID, For: actor.Person}
}

func badRequest(format string, args ...any) error {
	return remote.Errorf(remote.CodeBadRequest, format, args...)
}

// setText stores text in a field if it is within the limit. what starts a sentence.
func setText(field *string, what, text string) error {
	if *field = api.CleanText(strings.TrimSpace(text)); len(*field) > maxText {
		return remote.Errorf(remote.CodeTooLarge, "%s may have %d KiB. Keep the rest in a file, and name that.", what, maxText>>10)
	}
	return nil
}

// whereAgentWorks finds the conversation that an agent names, or else the one that it works in.
func whereAgentWorks(c chat.Change, ref string) (api.Conversation, error) {
	current, err := c.WorkingIn()
	if err != nil {
		return api.Conversation{}, err
	}
	return c.OpenConversation(cmp.Or(ref, current))
}

func refOf(conversation api.Conversation) api.Ref {
	return api.Ref{ID: conversation.ID, Name: conversation.Name}
}
