package httpapi

import (
	"context"
	"net/http"

	"github.com/agentteam/agentteam/api"
	"github.com/agentteam/agentteam/server/auth"
	"github.com/agentteam/agentteam/server/store"
)

const (
	conversationsPath = workspacePath + "/conversations"
	conversationPath  = conversationsPath + "/{conversation}"
	messagesPath      = workspacePath + "/messages"
)

// ConversationParams are the parts of a route that name a conversation.
type ConversationParams struct {
	WorkspaceParams
	Conversation string `path:"conversation" doc:"Its ID, or the name of its channel or agent."`
}

type channelParams struct {
	WorkspaceParams
	Body api.NewChannel
}

type memberParams struct {
	ConversationParams
	Member string `path:"member" doc:"A person or an agent, by name or ID."`
}

func (s *service) addConversations() {
	act(s, http.MethodGet, conversationsPath, "list-conversations", "List your conversations",
		func(ctx context.Context, actor auth.Actor, _ *WorkspaceParams) (api.Conversations, error) {
			return s.Chat.Conversations(ctx, actor)
		})
	act(s, http.MethodPost, conversationsPath, "create-channel", "Create a channel",
		func(ctx context.Context, actor auth.Actor, in *channelParams) (api.Conversation, error) {
			return s.Chat.CreateChannel(ctx, actor, in.Body)
		})
	act(s, http.MethodGet, conversationPath, "get-conversation", "Get a conversation",
		func(ctx context.Context, actor auth.Actor, in *ConversationParams) (api.Conversation, error) {
			return s.Chat.Conversation(ctx, actor, in.Conversation)
		})
	act(s, http.MethodDelete, conversationPath, "archive-channel", "Archive a channel, which can then only be read",
		func(ctx context.Context, actor auth.Actor, in *ConversationParams) (api.Conversation, error) {
			return s.Chat.ArchiveChannel(ctx, actor, in.Conversation)
		})
	act(s, http.MethodPut, conversationPath+"/members/{member}", "add-member", "Add a person or one of your agents to a channel",
		func(ctx context.Context, actor auth.Actor, in *memberParams) (api.Conversation, error) {
			return s.Chat.AddMember(ctx, actor, in.Conversation, in.Member)
		})
	act(s, http.MethodDelete, conversationPath+"/members/{member}", "remove-member", "Take a member out of a channel",
		func(ctx context.Context, actor auth.Actor, in *memberParams) (api.Conversation, error) {
			return s.Chat.RemoveMember(ctx, actor, in.Conversation, in.Member)
		})
}

type sendParams struct {
	ConversationParams
	Key  string `header:"Idempotency-Key" maxLength:"255" doc:"Sending again with the same key gives the same message, and starts nothing."`
	Body api.NewMessage
}

type historyParams struct {
	ConversationParams
	After  int64  `query:"after" minimum:"-1" default:"-1" doc:"Give the oldest messages above this seq. Without it they are the newest."`
	Before int64  `query:"before" minimum:"1" doc:"Only messages below this seq."`
	Thread string `query:"thread" doc:"Only the answers in this message's thread."`
	Limit  int    `query:"limit" minimum:"1" maximum:"200" default:"50" doc:"The most messages on a page."`
}

type searchMessagesParams struct {
	WorkspaceParams
	Words        string `query:"q" required:"true" maxLength:"500" doc:"Whole words, in any order and letter case. There are no operators."`
	Conversation string `query:"conversation" doc:"Only this one, by name or ID."`
	PageParams
}

func (s *service) addMessages() {
	act(s, http.MethodPost, conversationPath+"/messages", "send-message", "Send a message",
		func(ctx context.Context, actor auth.Actor, in *sendParams) (api.Sent, error) {
			return s.Chat.Send(ctx, actor, in.Conversation, in.Body, in.Key)
		})
	act(s, http.MethodGet, conversationPath+"/messages", "list-messages", "Read a page of a conversation",
		func(ctx context.Context, actor auth.Actor, in *historyParams) (api.History, error) {
			return s.Chat.History(ctx, actor, store.Span{
				Conversation: in.Conversation, Thread: in.Thread, After: in.After, Before: in.Before, Oldest: in.After >= 0, Limit: in.Limit,
			})
		})
	act(s, http.MethodGet, messagesPath, "search-messages", "Search your conversations",
		func(ctx context.Context, actor auth.Actor, in *searchMessagesParams) (api.FoundMessages, error) {
			return s.Chat.Search(ctx, actor, in.Words, in.Conversation, in.Cursor, in.Limit)
		})
	act(s, http.MethodGet, messagesPath+"/{id}", "get-message", "Get a message and its turns", byID(s.Chat.Message))
	act(s, http.MethodDelete, messagesPath+"/{id}", "withdraw-message", "Withdraw a message that no agent has started on", byID(s.Chat.Withdraw))
	act(s, http.MethodPost, messagesPath+"/{id}/resend", "resend-message", "Ask again where a message's turn did not complete", byID(s.Chat.Resend))
}
