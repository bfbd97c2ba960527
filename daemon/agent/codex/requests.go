package codex

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"

	"github.com/agentteam/agentteam/api"
	"github.com/agentteam/agentteam/daemon/agent"
	"github.com/agentteam/agentteam/daemon/agent/jsonrpc"
)

// request has the parameters of everything that Codex asks of a person.
type request struct {
	ThreadID, TurnID, ItemID                      string
	Reason, Command, Cwd, GrantRoot               string
	ServerName, Message                           string
	Permissions                                   json.RawMessage
	NetworkApprovalContext, AdditionalPermissions any
	Questions                                     []struct {
		ID, Question string
		Options      []api.QuestionOption
	}
	Meta struct {
		Kind   string          `json:"codex_approval_kind"`
		Params json.RawMessage `json:"tool_params"`
	} `json:"_meta"`

	item item
}

func (s *session) onRequest(conn jsonrpc.Conn, m jsonrpc.Message) {
	decide := map[string]func(context.Context, request) object{
		"item/commandExecution/requestApproval": s.approveCommand,
		"item/fileChange/requestApproval":       s.approveChange,
		"item/permissions/requestApproval":      s.approveAccess,
		"mcpServer/elicitation/request":         s.approveMCP,
		"item/tool/requestUserInput":            s.answer,
	}[m.Method]
	var r request
	_ = json.Unmarshal(m.Params, &r) // A field of another type is left empty.
	r.item = s.items[r.ItemID]
	s.asking.Go(string(m.ID), func(ctx context.Context) {
		if decide == nil {
			_ = conn.Refuse(m)
			return
		}
		_ = conn.Respond(m, decide(ctx, r))
	})
}

// explain passes on the reason for a denial, for which Codex's answers have no place, as
// more input to the running turn. That must be there before the turn goes on.
func (s *session) explain(ctx context.Context, r request, decision api.Decision) api.Decision {
	if !decision.Allowed() && decision.Reason != "" {
		params := object{"threadId": r.ThreadID, "expectedTurnId": r.TurnID, "input": textInput(agent.DeniedText(decision))}
		if err := s.conn.Call(ctx, "turn/steer", params, nil); err != nil {
			s.host.Log.Debug("the reason for a denial was not passed on", "error", err)
		}
	}
	return decision
}

func (s *session) ask(ctx context.Context, r request, asked api.AgentRequest) api.Decision {
	asked.Kind = cmp.Or(asked.Kind, api.RequestPermission)
	return s.explain(ctx, r, s.host.Ask(ctx, asked))
}

func approval(decision api.Decision) object {
	words := map[api.Verdict]string{api.AllowOnce: "accept", api.AllowSession: "acceptForSession"}
	return object{"decision": cmp.Or(words[decision.Verdict], "decline")}
}

func (s *session) approveCommand(ctx context.Context, r request) object {
	asked := api.AgentRequest{Tool: "shell", Title: r.Reason, Command: cmp.Or(r.Command, r.item.Command)}
	// The same words mean something else in another directory, or with more access.
	terms := object{}
	if r.Cwd != "" && r.Cwd != s.host.Dir {
		terms["cwd"] = r.Cwd
	}
	if r.NetworkApprovalContext != nil {
		terms["network"] = r.NetworkApprovalContext
	}
	if r.AdditionalPermissions != nil {
		terms["permissions"] = r.AdditionalPermissions
	}
	if len(terms) > 0 {
		asked.Input = encode(terms)
	}
	return approval(s.ask(ctx, r, asked))
}

func (s *session) approveChange(ctx context.Context, r request) object {
	s.mu.Lock()
	planning := s.run != nil && s.run.planning
	s.mu.Unlock()
	paths := r.item.paths()
	unusual := len(paths) == 0 || r.GrantRoot != "" || slices.ContainsFunc(paths, func(path string) bool { return !s.host.Ordinary(path) })
	switch {
	case planning:
		return approval(s.explain(ctx, r, agent.Planning))
	case s.host.Mode == api.ModeAcceptEdits && !unusual:
		return approval(api.Decision{Verdict: api.AllowOnce})
	}
	call, _ := r.item.call()
	return approval(s.ask(ctx, r, api.AgentRequest{Tool: "apply_patch", Title: cmp.Or(r.Reason, call.Title), Diff: r.item.diff()}))
}

func (s *session) approveAccess(ctx context.Context, r request) object {
	switch s.ask(ctx, r, api.AgentRequest{Tool: "request_permissions", Title: r.Reason, Input: string(r.Permissions)}).Verdict {
	case api.AllowOnce:
		return object{"permissions": r.Permissions, "scope": "turn"}
	case api.AllowSession:
		return object{"permissions": r.Permissions, "scope": "session"}
	}
	return object{"permissions": object{}, "scope": "turn"}
}

// approveMCP asks about a call to one of the owner's MCP servers. A server's own forms
// come the same way, and are declined.
func (s *session) approveMCP(ctx context.Context, r request) object {
	if r.Meta.Kind != "mcp_tool_call" {
		s.host.Notice("The MCP server " + r.ServerName + " asked for input that only a terminal can give: " + r.Message)
		return object{"action": "decline"}
	}
	switch s.ask(ctx, r, api.AgentRequest{Tool: "mcp__" + r.ServerName, Title: r.Message, Input: string(r.Meta.Params)}).Verdict {
	case api.AllowOnce:
		return object{"action": "accept", "content": object{}}
	case api.AllowSession:
		return object{"action": "accept", "content": object{}, "_meta": object{"persist": "session"}}
	}
	return object{"action": "decline"}
}

func (s *session) answer(ctx context.Context, r request) object {
	asked := api.AgentRequest{Kind: api.RequestQuestion}
	for _, q := range r.Questions {
		asked.Questions = append(asked.Questions, api.Question{Text: q.Question, Options: q.Options})
	}
	answers := object{}
	if decision := s.ask(ctx, r, asked); decision.Allowed() {
		for i, q := range r.Questions {
			answers[q.ID] = object{"answers": append([]string{}, decision.Answers[i]...)}
		}
	}
	return object{"answers": answers}
}
