package pi

import (
	"cmp"
	"context"
	"encoding/json"
	"strings"
	"time"

	"github.com/agentteam/agentteam/api"
	"github.com/agentteam/agentteam/daemon/agent"
)

// ourDialog is the title under which our extension asks. The request is in the dialog's
// placeholder and the answer in its value, both as JSON.
const ourDialog = "agentteam:request"

type dialog struct {
	ID, Method, Title, Message, Placeholder, Prefill string
	Options                                          []string
	Timeout                                          time.Duration // in milliseconds
}

func (s *session) dialog(child *agent.Child, line []byte) {
	var d dialog
	_ = json.Unmarshal(line, &d)
	switch d.Method {
	case "notify":
		s.host.Notice(d.Message)
	case "select", "confirm", "input", "editor":
		s.work.Go(func() {
			response := object{"type": "extension_ui_response", "id": d.ID}
			if d.Title == ourDialog {
				response["value"] = s.decide([]byte(d.Placeholder))
			} else if answer, ok := s.relay(d); !ok {
				response["cancelled"] = true
			} else if d.Method == "confirm" {
				response["confirmed"] = strings.EqualFold(strings.TrimSpace(answer), "yes")
			} else {
				response["value"] = answer
			}
			_ = child.Send(response)
		})
	}
}

// relay puts a dialog of one of the owner's extensions to a person.
func (s *session) relay(d dialog) (answer string, ok bool) {
	ctx := s.host.Context()
	if d.Timeout > 0 { // Pi stops waiting then.
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, d.Timeout*time.Millisecond)
		defer cancel()
	}
	if d.Method == "confirm" {
		d.Options = []string{"yes", "no"}
	}
	decision := s.question(ctx, strings.TrimSpace(d.Title+"\n"+cmp.Or(d.Message, d.Prefill)), d.Options)
	return strings.Join(decision.Answers[0], "\n"), decision.Allowed()
}

func (s *session) question(ctx context.Context, text string, options []string) api.Decision {
	question := api.Question{Text: text}
	for _, label := range options {
		question.Options = append(question.Options, api.QuestionOption{Label: label})
	}
	return s.host.Ask(ctx, api.AgentRequest{Kind: api.RequestQuestion, Questions: []api.Question{question}})
}

// decide answers our extension.
func (s *session) decide(encoded []byte) string {
	var call struct {
		Tool   string
		Input  json.RawMessage
		Change *struct{ Path, Before, After string }
	}
	var input struct {
		Command, Question, Plan string
		Options                 []string
	}
	_ = json.Unmarshal(encoded, &call)
	_ = json.Unmarshal(call.Input, &input)

	var decision api.Decision
	ctx, text := s.host.Context(), "Approved."
	switch change := call.Change; {
	case call.Tool == "ask_user":
		decision = s.question(ctx, input.Question, input.Options)
		text = "The user answered: " + strings.Join(decision.Answers[0], ", ")
	case call.Tool == "propose_plan":
		decision = s.gate.Plan(ctx, input.Plan)
	case change != nil:
		decision = s.gate.Edit(ctx, api.AgentRequest{Tool: call.Tool, Title: change.Path, Diff: agent.Diff(change.Path, change.Before, change.After)}, change.Path)
	case call.Tool == "bash" || call.Tool == "powershell":
		decision = s.gate.Run(ctx, api.AgentRequest{Tool: call.Tool, Command: input.Command})
	default:
		decision = s.gate.Use(ctx, api.AgentRequest{Tool: call.Tool, Input: string(call.Input)})
	}
	if !decision.Allowed() {
		text = agent.DeniedText(decision)
	}
	answer, _ := json.Marshal(object{"allowed": decision.Allowed(), "text": text})
	return string(answer)
}
