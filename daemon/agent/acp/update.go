package acp

import (
	"cmp"
	"encoding/json"
	"strings"

	sdk "github.com/coder/acp-go-sdk"

	"github.com/agentteam/agentteam/api"
)

// toolUpdate holds what has changed of a tool call. The SDK's unions decode a message
// many times over, and these can be many megabytes.
type toolUpdate struct {
	ToolCallID  string
	Name, Title string
	Kind        sdk.ToolKind
	Status      sdk.ToolCallStatus
	RawInput    json.RawMessage
	RawOutput   json.RawMessage
	Locations   []struct{ Path string }
	Content     contents
}

type content struct {
	Type string
	// A message's content has its text here, and a tool's one level down.
	Text    string
	Content struct{ Text string }

	Path, OldText, NewText string
}

// contents is a list for a tool call, and a single block for a message.
type contents []content

func (c *contents) UnmarshalJSON(data []byte) error {
	if data[0] != '{' {
		return json.Unmarshal(data, (*[]content)(c))
	}
	*c = make(contents, 1)
	return json.Unmarshal(data, &(*c)[0])
}

func (c contents) text() string {
	var texts []string
	for _, block := range c {
		if text := cmp.Or(block.Text, block.Content.Text); text != "" {
			texts = append(texts, text)
		}
	}
	return strings.Join(texts, "\n")
}

// A tool is a call as its updates so far describe it.
type tool struct {
	toolUpdate
	announced bool
}

func (s *session) update(params json.RawMessage) {
	var p struct {
		Update struct {
			SessionUpdate, Description, CurrentModeID string
			ConfigOptions                             []option
			toolUpdate
		}
	}
	if err := json.Unmarshal(params, &p); err != nil {
		s.host.Log.Debug("skipped an update", "error", err)
		return
	}
	switch u := p.Update; u.SessionUpdate {
	case "agent_message_chunk":
		s.host.Text(u.Content.text())
	case "agent_thought_chunk":
		s.host.Thinking(u.Content.text())
	case "current_mode_update", "config_option_update":
		s.noteMode(u.CurrentModeID, u.ConfigOptions)
	case "notice":
		s.host.Notice(strings.TrimSuffix(u.Title+": "+u.Description, ": "))
	case "tool_call", "tool_call_update":
		t := s.merge(u.toolUpdate)
		// An agent may stream a call's arguments as its content. It is told once they are whole.
		begun := u.Status == sdk.ToolCallStatusInProgress && (u.SessionUpdate == "tool_call" || u.Content == nil)
		ended := u.Status == sdk.ToolCallStatusCompleted || u.Status == sdk.ToolCallStatusFailed
		if begun || ended || compact(t.RawInput) != "" {
			s.announce(t)
		}
		if ended {
			s.host.ToolResult(t.ToolCallID, cmp.Or(t.Content.text(), compact(u.RawOutput)), u.Status == sdk.ToolCallStatusFailed)
			delete(s.tools, t.ToolCallID)
		}
	}
}

func (s *session) merge(u toolUpdate) *tool {
	t := s.tools[u.ToolCallID]
	if t == nil {
		t = &tool{}
		s.tools[u.ToolCallID] = t
	}
	t.ToolCallID, t.Title, t.Kind = u.ToolCallID, cmp.Or(u.Title, t.Title), cmp.Or(u.Kind, t.Kind)
	t.Name = cmp.Or(u.Name, t.Name, u.Title) // Without a name, the first title is closest to one.
	if compact(u.RawInput) != "" {
		t.RawInput = u.RawInput
	}
	if u.Content != nil {
		t.Content = u.Content
	}
	if u.Locations != nil {
		t.Locations = u.Locations
	}
	return t
}

func (s *session) announce(t *tool) {
	if !t.announced {
		t.announced = true
		s.host.ToolCall(api.ToolCall{ID: t.ToolCallID, Name: t.Name, Title: cmp.Or(t.command(), t.Title), Input: string(t.RawInput)})
	}
}

// command is empty unless the input has one as a single string.
func (t *tool) command() string {
	var input struct{ Command string }
	if t.Kind == sdk.ToolKindExecute {
		_ = json.Unmarshal(t.RawInput, &input)
	}
	return input.Command
}
