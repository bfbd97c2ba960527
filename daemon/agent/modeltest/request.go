package modeltest

import (
	"cmp"
	"encoding/json"
	"net/http"
	"slices"
	"strings"
)

// Request is what a runtime asked of the model, whichever API it used.
type Request struct {
	Model string
	Key   string
	// Body is the whole JSON, with the instructions and the history.
	Body  string
	Tools []Tool
	// Results are the outputs of tools since the cue.
	Results []string

	cue   string
	items []item
}

// Tool is one that the runtime offers.
type Tool struct {
	Name string
	// Namespace groups tools in the Responses API.
	Namespace string
	// Parameters are the names of its arguments. A free-form tool has none.
	Parameters []string
}

// item is something that the user said, or that a tool returned.
type item struct {
	text   string
	result bool
}

// wireTool and wireItem have the fields of all three APIs.
type wireTool struct {
	Name        string
	Function    *wireTool
	Tools       []wireTool
	Parameters  wireSchema
	InputSchema wireSchema `json:"input_schema"`
}

type wireSchema struct{ Properties map[string]any }

type wireItem struct {
	Role, Type, Text string
	Content, Output  wireContent
}

// wireContent is a list of parts, which may be written as one string.
type wireContent []wireItem

func (c *wireContent) UnmarshalJSON(data []byte) error {
	var text string
	if json.Unmarshal(data, &text) == nil {
		*c = wireContent{{Text: text}}
		return nil
	}
	return json.Unmarshal(data, (*[]wireItem)(c))
}

func (c wireContent) text() (text string) {
	for _, part := range c {
		text += part.Text
	}
	return text
}

func parseRequest(header http.Header, body []byte) (Request, error) {
	var wire struct {
		Model           string
		Tools           []wireTool
		Messages, Input []wireItem
	}
	err := json.Unmarshal(body, &wire)
	r := Request{Model: wire.Model, Body: string(body), Key: cmp.Or(header.Get("X-Api-Key"), strings.TrimPrefix(header.Get("Authorization"), "Bearer "))}
	r.addTools("", wire.Tools)
	for _, message := range slices.Concat(wire.Messages, wire.Input) {
		switch {
		case message.Role == "tool" || strings.HasSuffix(message.Type, "_call_output"):
			r.items = append(r.items, item{message.Content.text() + message.Output.text(), true})
		case message.Role == "user":
			for _, part := range message.Content {
				r.items = append(r.items, item{part.Text + part.Content.text(), part.Type == "tool_result"})
			}
		}
	}
	return r, err
}

func (r *Request) addTools(namespace string, tools []wireTool) {
	for _, wire := range tools {
		if wire.Function != nil {
			wire = *wire.Function
		}
		if wire.Tools != nil {
			r.addTools(wire.Name, wire.Tools)
			continue
		}
		tool := Tool{Name: wire.Name, Namespace: namespace}
		for _, schema := range []wireSchema{wire.Parameters, wire.InputSchema} {
			for name := range schema.Properties {
				tool.Parameters = append(tool.Parameters, name)
			}
		}
		r.Tools = append(r.Tools, tool)
	}
}

func (r *Request) findCue(scripts map[string][]Step) {
	for _, item := range r.items {
		if item.result {
			r.Results = append(r.Results, item.text)
			continue
		}
		latest := -1
		for cue := range scripts {
			if at := strings.LastIndex(item.text, cue); at > latest || at >= 0 && at == latest && len(cue) > len(r.cue) {
				latest, r.cue, r.Results = at, cue, nil
			}
		}
	}
}
