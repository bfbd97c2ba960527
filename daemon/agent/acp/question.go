package acp

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/agentteam/agentteam/api"
	"github.com/agentteam/agentteam/daemon/agent"
)

// A field is one property of the JSON schema with which an agent asks for a form.
type field struct {
	Type, Title, Description string
	Enum                     []string
	OneOf, AnyOf             []choice
	Items                    *field
}

type choice struct{ Const, Title, Description string }

func (f field) choices() []choice {
	switch {
	case f.Items != nil:
		return f.Items.choices()
	case f.Type == "boolean":
		return []choice{{Const: "true", Title: "yes"}, {Const: "false", Title: "no"}}
	}
	choices := slices.Concat(f.OneOf, f.AnyOf)
	for _, value := range f.Enum {
		choices = append(choices, choice{Const: value})
	}
	return choices
}

func (c choice) label() string { return cmp.Or(c.Title, c.Const) }

// value turns a person's answer into what the schema asks for, if it can.
func (f field) value(answer []string) (value any, fits bool) {
	choices, values := f.choices(), slices.Clone(answer)
	for i, text := range values {
		if j := slices.IndexFunc(choices, func(c choice) bool { return strings.EqualFold(c.label(), strings.TrimSpace(text)) }); j >= 0 {
			values[i] = choices[j].Const
		} else if len(choices) > 0 {
			return nil, false
		}
	}
	switch {
	case len(values) == 0:
		return nil, false
	case f.Type == "array":
		return values, true
	case f.Type == "string":
		return strings.Join(values, "\n"), len(values) == 1 || len(choices) == 0
	}
	return value, json.Unmarshal([]byte(values[0]), &value) == nil
}

// elicit puts a form to a person, as one question for each field.
func (s *session) elicit(params json.RawMessage) (any, error) {
	var form struct {
		Message         string
		RequestedSchema struct{ Properties map[string]field }
	}
	if err := json.Unmarshal(params, &form); err != nil {
		return nil, err
	}
	fields := form.RequestedSchema.Properties
	names := slices.Sorted(maps.Keys(fields))
	request := api.AgentRequest{Kind: api.RequestQuestion}
	// The message is the one question, or has a line for each, or introduces them.
	texts := []string{form.Message}
	if len(names) > 1 {
		texts = strings.Split(form.Message, "\n")
	}
	if len(texts) != len(names) {
		request.Title, texts = form.Message, make([]string, len(names))
	}
	for i, name := range names {
		f := fields[name]
		question := api.Question{Text: strings.TrimSpace(cmp.Or(texts[i], f.Title, name) + "\n" + f.Description), Multiple: f.Type == "array"}
		for _, c := range f.choices() {
			question.Options = append(question.Options, api.QuestionOption{Label: c.label(), Description: c.Description})
		}
		request.Questions = append(request.Questions, question)
	}

	decision := s.host.Ask(s.host.Context(), request)
	if !decision.Allowed() {
		if decision.Reason != "" && s.inTurn() {
			s.tell("About your question: " + agent.DeniedText(decision))
		}
		return object{"action": "decline"}, nil
	}
	content := object{}
	for i, name := range names {
		if value, fits := fields[name].value(decision.Answers[i]); fits {
			content[name] = value
		} else if len(decision.Answers[i]) > 0 {
			s.tell(fmt.Sprintf("My answer to %q is: %s", request.Questions[i].Text, strings.Join(decision.Answers[i], ", ")))
		}
	}
	return object{"action": "accept", "content": content}, nil
}
