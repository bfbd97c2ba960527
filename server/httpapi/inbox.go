package httpapi

import (
	"context"
	"net/http"

	"github.com/agentteam/agentteam/api"
	"github.com/agentteam/agentteam/server/auth"
)

type readMarkParams struct {
	ConversationParams
	Body api.NewReadMark
}

func (s *service) addInbox() {
	act(s, http.MethodGet, workspacePath+"/inbox", "get-inbox", "List all that waits for you",
		func(ctx context.Context, actor auth.Actor, _ *WorkspaceParams) (api.Inbox, error) {
			return s.Work.Inbox(ctx, actor)
		})
	act(s, http.MethodPut, conversationPath+"/read", "mark-read", "Say how far you have read a conversation",
		func(ctx context.Context, actor auth.Actor, in *readMarkParams) (api.ReadMark, error) {
			return s.Chat.MarkRead(ctx, actor, in.Conversation, in.Body.Read)
		})
}
