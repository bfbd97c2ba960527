package push

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"

	"github.com/agentteam/agentteam/api"
	"github.com/agentteam/agentteam/server/store"
)

// maxBody is in characters. With each escaped for JSON, a push still fits its 4 KiB.
const maxBody = 300

func notable(e api.Event) bool {
	switch {
	case e.Turn != nil:
		// An interrupted or withdrawn turn is no news: a person did that.
		return e.Turn.Status == api.TurnCompleted || e.Turn.Status == api.TurnFailed || e.Turn.Status == api.TurnCut
	case e.Approval != nil:
		return e.Approval.Status == api.ApprovalOpen
	case e.ReviewRequest != nil:
		return e.ReviewRequest.Status == api.ReviewOpen
	case e.Schedule != nil:
		return e.Schedule.Status == api.SchedulePending
	}
	return false
}

// prepare returns where a notable event goes, which may be nowhere, and what it says.
// It tells only of the event as its one viewer got it, and of that one's conversations.
func (s *Service) prepare(ctx context.Context, event store.Published) (_ []store.Subscription, push api.Push, err error) {
	v, user := s.store.View(ctx), event.To.UserID
	subscriptions, err := v.SubscriptionsOf(user)
	if len(subscriptions) == 0 {
		return nil, push, err
	}
	workspace, err := s.store.WorkspaceOf(ctx, user, event.Workspace)
	if errors.Is(err, store.ErrNotFound) {
		return nil, push, nil // They have left it.
	} else if err != nil {
		return nil, push, err
	}
	conversation, err := v.Conversation(event.To.Conversation)
	if err != nil {
		return nil, push, err
	}
	inside := slices.ContainsFunc(conversation.Members, func(m api.Member) bool { return m.ID == user })
	if push, err = compose(v, event, inside); err != nil || push.Title == "" {
		return nil, push, err
	}
	if !inside || push.Path == "" {
		push.Path = "/inbox"
	}
	push.Path = "/w/" + url.PathEscape(workspace.Name) + push.Path
	whole := strings.Join(strings.Fields(push.Body), " ")
	if push.Body = fmt.Sprintf("%.*s", maxBody, whole); push.Body != whole {
		push.Body += "…"
	}
	return subscriptions, push, nil
}

var asks = map[api.RequestKind]string{api.RequestQuestion: " has a question", api.RequestPlan: " proposes a plan"}

// compose gives no title if the event is not this viewer's to act on.
func compose(v store.View, e store.Published, inside bool) (api.Push, error) {
	page := "/c/" + e.To.Conversation
	switch {
	case e.Approval != nil:
		request := e.Approval.Request
		return api.Push{Title: e.Approval.Agent.Name + cmp.Or(asks[request.Kind], " asks for permission"), Body: request.Subject(), Path: page, Tag: e.Approval.ID}, nil
	case e.ReviewRequest != nil:
		return api.Push{Title: e.ReviewRequest.Agent.Name + " asks for a review", Body: e.ReviewRequest.Summary, Tag: e.ReviewRequest.ID}, nil
	case e.Schedule != nil && e.Schedule.Owner.ID == e.To.UserID:
		return api.Push{Title: e.Schedule.Agent.Name + " asks for a schedule", Body: e.Schedule.Text, Tag: e.Schedule.ID}, nil
	case e.Turn == nil || !inside:
		return api.Push{}, nil
	}
	turn, err := v.Turn(e.Turn.ID)
	if err != nil || turn.PersonID != e.To.UserID {
		return api.Push{}, err
	}
	if e.Turn.Status != api.TurnCompleted {
		// It has a tag of its own, so that the next turn's end does not hide it.
		return api.Push{Title: e.Turn.Agent.Name + " could not finish", Body: e.Turn.Detail, Path: page, Tag: e.To.Conversation + "/failed"}, nil
	}
	reply, err := v.LastReply(turn)
	return api.Push{Title: e.Turn.Agent.Name + " has finished", Body: reply, Path: page, Tag: e.To.Conversation}, err
}
