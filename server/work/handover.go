package work

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/agentteam/agentteam/api"
	"github.com/agentteam/agentteam/server/auth"
	"github.com/agentteam/agentteam/server/chat"
	"github.com/agentteam/agentteam/session/remote"
)

// orSelf lets an actor call themselves "me".
func orSelf(actor auth.Actor, ref string) string {
	if ref = strings.TrimSpace(ref); strings.EqualFold(ref, "me") {
		return actor.ID
	}
	return ref
}

// place settles a task's conversation and assignee, so that the one is in the other.
func place(c chat.Change, task *api.Task, to api.TaskChange) error {
	named, who := "", assigneeID(*task)
	if to.Conversation != nil {
		named = strings.TrimSpace(*to.Conversation)
	}
	if to.Assignee != nil {
		who = orSelf(c.Actor, *to.Assignee)
	}
	current, err := c.WorkingIn()
	if err != nil {
		return err
	}
	var conversation api.Conversation
	if ref := cmp.Or(named, task.Conversation.ID, current); ref != "" {
		conversation, err = c.OpenConversation(ref)
	} else if who == "" {
		err = badRequest("A task lives in a conversation. Name a channel, or an assignee.")
	}
	if err != nil {
		return err
	}
	assignee, found := chat.MemberIn(conversation, who)
	switch {
	case who == "":
		task.Conversation, task.Assignee = refOf(conversation), nil
		return nil
	case found:
	case named != "":
		if who == assigneeID(*task) {
			who = task.Assignee.Name
		}
		return remote.Errorf(api.CodeNotFound, "The assignee %.80q is not in %s. Add them to it, or assign one of its members.", who, conversation.Name)
	default:
		if conversation, assignee, err = sharedWith(c, who); err != nil {
			return err
		}
	}
	task.Conversation, task.Assignee = refOf(conversation), &assignee
	return nil
}

// sharedWith finds where the actor talks to a member: in private if they can, or else
// in their one channel. To pick among several could show a task to the wrong people.
func sharedWith(c chat.Change, who string) (api.Conversation, api.Member, error) {
	// This also begins the conversation with an agent that the actor has yet to talk to.
	if own, err := c.OpenConversation(who); err == nil && own.Kind == api.Direct {
		if member, found := chat.MemberIn(own, who); found && member.ID != c.Actor.ID {
			return own, member, nil
		}
	}
	shared, err := c.Conversations()
	if err != nil {
		return api.Conversation{}, api.Member{}, err
	}
	shared = slices.DeleteFunc(shared, func(conversation api.Conversation) bool {
		_, found := chat.MemberIn(conversation, who)
		return !found || conversation.Archived
	})
	if direct := slices.DeleteFunc(slices.Clone(shared), func(conversation api.Conversation) bool { return conversation.Kind != api.Direct }); len(direct) == 1 {
		shared = direct
	}
	switch len(shared) {
	case 0:
		return api.Conversation{}, api.Member{}, errStranger(who)
	case 1:
		member, _ := chat.MemberIn(shared[0], who)
		return shared[0], member, nil
	}
	return api.Conversation{}, api.Member{}, badRequest("The task could live in several conversations, such as %s and %s. Name one.", shared[0].Name, shared[1].Name)
}

func errStranger(who string) error {
	return remote.Errorf(api.CodeNotFound, "You share no conversation with %.80q. Check the name, or have both of you added to a channel.", who)
}

// colleague returns the ID of someone in the actor's conversations.
func (s *Service) colleague(ctx context.Context, actor auth.Actor, who string) (string, error) {
	if who = orSelf(actor, who); who == actor.ID {
		return who, nil
	}
	list, err := s.chat.Conversations(ctx, actor)
	for _, conversation := range list.Conversations {
		if member, found := chat.MemberIn(conversation, who); found {
			return member.ID, nil
		}
	}
	return "", cmp.Or(err, errStranger(who))
}

// tellAssignee says in a task's conversation whose it is now, and wakes them if they
// are an agent. Nobody else is, whoever the text mentions.
func tellAssignee(c chat.Change, task api.Task) error {
	if task.Assignee == nil || task.Assignee.ID == c.Actor.ID {
		return nil
	}
	text := fmt.Sprintf("@%s, task %d is yours: %s", task.Assignee.Name, task.Number, task.Title)
	if task.Creator.ID != c.Actor.ID {
		text += " (written by " + task.Creator.Name + ")"
	}
	if task.Description != "" {
		text += "\n\n" + task.Description
	}
	if task.Note != "" {
		text += "\n\nNote: " + task.Note
	}
	if task.Assignee.Kind == api.MemberPerson {
		return c.Say(task.Conversation.ID, text)
	}
	_, err := c.Ask(task.Conversation.ID, task.Assignee.ID, text+"\n\nClaim the task when you start. When you stop, mark it done or hand it over, with a note.")
	return err
}
