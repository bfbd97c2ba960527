package client

import (
	"context"
	"net/http"

	"github.com/agentteam/agentteam/api"
)

// Listing selects a page of tasks, review requests or schedules. The zero value is
// the newest of those that have not ended.
type Listing struct {
	// All includes those that have ended.
	All    bool
	Cursor string
	Limit  int
}

func (l Listing) query(more ...string) string {
	if l.All {
		more = append(more, "all", "true")
	}
	return queryOf(append(more, "cursor", l.Cursor, "limit", number(l.Limit))...)
}

// TaskFilter narrows a list of tasks by the fields that are set.
type TaskFilter struct {
	Listing
	Conversation string
	// Assignee is a name, an ID or "me".
	Assignee string
	Status   api.TaskStatus
}

// Tasks gives a page of the tasks in the caller's conversations.
func (c *Client) Tasks(ctx context.Context, filter TaskFilter) (api.Tasks, error) {
	return get[api.Tasks](ctx, c, c.inWorkspace("tasks")+
		filter.query("conversation", filter.Conversation, "assignee", filter.Assignee, "status", string(filter.Status)))
}

// Task finds a task by its ID or number.
func (c *Client) Task(ctx context.Context, task string) (api.Task, error) {
	return get[api.Task](ctx, c, c.inWorkspace("tasks", task))
}

// CreateTask makes a task, and wakes an agent that it is assigned to.
func (c *Client) CreateTask(ctx context.Context, task api.NewTask) (api.Task, error) {
	return submit[api.Task](ctx, c, http.MethodPost, c.inWorkspace("tasks"), task)
}

// ClaimTask starts the caller on a task that is theirs or nobody's. Of several
// claimants one wins, and the others get [api.CodeTooLate].
func (c *Client) ClaimTask(ctx context.Context, task string) (api.Task, error) {
	return act[api.Task](ctx, c, http.MethodPost, c.inWorkspace("tasks", task, "claim"))
}

// ChangeTask updates a task, or hands it over.
func (c *Client) ChangeTask(ctx context.Context, task string, change api.TaskChange) (api.Task, error) {
	return submit[api.Task](ctx, c, http.MethodPatch, c.inWorkspace("tasks", task), change)
}

// ReviewRequests gives a page of those that the caller made or is asked to answer.
func (c *Client) ReviewRequests(ctx context.Context, listing Listing) (api.ReviewRequests, error) {
	return get[api.ReviewRequests](ctx, c, c.inWorkspace("review-requests")+listing.query())
}

// ReviewRequest finds one by its ID.
func (c *Client) ReviewRequest(ctx context.Context, id string) (api.ReviewRequest, error) {
	return get[api.ReviewRequest](ctx, c, c.inWorkspace("review-requests", id))
}

// RequestReview asks a person to review the calling agent's changes. It does not wait:
// the verdict comes as a message.
func (c *Client) RequestReview(ctx context.Context, request api.NewReviewRequest) (api.ReviewRequest, error) {
	return submit[api.ReviewRequest](ctx, c, http.MethodPost, c.inWorkspace("review-requests"), request)
}

// AnswerReview gives the caller's verdict, and wakes the agent with it.
func (c *Client) AnswerReview(ctx context.Context, id string, verdict api.ReviewVerdict) (api.ReviewRequest, error) {
	return submit[api.ReviewRequest](ctx, c, http.MethodPut, c.inWorkspace("review-requests", id, "verdict"), verdict)
}

// CancelReview closes a request without a verdict.
func (c *Client) CancelReview(ctx context.Context, id string) (api.ReviewRequest, error) {
	return act[api.ReviewRequest](ctx, c, http.MethodDelete, c.inWorkspace("review-requests", id))
}

// Schedules gives a page of those that run the calling agent, or that run for the
// calling person or on their agents.
func (c *Client) Schedules(ctx context.Context, listing Listing) (api.Schedules, error) {
	return get[api.Schedules](ctx, c, c.inWorkspace("schedules")+listing.query())
}

// Schedule finds one by its ID.
func (c *Client) Schedule(ctx context.Context, id string) (api.Schedule, error) {
	return get[api.Schedule](ctx, c, c.inWorkspace("schedules", id))
}

// CreateSchedule makes a schedule. An agent's is pending until its owner approves it.
func (c *Client) CreateSchedule(ctx context.Context, schedule api.NewSchedule) (api.Schedule, error) {
	return submit[api.Schedule](ctx, c, http.MethodPost, c.inWorkspace("schedules"), schedule)
}

// ApproveSchedule starts a pending schedule of one of the caller's agents.
func (c *Client) ApproveSchedule(ctx context.Context, id string) (api.Schedule, error) {
	return act[api.Schedule](ctx, c, http.MethodPost, c.inWorkspace("schedules", id, "approve"))
}

// CancelSchedule ends a schedule, or refuses a pending one.
func (c *Client) CancelSchedule(ctx context.Context, id string) (api.Schedule, error) {
	return act[api.Schedule](ctx, c, http.MethodDelete, c.inWorkspace("schedules", id))
}
