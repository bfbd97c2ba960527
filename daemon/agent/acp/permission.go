package acp

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"

	sdk "github.com/coder/acp-go-sdk"

	"github.com/agentteam/agentteam/api"
	"github.com/agentteam/agentteam/daemon/agent"
)

var allowed = api.Decision{Verdict: api.AllowOnce}

// permission reads a request in its place among the updates, which may be all that
// describes the call, and returns what answers it.
func (s *session) permission(params json.RawMessage) func() (any, error) {
	var p struct {
		ToolCall toolUpdate
		Options  []sdk.PermissionOption
	}
	if err := json.Unmarshal(params, &p); err != nil {
		return func() (any, error) { return nil, err }
	}
	if s.kimi() {
		s.completeKimiRequest(&p.ToolCall)
	}
	_, known := s.tools[p.ToolCall.ToolCallID]
	current := s.merge(p.ToolCall)
	if known {
		s.announce(current)
	}
	t := *current
	return func() (any, error) {
		decision := s.decide(t)
		// The gate keeps what is granted for the session: an agent's "always" may be for good.
		wanted := sdk.PermissionOptionKindAllowOnce
		if !decision.Allowed() {
			wanted = sdk.PermissionOptionKindRejectOnce
			if decision.Reason != "" && s.inTurn() {
				s.tell("About your call of " + t.Name + ": " + agent.DeniedText(decision))
			}
		}
		outcome := sdk.NewRequestPermissionOutcomeCancelled()
		if i := slices.IndexFunc(p.Options, func(o sdk.PermissionOption) bool { return o.Kind == wanted }); i >= 0 && s.inTurn() {
			outcome = sdk.NewRequestPermissionOutcomeSelected(p.Options[i].OptionId)
		}
		return sdk.RequestPermissionResponse{Outcome: outcome}, nil
	}
}

func (s *session) decide(t tool) api.Decision {
	ctx := s.host.Context()
	request := api.AgentRequest{Tool: t.Name, Title: t.Title, Input: cmp.Or(string(t.RawInput), t.Content.text())}
	switch t.Kind {
	case sdk.ToolKindSwitchMode:
		return s.gate.Plan(ctx, cmp.Or(t.Content.text(), request.Input, t.Title))
	case sdk.ToolKindExecute:
		// The input stays beside the command only if it says where that is to run.
		if request.Command = cmp.Or(t.command(), request.Input, t.Title); !strings.Contains(request.Input, `"cwd"`) {
			request.Input = ""
		}
		return s.gate.Run(ctx, request)
	case sdk.ToolKindEdit, sdk.ToolKindDelete, sdk.ToolKindMove:
		if s.kimi() {
			return allowed // It is decided when Kimi writes: see serveFile.
		}
		var paths []string
		for _, location := range t.Locations {
			paths = append(paths, location.Path)
		}
		for _, block := range t.Content {
			if block.Type == "diff" {
				paths = append(paths, block.Path)
				request.Diff, request.Input = request.Diff+agent.Diff(block.Path, block.OldText, block.NewText), ""
			}
		}
		return s.gate.Edit(ctx, request, paths...)
	}
	return s.gate.Use(ctx, request)
}
