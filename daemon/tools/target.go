package tools

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/agentteam/agentteam/api"
)

// target turns what a model calls a conversation into its ID: nothing for the current
// one, #channel, or @person for the direct one with them. It never guesses a wider
// audience than the one that was named.
func (c *Call) target(ctx context.Context, ref string) (string, error) {
	if ref = strings.TrimSpace(ref); ref == "" {
		return c.Conversation.ID, nil
	}
	all, err := c.Server.Conversations(ctx)
	if err != nil {
		return "", err
	}
	name := strings.TrimLeft(ref, "#@")
	var named, shared []api.Conversation
	for _, conversation := range all {
		label := labelOf(conversation)
		if conversation.ID == ref || strings.EqualFold(label, ref) || strings.EqualFold(label[1:], ref) {
			named = append(named, conversation)
		} else if conversation.Kind == api.Channel && !conversation.Archived && slices.ContainsFunc(conversation.Members, func(m api.Member) bool { return strings.EqualFold(m.Name, name) }) {
			shared = append(shared, conversation)
		}
	}
	// An archived channel's name is free for another.
	if open := slices.DeleteFunc(slices.Clone(named), func(c api.Conversation) bool { return c.Archived }); len(open) > 0 {
		named = open
	}
	switch {
	case len(named) > 1 && named[0].Kind != named[1].Kind:
		return "", fmt.Errorf("%.80q is both a channel and a person: write #%[2]s or @%[2]s", ref, name)
	case len(named) > 0:
		return named[0].ID, nil
	case len(shared) > 0:
		return "", fmt.Errorf("you have no direct conversation with %[1]s: to reach them, write @%[1]s in a message to %s", name, labelOf(shared[0]))
	}
	return "", fmt.Errorf("you are in no conversation %.80q: list_conversations shows yours", ref)
}

// filter is target for a list, where nothing means all conversations.
func (c *Call) filter(ctx context.Context, ref string) (string, error) {
	if strings.TrimSpace(ref) == "" {
		return "", nil
	}
	return c.target(ctx, ref)
}

// labelOf is what target takes. The server names a direct conversation after its agent,
// which tells that agent nothing.
func labelOf(conversation api.Conversation) string {
	if conversation.Kind == api.Direct {
		for _, member := range conversation.Members {
			if member.Kind == api.MemberPerson {
				return "@" + member.Name
			}
		}
	}
	return "#" + conversation.Name
}

// labels gives those of the agent's conversations, by ID.
func (c *Call) labels(ctx context.Context) (map[string]string, error) {
	all, err := c.Server.Conversations(ctx)
	labels := map[string]string{}
	for _, conversation := range all {
		labels[conversation.ID] = labelOf(conversation)
	}
	return labels, err
}
