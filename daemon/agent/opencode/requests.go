package opencode

import (
	"cmp"
	"context"
	"encoding/json"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/agentteam/agentteam/api"
	"github.com/agentteam/agentteam/daemon/agent"
)

// request asks for a permission, or else has questions.
type request struct {
	ID, SessionID string
	Permission    string
	Patterns      []string
	Metadata      json.RawMessage
	Tool          struct{ MessageID, CallID string }
	Questions     []struct {
		Question, Header string
		Options          []api.QuestionOption
		Multiple         bool
	}
}

// OpenCode's own review of plans is an experiment that writes them into the folder, so
// a plan comes as a question under this header.
const (
	planHeader       = "Plan"
	planInstructions = "\n\nYou are in plan mode: change nothing until your plan is approved. Read what you need. " +
		`Then call the question tool with one question, whose header is "` + planHeader + `", whose text is the whole plan in Markdown, ` +
		"and which has no options. Once the plan is approved, carry it out."
)

// answer leaves a request alone once ctx has ended: OpenCode has dropped it, or will.
func (s *session) answer(ctx context.Context, r request, rules []rule) {
	path, reply := "/permission/", object{"reply": "once"}
	if r.Permission == "" {
		path, reply = "/question/", object{"answers": s.askQuestions(ctx, r)}
	} else if decision := s.decide(ctx, r, rules); !decision.Allowed() {
		// Without a message, a refusal would end the turn.
		reply = object{"reply": "reject", "message": agent.DeniedText(decision)}
	}
	if ctx.Err() != nil {
		return
	}
	if err := s.server.call(s.host.Context(), http.MethodPost, path+url.PathEscape(r.ID)+"/reply", reply, nil); err != nil {
		s.host.Log.Warn("an answer was not taken", "error", err)
	}
}

func (s *session) askQuestions(ctx context.Context, r request) [][]string {
	if len(r.Questions) == 1 && r.Questions[0].Header == planHeader && s.gate.Planning() {
		if decision := s.gate.Plan(ctx, r.Questions[0].Question); !decision.Allowed() {
			return [][]string{{agent.DeniedText(decision)}}
		}
		return [][]string{{"Approved."}}
	}
	request := api.AgentRequest{Kind: api.RequestQuestion}
	for _, q := range r.Questions {
		request.Questions = append(request.Questions, api.Question{Text: q.Question, Options: q.Options, Multiple: q.Multiple})
	}
	decision := s.host.Ask(ctx, request)
	answers := make([][]string, len(r.Questions))
	for i := range answers {
		if answers[i] = append([]string{}, decision.Answers[i]...); !decision.Allowed() {
			answers[i] = []string{agent.DeniedText(decision)}
		}
	}
	return answers
}

func (s *session) decide(ctx context.Context, r request, rules []rule) api.Decision {
	allowed := api.Decision{Verdict: api.AllowOnce}
	verdict := settled(rules, r.Permission, r.Patterns)
	changes := r.Permission == "bash" || r.Permission == "edit"
	switch {
	case verdict == deny:
		return api.Decision{Verdict: api.Deny, Reason: "My settings for OpenCode forbid it."}
	case verdict == allow && r.Permission != "task" && (!changes || !s.gate.Planning()):
		return allowed
	case s.host.Unasked(r.Permission, "%s_%s"):
		return allowed
	}

	var about struct {
		Diff, Filepath string
		Files          []struct{ FilePath, MovePath string }
	}
	_ = json.Unmarshal(r.Metadata, &about)
	call := s.toolCall(ctx, r)
	request := api.AgentRequest{Tool: r.Permission, Title: strings.Join(r.Patterns, ", "), Input: cmp.Or(string(call.State.Input), string(r.Metadata))}
	switch r.Permission {
	case "bash":
		// The patterns are pieces of the command. A directory to run it in stays in sight.
		var input struct{ Command, Workdir, Description string }
		_ = json.Unmarshal([]byte(request.Input), &input)
		if request.Command, request.Title = input.Command, input.Description; input.Command != "" && input.Workdir == "" {
			request.Input = ""
		}
		return s.gate.Run(ctx, request)
	case "edit":
		var paths []string
		for _, file := range about.Files {
			paths = append(paths, file.FilePath, cmp.Or(file.MovePath, file.FilePath))
		}
		if paths == nil {
			paths = []string{about.Filepath}
		}
		request.Title, request.Diff, request.Input = strings.Join(slices.Compact(slices.Clone(paths)), ", "), about.Diff, ""
		return s.gate.Edit(ctx, request, paths...)
	case "task":
		if len(r.Patterns) == 1 && asks(s.rules[r.Patterns[0]]) {
			return allowed
		}
		if s.gate.Planning() {
			return agent.Planning
		}
		request.Tool, request.Title = "task "+request.Title, request.Title+", a subagent that may edit and run commands without asking"
	case "external_directory":
		if slices.Contains([]string{"write", "edit", "apply_patch"}, call.Tool) {
			return allowed // The edit itself is asked about next, with its diff.
		}
		fallthrough
	case "read":
		request.Tool += " " + request.Title // A grant for the session covers only these paths.
	}
	return s.gate.Use(ctx, request)
}

// toolCall finds the call that a request is about, since most requests leave out its
// arguments. The request may overtake the record of them.
func (s *session) toolCall(ctx context.Context, r request) part {
	for range 50 {
		var message struct{ Parts []part }
		if s.server.call(ctx, http.MethodGet, "/session/"+url.PathEscape(r.SessionID)+"/message/"+url.PathEscape(r.Tool.MessageID), nil, &message) != nil {
			break
		}
		if i := slices.IndexFunc(message.Parts, func(p part) bool { return p.CallID == r.Tool.CallID && p.State.Status == "running" }); i >= 0 {
			return message.Parts[i]
		}
		time.Sleep(10 * time.Millisecond)
	}
	return part{}
}
