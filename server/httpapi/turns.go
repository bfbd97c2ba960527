package httpapi

import (
	"context"
	"net/http"

	"github.com/agentteam/agentteam/api"
	"github.com/agentteam/agentteam/server/auth"
)

type turnsParams struct {
	AgentParams
	PageParams
}

type approvalsParams struct {
	WorkspaceParams
	Agent string `query:"agent" doc:"Only this agent's, by name or ID."`
}

type decisionParams struct {
	IDParams
	Body api.Decision
}

func (s *service) addTurns() {
	act(s, http.MethodGet, agentPath+"/turns", "list-turns", "List an agent's turns, newest first",
		func(ctx context.Context, actor auth.Actor, in *turnsParams) (api.Turns, error) {
			return s.Chat.Turns(ctx, actor, in.Agent, in.Cursor, in.Limit)
		})
	act(s, http.MethodGet, turnPath, "get-turn", "Get a turn", byID(s.Chat.Turn))
	act(s, http.MethodPost, turnPath+"/interrupt", "interrupt-turn", "End a turn, whether it runs or waits", byID(s.Chat.InterruptTurn))

	act(s, http.MethodGet, approvalsPath, "list-approvals", "List the permission requests, questions and plans that wait for you",
		func(ctx context.Context, actor auth.Actor, in *approvalsParams) (api.Approvals, error) {
			return s.Chat.Approvals(ctx, actor, in.Agent)
		})
	act(s, http.MethodGet, approvalsPath+"/{id}", "get-approval", "Get a request and its decision", byID(s.Chat.Approval))
	act(s, http.MethodPut, approvalsPath+"/{id}/decision", "decide-approval", "Allow, deny or answer a request",
		func(ctx context.Context, actor auth.Actor, in *decisionParams) (api.Approval, error) {
			auth.Detail(ctx, string(in.Body.Verdict))
			return s.Chat.Decide(ctx, actor, in.ID, in.Body)
		})
}
