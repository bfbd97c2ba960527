package claude

import (
	"cmp"
	"context"
	"encoding/json"
	"os"
	"path/filepath"
	"strings"

	"github.com/agentteam/agentteam/api"
	"github.com/agentteam/agentteam/daemon/agent"
)

// controlRequest is Claude Code's question whether it may use a tool. Its questions and
// plans for a person come the same way.
type controlRequest struct {
	Subtype     string
	Tool        string `json:"tool_name"`
	Input       json.RawMessage
	Suggestions []object `json:"permission_suggestions"`
}

// toolInput has the arguments of the built-in tools that are shown in a form of their own.
type toolInput struct {
	Command, Description, Pattern, URL, Query, Skill, Content, Plan string
	DangerouslyDisableSandbox                                       bool

	Path       string `json:"file_path"`
	Old        string `json:"old_string"`
	New        string `json:"new_string"`
	ReplaceAll bool   `json:"replace_all"`
	Questions  []struct {
		Question    string
		Options     []api.QuestionOption
		MultiSelect bool
	}
}

func parseInput(input json.RawMessage) (in toolInput) {
	_ = json.Unmarshal(input, &in) // Other tools may use these names in other ways.
	return in
}

func (in toolInput) subject() string {
	return cmp.Or(in.Command, in.Path, in.Pattern, in.URL, in.Query, in.Skill, in.Description)
}

func (s *session) onControlRequest(child *agent.Child, id string, request controlRequest) {
	s.asking.Go(id, func(ctx context.Context) {
		response := object{"request_id": id, "subtype": "error", "error": "AgentTeam does not support " + request.Subtype}
		if request.Subtype == "can_use_tool" {
			response = object{"request_id": id, "subtype": "success", "response": s.decide(ctx, request)}
		}
		_ = child.Send(object{"type": "control_response", "response": response})
	})
}

func (s *session) decide(ctx context.Context, request controlRequest) object {
	asked := s.describe(request)
	s.mu.Lock()
	planning := s.planning
	s.mu.Unlock()
	decision := agent.Planning
	if s.host.Unasked(request.Tool, "mcp__%s__%s") { // While it plans, Claude Code sets our rules aside.
		decision = api.Decision{Verdict: api.AllowOnce}
	} else if !planning || request.Tool != "Write" && request.Tool != "Edit" && request.Tool != "NotebookEdit" {
		decision = s.host.Ask(ctx, asked)
	}
	if !decision.Allowed() {
		return object{"behavior": "deny", "message": agent.DeniedText(decision)}
	}

	response := object{"behavior": "allow", "updatedInput": request.Input}
	switch {
	case asked.Kind == api.RequestQuestion:
		answers := object{}
		for i, q := range parseInput(request.Input).Questions {
			answers[q.Question] = strings.Join(decision.Answers[i], ", ")
		}
		var input object
		if _ = json.Unmarshal(request.Input, &input); input == nil {
			input = object{}
		}
		input["answers"], response["updatedInput"] = answers, input
	case asked.Kind == api.RequestPlan:
		s.mu.Lock()
		s.planning = false
		s.mu.Unlock()
		mode := permissionMode(s.host.Mode)
		if s.host.Mode == api.ModePlan {
			mode = permissionMode(api.ModeAsk)
		}
		response["updatedPermissions"] = []object{{"type": "setMode", "mode": mode, "destination": "session"}}
	case decision.Verdict == api.AllowSession && asked.Command == "":
		response["updatedPermissions"] = sessionRules(request.Suggestions)
	}
	return response
}

// sessionRules keeps what Claude Code suggests out of the owner's settings files. It is
// not for commands: the host allows those again exactly as the person saw them, where a
// suggestion would allow all that start alike.
func sessionRules(suggested []object) []object {
	rules := []object{}
	for _, rule := range suggested {
		if rule != nil {
			rule["destination"] = "session"
			rules = append(rules, rule)
		}
	}
	return rules
}

func (s *session) describe(request controlRequest) api.AgentRequest {
	in := parseInput(request.Input)
	asked := api.AgentRequest{Kind: api.RequestPermission, Tool: request.Tool, Title: cmp.Or(in.Description, in.subject())}
	switch request.Tool {
	case "AskUserQuestion":
		asked.Kind = api.RequestQuestion
		for _, q := range in.Questions {
			asked.Questions = append(asked.Questions, api.Question{Text: q.Question, Options: q.Options, Multiple: q.MultiSelect})
		}
	case "ExitPlanMode":
		asked.Kind, asked.Plan = api.RequestPlan, in.Plan
	case "Bash", "PowerShell":
		if asked.Command = in.Command; in.DangerouslyDisableSandbox {
			asked.Input = `{"dangerouslyDisableSandbox":true}`
		}
	case "Write":
		asked.Diff = agent.Diff(in.Path, s.contents(in.Path), in.Content)
	case "Edit":
		before, times := s.contents(in.Path), 1
		if !strings.Contains(before, in.Old) { // It also matches across kinds of quote and line end.
			before = in.Old
		}
		if in.ReplaceAll {
			times = -1
		}
		asked.Diff = agent.Diff(in.Path, before, strings.Replace(before, in.Old, in.New, times))
	}
	if asked.Kind == api.RequestPermission && asked.Command == "" && asked.Diff == "" {
		asked.Input = string(request.Input)
	}
	return asked
}

// contents is empty for a file that is yet to be made.
func (s *session) contents(path string) string {
	if !filepath.IsAbs(path) {
		path = filepath.Join(s.host.Dir, path)
	}
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() || info.Size() > agent.MaxLine {
		return ""
	}
	text, _ := os.ReadFile(path)
	return string(text)
}
