package claude

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strings"

	"github.com/agentteam/agentteam/api"
	"github.com/agentteam/agentteam/daemon/agent"
)

// message is a line of output, with the fields of every type that is read.
type message struct {
	Type, Subtype, State string
	Command              string `json:"command_uuid"`
	SessionID            string `json:"session_id"`
	// Parent is set in what a subagent does.
	Parent string `json:"parent_tool_use_id"`

	Event struct {
		Message struct{ ID string }
		Delta   struct{ Text, Thinking string }
	}
	Message struct {
		ID      string
		Content content
	}
	Error       string
	ErrorStatus int `json:"error_status"`
	Attempt     int

	IsError    bool `json:"is_error"`
	Result     string
	Errors     []string
	ModelUsage map[string]struct{ InputTokens, OutputTokens, CacheReadInputTokens, CacheCreationInputTokens int64 } `json:"model_usage_since_last_result"`

	RequestID string `json:"request_id"`
	Request   controlRequest
	Response  struct {
		RequestID string `json:"request_id"`
		Error     string
	}
}

// content is a list of blocks, which may be written as one string.
type content []block

type block struct {
	Type, Text, Thinking, ID, Name string
	Input                          json.RawMessage
	ToolUseID                      string `json:"tool_use_id"`
	IsError                        bool   `json:"is_error"`
	Content                        content
}

func (c *content) UnmarshalJSON(data []byte) error {
	if data[0] == '"' {
		*c = content{{Type: "text"}}
		return json.Unmarshal(data, &(*c)[0].Text)
	}
	_ = json.Unmarshal(data, (*[]block)(c)) // Tools of the API's own have other shapes.
	return nil
}

func (c content) text() string {
	texts := make([]string, len(c))
	for i, b := range c {
		if texts[i] = b.Text; b.Type != "text" {
			texts[i] = "[" + b.Type + "]"
		}
	}
	return strings.Join(texts, "\n")
}

func (s *session) onLine(child *agent.Child, line []byte) {
	var m message
	// A field of an unexpected type is left empty, and the others are still read.
	if err := json.Unmarshal(line, &m); err != nil {
		s.host.Log.Debug("did not understand all of a line", "type", m.Type, "error", err)
	}
	switch m.Type {
	case "stream_event":
		if m.Parent == "" {
			if id := m.Event.Message.ID; id != "" {
				s.streamed[id] = true
			}
			s.host.Thinking(m.Event.Delta.Thinking)
			s.host.Text(m.Event.Delta.Text)
		}
	case "command_lifecycle":
		if m.State == "started" {
			s.begin(m.Command)
		}
	case "assistant":
		s.onAssistant(&m)
	case "user":
		s.onUser(&m)
	case "system":
		s.onSystem(&m)
	case "result":
		s.onResult(&m)
	case "control_request":
		s.onControlRequest(child, m.RequestID, m.Request)
	case "control_cancel_request":
		s.asking.Withdraw(m.RequestID)
	case "control_response":
		child.Resolve(m.Response.RequestID, line)
	}
}

const authenticationFailed = "authentication_failed"

func (s *session) onAssistant(m *message) {
	if m.Error == authenticationFailed {
		s.finish(s.host.LoginRequired())
	}
	// An error is worded as a reply, and comes again in the result.
	whole := m.Parent == "" && m.Error == "" && !s.streamed[m.Message.ID]
	for _, b := range m.Message.Content {
		switch {
		case b.Type == "tool_use":
			s.host.ToolCall(api.ToolCall{ID: b.ID, Name: b.Name, Title: parseInput(b.Input).subject(), Input: string(b.Input)})
		case whole:
			s.host.Thinking(b.Thinking)
			s.host.Text(b.Text)
		}
	}
}

func (s *session) onUser(m *message) {
	for _, b := range m.Message.Content {
		if b.Type == "tool_result" {
			s.host.ToolResult(b.ToolUseID, b.Content.text(), b.IsError)
		}
	}
}

func (s *session) onSystem(m *message) {
	switch m.Subtype {
	case "init":
		s.mu.Lock()
		s.id = cmp.Or(m.SessionID, s.id)
		s.mu.Unlock()
	case "compact_boundary":
		s.host.Notice("The conversation was summarised to make room.")
	case "api_retry":
		// It would try a refused login ten times, over minutes.
		if m.ErrorStatus == http.StatusUnauthorized || m.Error == authenticationFailed {
			s.finish(s.host.LoginRequired())
			return
		}
		s.host.Notice(fmt.Sprintf("The model did not answer (%s), so claude tries again (attempt %d).", m.Error, m.Attempt))
	}
}

func (s *session) onResult(m *message) {
	clear(s.streamed)
	// Unlike its usage, these include subagents and side requests.
	for model, u := range m.ModelUsage {
		s.host.Usage(api.TokenUsage{Model: model, Input: u.InputTokens + u.CacheCreationInputTokens, Cached: u.CacheReadInputTokens, Output: u.OutputTokens})
	}
	var err error
	if m.IsError {
		err = errors.New(cmp.Or(m.Result, strings.Join(m.Errors, "; "), m.Subtype))
	}
	s.finish(err)
}
