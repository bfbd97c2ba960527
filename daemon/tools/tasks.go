package tools

import (
	"context"
	"strconv"
	"strings"

	"github.com/agentteam/agentteam/api"
	"github.com/agentteam/agentteam/api/client"
)

type taskEntry struct {
	Task        int64          `json:"task"`
	Title       string         `json:"title"`
	Status      api.TaskStatus `json:"status"`
	Assignee    string         `json:"assignee,omitempty"`
	Creator     string         `json:"creator,omitempty"`
	Description string         `json:"description,omitempty"`
	Note        string         `json:"note,omitempty"`
}

// briefly leaves out the texts, which the model has just written or can ask for.
func briefly(task api.Task) taskEntry {
	entry := taskEntry{Task: task.Number, Title: task.Title, Status: task.Status}
	if task.Assignee != nil {
		entry.Assignee = task.Assignee.Name
	}
	return entry
}

func inFull(task api.Task) taskEntry {
	entry := briefly(task)
	entry.Creator, entry.Description, entry.Note = nameOf(task.Creator), task.Description, task.Note
	return entry
}

// memberRef takes a name as it is written in a mention too.
func memberRef(name string) string { return strings.TrimPrefix(strings.TrimSpace(name), "@") }

type createTaskInput struct {
	Title       string `json:"title"`
	Description string `json:"description,omitempty"`
	Assignee    string `json:"assignee,omitempty"`
	In          string `json:"in,omitempty" doc:"#channel. Default: here"`
}

var createTask = Define("create_task", "Create a task. An agent that is assigned it starts on it.", Changes, func(ctx context.Context, call *Call, in createTaskInput) (string, error) {
	// Without one the server chooses, so that the assignee can see the task.
	conversation, err := call.filter(ctx, in.In)
	if err != nil {
		return "", err
	}
	task, err := call.Server.CreateTask(ctx, api.NewTask{Title: in.Title, Description: in.Description, Assignee: memberRef(in.Assignee), Conversation: conversation})
	return line(briefly(task)), err
})

type claimTaskInput struct {
	Task int64 `json:"task"`
}

var claimTask = Define("claim_task", "Take a task before you work on it. Only one claimant wins.", Changes, func(ctx context.Context, call *Call, in claimTaskInput) (string, error) {
	task, err := call.Server.ClaimTask(ctx, strconv.FormatInt(in.Task, 10))
	return line(inFull(task)), err
})

// Some models fill in every field, so an empty one changes nothing.
type updateTaskInput struct {
	Task        int64          `json:"task"`
	Status      api.TaskStatus `json:"status,omitempty" enum:"open,in_progress,done,cancelled"`
	Assignee    string         `json:"assignee,omitempty" doc:"Hands it over; none for nobody"`
	Note        string         `json:"note,omitempty" doc:"Progress or result"`
	Title       string         `json:"title,omitempty"`
	Description string         `json:"description,omitempty"`
}

var updateTask = Define("update_task", "Change a task.", Changes, func(ctx context.Context, call *Call, in updateTaskInput) (string, error) {
	change := api.TaskChange{Status: ifSet(in.Status), Assignee: ifSet(memberRef(in.Assignee)), Note: ifSet(in.Note), Title: ifSet(in.Title), Description: ifSet(in.Description)}
	if memberRef(in.Assignee) == "none" {
		change.Assignee = new("")
	}
	task, err := call.Server.ChangeTask(ctx, strconv.FormatInt(in.Task, 10), change)
	return line(briefly(task)), err
})

func ifSet[T ~string](value T) *T {
	if value == "" {
		return nil
	}
	return &value
}

type listTasksInput struct {
	Task     int64  `json:"task,omitempty" doc:"Show this one in full"`
	Assignee string `json:"assignee,omitempty" doc:"A name, or me"`
	All      bool   `json:"all,omitempty" doc:"Ended ones too"`
}

var listTasks = Define("list_tasks", "List the tasks of your conversations.", Reads, func(ctx context.Context, call *Call, in listTasksInput) (string, error) {
	if in.Task != 0 {
		task, err := call.Server.Task(ctx, strconv.FormatInt(in.Task, 10))
		return line(inFull(task)), err
	}
	return page(func(ctx context.Context, call *Call, place string) ([]any, string, error) {
		found, err := call.Server.Tasks(ctx, client.TaskFilter{Listing: client.Listing{All: in.All, Cursor: place, Limit: pageSize}, Assignee: memberRef(in.Assignee)})
		return entriesOf(found.Tasks, briefly), found.Next, err
	}).list(ctx, call, "")
})
