package httpapi

import (
	"context"
	"net/http"

	"github.com/agentteam/agentteam/api"
	"github.com/agentteam/agentteam/server/auth"
	"github.com/agentteam/agentteam/server/store"
	"github.com/agentteam/agentteam/server/work"
)

const (
	tasksPath          = workspacePath + "/tasks"
	reviewRequestsPath = workspacePath + "/review-requests"
	schedulesPath      = workspacePath + "/schedules"
)

// ListingParams select a page of tasks, review requests or schedules.
type ListingParams struct {
	WorkspaceParams
	PageParams
	All bool `query:"all" doc:"Include those that have ended."`
}

func (p ListingParams) page() work.Page {
	return work.Page{All: p.All, Cursor: p.Cursor, Limit: p.Limit}
}

type tasksParams struct {
	ListingParams
	Conversation string         `query:"conversation" doc:"Only this one's, by name or ID."`
	Assignee     string         `query:"assignee" doc:"Only those of this person or agent, by name or ID, or of \"me\"."`
	Status       api.TaskStatus `query:"status" enum:"open,in_progress,done,cancelled"`
}

type newTaskParams struct {
	WorkspaceParams
	Body api.NewTask
}

type taskChangeParams struct {
	IDParams
	Body api.TaskChange
}

func (s *service) addTasks() {
	act(s, http.MethodGet, tasksPath, "list-tasks", "List the tasks in your conversations, newest first",
		func(ctx context.Context, actor auth.Actor, in *tasksParams) (api.Tasks, error) {
			return s.Work.Tasks(ctx, actor, in.page(), store.TaskFilter{Conversation: in.Conversation, Assignee: in.Assignee, Status: in.Status})
		})
	act(s, http.MethodPost, tasksPath, "create-task", "Create a task, and wake an agent that it is assigned to",
		func(ctx context.Context, actor auth.Actor, in *newTaskParams) (api.Task, error) {
			return s.Work.CreateTask(ctx, actor, in.Body)
		})
	act(s, http.MethodGet, tasksPath+"/{id}", "get-task", "Get a task, by ID or number", byID(s.Work.Task))
	act(s, http.MethodPatch, tasksPath+"/{id}", "change-task", "Update a task, or hand it over",
		func(ctx context.Context, actor auth.Actor, in *taskChangeParams) (api.Task, error) {
			return s.Work.ChangeTask(ctx, actor, in.ID, in.Body)
		})
	act(s, http.MethodPost, tasksPath+"/{id}/claim", "claim-task", "Start on a task that is yours or nobody's", byID(s.Work.ClaimTask))
}

type newReviewRequestParams struct {
	WorkspaceParams
	Body api.NewReviewRequest
}

type verdictParams struct {
	IDParams
	Body api.ReviewVerdict
}

func (s *service) addReviewRequests() {
	act(s, http.MethodGet, reviewRequestsPath, "list-review-requests", "List the review requests that you made or are to answer, newest first",
		func(ctx context.Context, actor auth.Actor, in *ListingParams) (api.ReviewRequests, error) {
			return s.Work.ReviewRequests(ctx, actor, in.page())
		})
	act(s, http.MethodPost, reviewRequestsPath, "request-review", "As an agent, ask a person to review your changes",
		func(ctx context.Context, actor auth.Actor, in *newReviewRequestParams) (api.ReviewRequest, error) {
			return s.Work.RequestReview(ctx, actor, in.Body)
		})
	act(s, http.MethodGet, reviewRequestsPath+"/{id}", "get-review-request", "Get a review request and its verdict", byID(s.Work.ReviewRequest))
	act(s, http.MethodDelete, reviewRequestsPath+"/{id}", "cancel-review-request", "Close a review request without a verdict", byID(s.Work.CancelReview))
	act(s, http.MethodPut, reviewRequestsPath+"/{id}/verdict", "answer-review-request", "Give your verdict, and wake the agent with it",
		func(ctx context.Context, actor auth.Actor, in *verdictParams) (api.ReviewRequest, error) {
			return s.Work.AnswerReview(ctx, actor, in.ID, in.Body)
		})
}

type newScheduleParams struct {
	WorkspaceParams
	Body api.NewSchedule
}

func (s *service) addSchedules() {
	act(s, http.MethodGet, schedulesPath, "list-schedules", "List your schedules and those of your agents, newest first",
		func(ctx context.Context, actor auth.Actor, in *ListingParams) (api.Schedules, error) {
			return s.Work.Schedules(ctx, actor, in.page())
		})
	act(s, http.MethodPost, schedulesPath, "create-schedule", "Have an agent told something once or again and again",
		func(ctx context.Context, actor auth.Actor, in *newScheduleParams) (api.Schedule, error) {
			return s.Work.CreateSchedule(ctx, actor, in.Body)
		})
	act(s, http.MethodGet, schedulesPath+"/{id}", "get-schedule", "Get a schedule", byID(s.Work.Schedule))
	act(s, http.MethodDelete, schedulesPath+"/{id}", "cancel-schedule", "End a schedule, or refuse a pending one", byID(s.Work.CancelSchedule))
	act(s, http.MethodPost, schedulesPath+"/{id}/approve", "approve-schedule", "Start a schedule that one of your agents made", byID(s.Work.ApproveSchedule))
}
