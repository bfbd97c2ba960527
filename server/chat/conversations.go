package chat

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/agentteam/agentteam/api"
	"github.com/agentteam/agentteam/server/auth"
	"github.com/agentteam/agentteam/server/store"
	"github.com/agentteam/agentteam/session/remote"
)

// maxMembers bounds the turns that one message can start.
const maxMembers = 100

var errForNobody = remote.Errorf(api.CodeNotFound,
	"This agent acts for nobody now, so it reaches no conversation: a guest's turn is over, or it has turns of two people and named neither. Ask again within a turn.")

func conversationOf(v store.View, actor auth.Actor, ref string) (api.Conversation, error) {
	if actor.Person == "" {
		return api.Conversation{}, errForNobody
	}
	conversation, err := v.SharedConversation(actor.ID, actor.Person, actor.Workspace, strings.TrimLeft(ref, "@#"))
	return conversation, store.Explain(err, "You have no agent or channel %.80q. Check the name, or create it first.", ref)
}

// openConversationOf is for a change.
func openConversationOf(v store.View, actor auth.Actor, ref string) (api.Conversation, error) {
	conversation, err := conversationOf(v, actor, ref)
	switch {
	case err != nil || !conversation.Archived:
	case conversation.Kind == api.Direct:
		err = remote.Errorf(api.CodeArchived, "The agent %q was removed, so its conversation can only be read. Create a new agent.", conversation.Name)
	default:
		err = remote.Errorf(api.CodeArchived, "The channel %q is archived and can only be read. Create a new one.", conversation.Name)
	}
	return conversation, err
}

// Conversation finds one of the actor's conversations by ID or name.
func (s *Service) Conversation(ctx context.Context, actor auth.Actor, ref string) (api.Conversation, error) {
	if err := s.welcome(ctx, actor); err != nil {
		return api.Conversation{}, err
	}
	v := s.store.View(ctx)
	conversation, err := conversationOf(v, actor, ref)
	if err == nil {
		err = v.AddReading(actor.ID, &conversation)
	}
	return conversation, err
}

// Conversations lists the actor's.
func (s *Service) Conversations(ctx context.Context, actor auth.Actor) (api.Conversations, error) {
	if err := s.welcome(ctx, actor); err != nil {
		return api.Conversations{}, err
	}
	v := s.store.View(ctx)
	list, err := v.SharedConversations(actor.ID, actor.Person, actor.Workspace)
	for i := 0; err == nil && i < len(list); i++ {
		err = v.AddReading(actor.ID, &list[i])
	}
	return api.Conversations{Conversations: list}, err
}

// CreateChannel makes a channel with the actor in it.
func (s *Service) CreateChannel(ctx context.Context, actor auth.Actor, in api.NewChannel) (api.Conversation, error) {
	channel := api.Conversation{
		CreatorID: actor.ID, ID: store.NewID("c"), Name: strings.TrimPrefix(in.Name, "#"), Kind: api.Channel, Members: []api.Member{actor.Member},
	}
	err := s.update(ctx, actor.Workspace, func(c *change) error {
		if err := cmp.Or(actor.OnlyPeople(), checkName(c.View, actor.Workspace, "a channel", channel.Name)); err != nil {
			return err
		}
		for _, ref := range in.Members {
			if err := admit(c.View, actor, &channel, ref); err != nil {
				return err
			}
		}
		return c.saveConversation(channel)
	})
	return channel, err
}

// AddMember adds to a channel an agent that the actor may talk to or, if they made it, a person.
func (s *Service) AddMember(ctx context.Context, actor auth.Actor, channelRef, ref string) (api.Conversation, error) {
	return s.changeChannel(ctx, actor, channelRef, func(v store.View, channel *api.Conversation) error { return admit(v, actor, channel, ref) })
}

// RemoveMember lets the actor leave a channel, take their agent out of it or, if
// they made it, anyone else. A person's agents leave with them.
func (s *Service) RemoveMember(ctx context.Context, actor auth.Actor, channelRef, ref string) (api.Conversation, error) {
	return s.changeChannel(ctx, actor, channelRef, func(v store.View, channel *api.Conversation) error {
		member, found := MemberIn(*channel, ref)
		if !found {
			return remote.Errorf(api.CodeNotFound, "The channel has no member %.80q.", ref)
		}
		id := member.ID
		if id == channel.CreatorID {
			return remote.Errorf(api.CodeForbidden, "Whoever made a channel stays in it. They can archive it instead.")
		}
		if _, err := v.AgentOf(actor.ID, actor.Workspace, id); err != nil && id != actor.ID && actor.ID != channel.CreatorID {
			return errNotCreator
		}
		agents, err := v.AgentsOf(id, actor.Workspace)
		for _, gone := range append(mapped(agents, memberOf), member) {
			channel.Members = slices.DeleteFunc(channel.Members, is(gone.ID))
		}
		return err
	})
}

// ArchiveChannel closes a channel that the actor made.
func (s *Service) ArchiveChannel(ctx context.Context, actor auth.Actor, ref string) (api.Conversation, error) {
	return s.changeChannel(ctx, actor, ref, func(_ store.View, channel *api.Conversation) error {
		if actor.ID != channel.CreatorID {
			return errNotCreator
		}
		channel.Archived = true
		return nil
	})
}

var errNotCreator = remote.Errorf(api.CodeForbidden, "Only the person who made this channel may do that. Ask them.")

func (s *Service) changeChannel(ctx context.Context, actor auth.Actor, ref string, edit func(store.View, *api.Conversation) error) (api.Conversation, error) {
	var channel api.Conversation
	err := s.update(ctx, actor.Workspace, func(c *change) (err error) {
		channel, err = openConversationOf(c.View, actor, ref)
		if err = cmp.Or(actor.OnlyPeople(), err); err != nil {
			return err
		}
		if channel.Kind != api.Channel {
			return remote.Errorf(remote.CodeBadRequest, "%q is an agent's direct conversation, not a channel.", channel.Name)
		}
		before := slices.Clone(channel.Members)
		if err := edit(c.View, &channel); err != nil {
			return err
		}
		for _, member := range before {
			if slices.ContainsFunc(channel.Members, is(member.ID)) {
				continue
			}
			// The channel's own event is only for those who are still in it.
			left := api.Conversation{ID: channel.ID, Name: channel.Name, Kind: channel.Kind, CreatorID: channel.CreatorID, Members: []api.Member{}, Left: true}
			err := c.PublishTo(channel.ID, store.Audience{Conversation: channel.ID, UserID: member.ID}, api.Event{Type: api.EventConversation, Conversation: &left})
			if err != nil {
				return err
			}
		}
		return c.saveConversation(channel)
	})
	return channel, err
}

func admit(v store.View, actor auth.Actor, channel *api.Conversation, ref string) error {
	name := strings.TrimPrefix(ref, "@")
	agent, err := reachableAgent(v, actor, name)
	member := memberOf(agent)
	if remote.CodeOf(err) == api.CodeNotFound {
		member, err = v.Person(actor.Workspace, name)
	}
	switch {
	case err != nil:
		return store.Explain(err, "%.80q is neither an agent that you may talk to nor a person in this workspace.", ref)
	case slices.ContainsFunc(channel.Members, is(member.ID)):
		return nil
	case member.Kind == api.MemberPerson && actor.ID != channel.CreatorID:
		return errNotCreator
	case len(channel.Members) >= maxMembers:
		return remote.Errorf(remote.CodeTooLarge, "A channel may have %d members. Remove one first.", maxMembers)
	}
	channel.Members = append(channel.Members, member)
	return nil
}

func (c *change) saveConversation(conversation api.Conversation) error {
	if err := c.SaveConversation(conversation); err != nil {
		return err
	}
	if err := c.SettleOrphans(); err != nil {
		return err
	}
	return c.Publish(conversation.ID, store.Audience{Conversation: conversation.ID}, api.Event{Type: api.EventConversation, Conversation: &conversation})
}

// checkName keeps agents and channels in one space of names, so that either can
// stand wherever a conversation does.
func checkName(v store.View, workspaceID, what, name string) error {
	if err := auth.CheckName(what, name); err != nil {
		return err
	}
	taken, err := v.NameTaken(workspaceID, name)
	if taken {
		return remote.Errorf(api.CodeNameTaken, "The workspace already has an agent or a channel named %q. Choose another name.", name)
	}
	return err
}

// MemberIn finds a member of a conversation by ID or else by name.
func MemberIn(conversation api.Conversation, ref string) (api.Member, bool) {
	ref = strings.TrimPrefix(strings.TrimSpace(ref), "@")
	i := slices.IndexFunc(conversation.Members, is(ref))
	if i < 0 {
		i = slices.IndexFunc(conversation.Members, func(m api.Member) bool { return strings.EqualFold(m.Name, ref) })
	}
	if i < 0 {
		return api.Member{}, false
	}
	return conversation.Members[i], true
}

func is(id string) func(api.Member) bool { return func(m api.Member) bool { return m.ID == id } }
