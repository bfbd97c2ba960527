package work

import (
	"cmp"
	"context"
	"errors"
	"strings"
	"unicode/utf8"

	"github.com/agentteam/agentteam/api"
	"github.com/agentteam/agentteam/server/auth"
	"github.com/agentteam/agentteam/server/chat"
	"github.com/agentteam/agentteam/server/store"
	"github.com/agentteam/agentteam/session/remote"
)

const (
	maxTitle = 200
	// maxLiveTasks bounds a conversation's tasks that have not ended.
	maxLiveTasks = 1000
)

func taskOf(v store.View, actor auth.Actor, ref string) (api.Task, error) {
	task, err := v.TaskOf(readerOf(actor), strings.TrimPrefix(strings.TrimSpace(ref), "#"))
	return task, store.Explain(err, "Your conversations have no task %.80q. List the tasks to see their numbers.", ref)
}

// Task finds a task in the actor's conversations by ID or number.
func (s *Service) Task(ctx context.Context, actor auth.Actor, ref string) (api.Task, error) {
	return taskOf(s.store.View(ctx), actor, ref)
}

// Tasks gives a page of the tasks in the actor's conversations. The filter may hold names.
func (s *Service) Tasks(ctx context.Context, actor auth.Actor, page Page, filter store.TaskFilter) (list api.Tasks, err error) {
	v := s.store.View(ctx)
	if filter.Conversation != "" {
		conversation, err := s.chat.Conversation(ctx, actor, filter.Conversation)
		if err != nil {
			return list, err
		}
		filter.Conversation = conversation.ID
	}
	if filter.Assignee != "" {
		if filter.Assignee, err = s.colleague(ctx, actor, filter.Assignee); err != nil {
			return list, err
		}
	}
	page.All = page.All || filter.Status.Ended()
	list.Tasks, list.Next, err = paged(actor, page,
		func(l store.Listing) ([]api.Task, error) { return v.Tasks(l, filter) },
		func(task api.Task) (api.Task, int64) { return task, task.Number })
	return list, err
}

// CreateTask makes a task, and wakes an agent that it is assigned to.
func (s *Service) CreateTask(ctx context.Context, actor auth.Actor, in api.NewTask) (api.Task, error) {
	task := api.Task{ID: store.NewID("task"), Status: api.TaskOpen, Creator: actor.Member, Created: store.Now()}
	err := s.chat.Act(ctx, actor, func(c chat.Change) (err error) {
		if task.Number, err = c.NextTaskNumber(); err != nil {
			return err
		}
		return edit(c, &task, api.TaskChange{Title: &in.Title, Description: &in.Description, Assignee: &in.Assignee, Conversation: &in.Conversation})
	})
	return task, err
}

// ClaimTask starts the actor on a task that is theirs or nobody's. Claiming again changes nothing.
func (s *Service) ClaimTask(ctx context.Context, actor auth.Actor, ref string) (task api.Task, err error) {
	err = s.chat.Act(ctx, actor, func(c chat.Change) error {
		task, err = taskOf(c.View, actor, ref)
		switch {
		case err != nil:
			return err
		case task.Status.Ended():
			return remote.Errorf(api.CodeTooLate, "Task %d is %s. Claim another, or make this one open again first.", task.Number, task.Status)
		case task.Assignee != nil && task.Assignee.ID != actor.ID:
			return remote.Errorf(api.CodeTooLate, "%s has task %d. Claim another, or ask them to hand it over.", task.Assignee.Name, task.Number)
		}
		task.Status, task.Assignee = api.TaskInProgress, &actor.Member
		return c.SaveTask(&task)
	})
	return task, err
}

// ChangeTask updates a task or hands it over. Any person in its conversation may, and
// an agent that made it or has it, but not all of them may reword it.
func (s *Service) ChangeTask(ctx context.Context, actor auth.Actor, ref string, to api.TaskChange) (task api.Task, err error) {
	err = s.chat.Act(ctx, actor, func(c chat.Change) error {
		if task, err = taskOf(c.View, actor, ref); err != nil {
			return err
		}
		if actor.Kind == api.MemberAgent && task.Creator.ID != actor.ID && assigneeID(task) != actor.ID {
			return remote.Errorf(api.CodeForbidden, "An agent changes only the tasks that it made or has. Claim task %d first.", task.Number)
		}
		return edit(c, &task, to)
	})
	return task, err
}

func edit(c chat.Change, task *api.Task, to api.TaskChange) error {
	before := *task
	if err := reword(task, to); err != nil {
		return err
	}
	if task.Title != before.Title || task.Description != before.Description {
		if err := mayReword(c, before); err != nil {
			return err
		}
	}
	if err := place(c, task, to); err != nil {
		return err
	}
	handedOver := assigneeID(*task) != assigneeID(before)
	if to.Status != nil {
		task.Status = *to.Status
	} else if handedOver {
		task.Status = api.TaskOpen
	}
	if task.Status == api.TaskInProgress && task.Assignee == nil {
		task.Assignee = &c.Actor.Member
	}
	moved := task.Conversation != before.Conversation
	if !task.Status.Ended() && (moved || before.Status.Ended()) {
		if err := makeRoom(c, task.Conversation); err != nil {
			return err
		}
	}
	if moved && before.Conversation.ID != "" {
		// Those who stay behind learn where it went, but not what was written for others.
		left := before
		left.Conversation = api.Ref{ID: task.Conversation.ID}
		if err := c.PublishTask(left, before.Conversation.ID); err != nil {
			return err
		}
	}
	if err := c.SaveTask(task); err != nil || task.Status.Ended() || !handedOver && !before.Status.Ended() {
		return err
	}
	told := *task
	if to.Note == nil {
		told.Note = "" // Anyone may have left it, and the message is in the actor's name.
	}
	return tellAssignee(c, told)
}

// mayReword keeps a task's text its creator's, because whoever hands it to an agent
// sends that text with their own rights.
func mayReword(c chat.Change, task api.Task) error {
	if task.Conversation.ID == "" || task.Creator.ID == c.Actor.Person {
		return nil // It is being made, or is theirs.
	}
	_, err := c.AgentOf(c.Actor.Person, c.Actor.Workspace, task.Creator.ID)
	if errors.Is(err, store.ErrNotFound) {
		return remote.Errorf(api.CodeForbidden, "The title and description of task %d are those that %s wrote. Leave a note, or make a new task.", task.Number, task.Creator.Name)
	}
	return err
}

func reword(task *api.Task, to api.TaskChange) (err error) {
	if to.Title != nil {
		task.Title = api.CleanText(strings.Join(strings.Fields(*to.Title), " "))
		if n := utf8.RuneCountInString(task.Title); n == 0 || n > maxTitle {
			return badRequest("A task needs a title of 1 to %d characters. Say more in its description.", maxTitle)
		}
	}
	if to.Description != nil {
		err = setText(&task.Description, "A task's description", *to.Description)
	}
	if to.Note != nil {
		err = cmp.Or(err, setText(&task.Note, "A task's note", *to.Note))
	}
	return err
}

func makeRoom(c chat.Change, conversation api.Ref) error {
	live, err := c.LiveTasksIn(conversation.ID)
	if live >= maxLiveTasks {
		return remote.Errorf(remote.CodeTooLarge, "%s has %d tasks that have not ended, which is the limit. Finish or cancel some first.", conversation.Name, maxLiveTasks)
	}
	return err
}

func assigneeID(task api.Task) string {
	if task.Assignee == nil {
		return ""
	}
	return task.Assignee.ID
}
