package client

import (
	"context"
	"io"
	"net/http"
	"strconv"

	"github.com/agentteam/agentteam/api"
)

// Conversations lists those that the caller is a member of.
func (c *Client) Conversations(ctx context.Context) ([]api.Conversation, error) {
	list, err := get[api.Conversations](ctx, c, c.inWorkspace("conversations"))
	return list.Conversations, err
}

// Conversation finds one by its ID, or by the name of its channel or agent.
func (c *Client) Conversation(ctx context.Context, conversation string) (api.Conversation, error) {
	return get[api.Conversation](ctx, c, c.inWorkspace("conversations", conversation))
}

// CreateChannel makes a channel.
func (c *Client) CreateChannel(ctx context.Context, channel api.NewChannel) (api.Conversation, error) {
	return submit[api.Conversation](ctx, c, http.MethodPost, c.inWorkspace("conversations"), channel)
}

// ArchiveChannel closes a channel that the caller made. It can still be read.
func (c *Client) ArchiveChannel(ctx context.Context, channel string) (api.Conversation, error) {
	return act[api.Conversation](ctx, c, http.MethodDelete, c.inWorkspace("conversations", channel))
}

// AddMember adds a person, or one of the caller's agents, to a channel.
func (c *Client) AddMember(ctx context.Context, channel, member string) (api.Conversation, error) {
	return act[api.Conversation](ctx, c, http.MethodPut, c.inWorkspace("conversations", channel, "members", member))
}

// RemoveMember takes a person or an agent out of a channel.
func (c *Client) RemoveMember(ctx context.Context, channel, member string) (api.Conversation, error) {
	return act[api.Conversation](ctx, c, http.MethodDelete, c.inWorkspace("conversations", channel, "members", member))
}

// Send stores a message. If key is not empty, sending again with it gives the same
// message and starts nothing, so a call whose outcome is unknown can be repeated.
func (c *Client) Send(ctx context.Context, conversation string, message api.NewMessage, key string) (api.Sent, error) {
	return submit[api.Sent](ctx, c, http.MethodPost, c.inWorkspace("conversations", conversation, "messages"), message, [2]string{api.IdempotencyHeader, key})
}

// Page selects messages by their Seq. The zero value is the newest ones.
type Page struct {
	// Forward asks for the oldest messages above After. Otherwise they are the newest
	// ones below Before.
	Forward       bool
	After, Before int64
	// Thread keeps to one thread, by the ID of its first message.
	Thread string
	Limit  int
}

// History gives a page of a conversation, oldest first.
func (c *Client) History(ctx context.Context, conversation string, page Page) (api.History, error) {
	after := ""
	if page.Forward {
		after = strconv.FormatInt(page.After, 10)
	}
	return get[api.History](ctx, c, c.inWorkspace("conversations", conversation, "messages")+
		queryOf("after", after, "before", number(page.Before), "thread", page.Thread, "limit", number(page.Limit)))
}

// SearchMessages finds messages that have all the words. The other arguments may be zero.
func (c *Client) SearchMessages(ctx context.Context, words, conversation, cursor string, limit int) (api.FoundMessages, error) {
	return get[api.FoundMessages](ctx, c, c.inWorkspace("messages")+
		queryOf("q", words, "conversation", conversation, "cursor", cursor, "limit", number(limit)))
}

// Message finds a message by its ID.
func (c *Client) Message(ctx context.Context, id string) (api.Message, error) {
	return get[api.Message](ctx, c, c.inWorkspace("messages", id))
}

// Withdraw takes back a message that no agent has started on. If a machine may have
// it already, it is not yet Withdrawn in the answer: its turns will show the outcome.
func (c *Client) Withdraw(ctx context.Context, id string) (api.Message, error) {
	return act[api.Message](ctx, c, http.MethodDelete, c.inWorkspace("messages", id))
}

// Resend starts a new turn for each agent whose last turn on a message did not complete.
func (c *Client) Resend(ctx context.Context, id string) (api.Sent, error) {
	return act[api.Sent](ctx, c, http.MethodPost, c.inWorkspace("messages", id, "resend"))
}

// Attach uploads a file, for a message of that conversation to name.
func (c *Client) Attach(ctx context.Context, conversation, name string, content io.Reader) (api.Attachment, error) {
	route := c.inWorkspace("conversations", conversation, "attachments") + queryOf("name", name)
	return decode[api.Attachment](c.send(ctx, http.MethodPost, route, content, [2]string{"Content-Type", "application/octet-stream"})) //nolint:bodyclose // decode closes it
}

// OpenAttachment starts reading an attachment.
func (c *Client) OpenAttachment(ctx context.Context, id string) (*File, error) {
	return c.open(ctx, c.inWorkspace("attachments", id))
}
