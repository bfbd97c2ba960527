package work

import (
	"context"
	"errors"

	"github.com/agentteam/agentteam/api"
	"github.com/agentteam/agentteam/server/auth"
	"github.com/agentteam/agentteam/server/store"
)

// inboxPage bounds each list of an inbox.
var inboxPage = Page{Limit: 200}

// Inbox lists all that waits for a person.
func (s *Service) Inbox(ctx context.Context, actor auth.Actor) (inbox api.Inbox, err error) {
	v := s.store.View(ctx)
	// Taken first, so that a change in between is seen twice rather than never.
	if inbox.Cursor, err = v.Head(actor.Workspace); err != nil {
		return inbox, err
	}
	approvals, err := s.chat.Approvals(ctx, actor, "")
	if err != nil {
		return inbox, err
	}
	tasks, tasksErr := s.Tasks(ctx, actor, inboxPage, store.TaskFilter{Assignee: actor.ID})
	reviews, _, reviewsErr := reviewsIn(v, actor, inboxPage, "")
	schedules, _, schedulesErr := schedulesOf(v, actor, inboxPage, store.ScheduleFilter{Owner: actor.ID, Status: api.SchedulePending})
	inbox.Approvals, inbox.Tasks, inbox.ReviewRequests, inbox.Schedules = approvals.Approvals, tasks.Tasks, reviews, schedules
	inbox.Failures, err = s.chat.UnreadFailures(ctx, actor, inboxPage.Limit)
	return inbox, errors.Join(err, tasksErr, reviewsErr, schedulesErr)
}
