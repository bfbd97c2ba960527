package api

import "time"

// TaskStatus is how far a task has come.
type TaskStatus string

// A task is open until someone claims it, whether or not it has an assignee.
const (
	TaskOpen       TaskStatus = "open"
	TaskInProgress TaskStatus = "in_progress"
	TaskDone       TaskStatus = "done"
	TaskCancelled  TaskStatus = "cancelled"
)

// Ended reports whether nothing is left to do.
func (s TaskStatus) Ended() bool { return s == TaskDone || s == TaskCancelled }

// Task is a piece of work. It lives in one conversation: only that one's members see
// it, and its assignee is one of them.
type Task struct {
	ID           string     `json:"id"`
	Number       int64      `json:"number" doc:"Counts the workspace's tasks from 1. A route takes it in place of the ID."`
	Conversation Ref        `json:"conversation"`
	Title        string     `json:"title"`
	Description  string     `json:"description,omitempty"`
	Status       TaskStatus `json:"status" enum:"open,in_progress,done,cancelled"`
	Creator      Member     `json:"creator"`
	Assignee     *Member    `json:"assignee,omitempty"`
	Note         string     `json:"note,omitempty" doc:"The latest word on it: progress, a result, or what the next assignee must know."`
	Created      time.Time  `json:"created"`
	Updated      time.Time  `json:"updated"`
}

// Tasks is one page of tasks, newest first.
type Tasks struct {
	Tasks []Task `json:"tasks" nullable:"false"`
	Next  string `json:"next,omitempty" doc:"Pass it as cursor to get the next page. Absent on the last."`
}

// NewTask asks for a task. An agent that it is assigned to is woken.
type NewTask struct {
	Title        string `json:"title"`
	Description  string `json:"description,omitempty"`
	Assignee     string `json:"assignee,omitempty" doc:"A person or an agent that you share a conversation with, by name or ID, or \"me\"."`
	Conversation string `json:"conversation,omitempty" doc:"Name or ID. By default the one that an agent works in now, or else the one that you share with the assignee."`
}

// TaskChange sets the fields that are not nil. The title and the description change only
// with the rights of the person who made the task, or who owns the agent that did.
type TaskChange struct {
	Title        *string     `json:"title,omitempty"`
	Description  *string     `json:"description,omitempty"`
	Status       *TaskStatus `json:"status,omitempty" enum:"open,in_progress,done,cancelled"`
	Assignee     *string     `json:"assignee,omitempty" doc:"Hands it over, makes it open and wakes an agent. Empty for nobody. If they are not in its conversation, it moves to the one that you share with them."`
	Conversation *string     `json:"conversation,omitempty" doc:"Moves it there."`
	Note         *string     `json:"note,omitempty"`
}

// ReviewRequestStatus says whether a review request still waits, and its verdict if not.
type ReviewRequestStatus string

// A request is cancelled by its agent's next one in that conversation, or when its
// agent or reviewer leaves. No time-out ends one.
const (
	ReviewOpen             ReviewRequestStatus = "open"
	ReviewApproved         ReviewRequestStatus = "approved"
	ReviewChangesRequested ReviewRequestStatus = "changes_requested"
	ReviewCancelled        ReviewRequestStatus = "cancelled"
)

// ReviewRequest is an agent's wish that a person look at the changes in its folder.
// The verdict reaches it as a message, in a turn of its own.
type ReviewRequest struct {
	ID           string              `json:"id"`
	Agent        Ref                 `json:"agent"`
	Machine      Ref                 `json:"machine"`
	Folder       string              `json:"folder" doc:"Whose review routes show the changes."`
	Base         string              `json:"base,omitempty" doc:"The commit at which the agent's work began."`
	Conversation Ref                 `json:"conversation"`
	Reviewer     Ref                 `json:"reviewer"`
	Summary      string              `json:"summary" doc:"What the agent says that it changed."`
	Status       ReviewRequestStatus `json:"status" enum:"open,approved,changes_requested,cancelled"`
	Verdict      *ReviewVerdict      `json:"verdict,omitempty"`
	Created      time.Time           `json:"created"`
}

// ReviewRequests is one page of review requests, newest first.
type ReviewRequests struct {
	ReviewRequests []ReviewRequest `json:"review_requests" nullable:"false"`
	Next           string          `json:"next,omitempty" doc:"Pass it as cursor to get the next page. Absent on the last."`
}

// NewReviewRequest asks for a review. Only an agent sends it.
type NewReviewRequest struct {
	Summary      string `json:"summary"`
	Reviewer     string `json:"reviewer,omitempty" doc:"A person in the conversation. By default the one that the agent works for now."`
	Conversation string `json:"conversation,omitempty" doc:"Name or ID. By default the one that the agent works in now."`
}

// ReviewVerdict is a reviewer's answer.
type ReviewVerdict struct {
	Status   ReviewRequestStatus `json:"status" enum:"approved,changes_requested"`
	Text     string              `json:"text,omitempty" doc:"About the changes as a whole."`
	Comments []LineComment       `json:"comments,omitempty" maxItems:"500"`
}

// LineComment is about one line of a changed file, or about all of the file.
type LineComment struct {
	Path string `json:"path" minLength:"1" maxLength:"4096"`
	Line int    `json:"line,omitempty" minimum:"0" doc:"Absent for the whole file."`
	Old  bool   `json:"old,omitempty" doc:"The line is counted in the file as it was before the change."`
	Text string `json:"text" minLength:"1"`
}

// ScheduleStatus says whether a schedule runs.
type ScheduleStatus string

const (
	// SchedulePending was made by an agent, and waits for its owner's yes.
	SchedulePending ScheduleStatus = "pending"
	// ScheduleActive runs at its next time.
	ScheduleActive ScheduleStatus = "active"
	// ScheduleDone has had its last run.
	ScheduleDone ScheduleStatus = "done"
	// ScheduleCancelled was cancelled or refused, or has lost its agent or its person.
	ScheduleCancelled ScheduleStatus = "cancelled"
)

// Schedule sends an agent a message at set times.
type Schedule struct {
	ID           string         `json:"id"`
	Agent        Ref            `json:"agent"`
	Conversation Ref            `json:"conversation"`
	Text         string         `json:"text"`
	At           time.Time      `json:"at,omitzero" required:"false" doc:"The time of one that runs once."`
	Cron         string         `json:"cron,omitempty"`
	TimeZone     string         `json:"time_zone"`
	Status       ScheduleStatus `json:"status" enum:"pending,active,done,cancelled"`
	Detail       string         `json:"detail,omitempty" doc:"For people: why it was cancelled."`
	Creator      Member         `json:"creator"`
	Person       Ref            `json:"person" doc:"Whose rights its runs have."`
	Owner        Ref            `json:"owner" doc:"The agent's owner, whose yes a pending one needs."`
	Next         time.Time      `json:"next,omitzero" required:"false" doc:"Its next run; while it is pending, the first that it would have."`
	Last         time.Time      `json:"last,omitzero" required:"false" doc:"Its latest run."`
	Turn         string         `json:"turn,omitempty" doc:"The ID of its latest run's turn."`
	Created      time.Time      `json:"created"`
}

// Schedules is one page of schedules, newest first.
type Schedules struct {
	Schedules []Schedule `json:"schedules" nullable:"false"`
	Next      string     `json:"next,omitempty" doc:"Pass it as cursor to get the next page. Absent on the last."`
}

// NewSchedule asks for a schedule. It has either At or Cron.
type NewSchedule struct {
	Agent        string `json:"agent,omitempty" doc:"Name or ID. An agent schedules only itself, and leaves this out."`
	Conversation string `json:"conversation,omitempty" doc:"Name or ID. By default the one that an agent works in now, or your direct one with it."`
	Text         string `json:"text"`
	At           string `json:"at,omitempty" maxLength:"100" doc:"Once: an RFC 3339 time, \"2030-01-31 09:00\" in the time zone, or a time from now such as \"90m\"."`
	Cron         string `json:"cron,omitempty" maxLength:"200" doc:"Five fields, such as \"0 9 * * mon-fri\", or @hourly, @daily, @weekly, @monthly or @yearly."`
	TimeZone     string `json:"time_zone,omitempty" maxLength:"100" doc:"An IANA name such as Europe/Berlin. UTC by default."`
}
