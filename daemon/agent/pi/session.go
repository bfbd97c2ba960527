package pi

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"regexp"
	"strings"
	"sync"

	"github.com/agentteam/agentteam/api"
	"github.com/agentteam/agentteam/daemon/agent"
	"github.com/agentteam/agentteam/daemon/agent/permit"
)

type session struct {
	host  *agent.Host
	gate  *permit.Gate
	child *agent.Child
	file  string
	work  sync.WaitGroup // the dialogs that are being answered

	// The reading goroutine keeps these of the latest answer.
	model   string
	failure error

	mu      sync.Mutex
	settled chan error // the latest turn's
}

func (s *session) ID() string { return s.file }

func (s *session) Close() { s.work.Wait() }

func (s *session) call(ctx context.Context, command object, data any) error {
	line, err := s.child.Call(ctx, func(id string) any {
		command["id"] = id
		return command
	})
	if err != nil {
		return err
	}
	response := struct {
		Success bool
		Error   string
		Data    any
	}{Data: data}
	if err := json.Unmarshal(line, &response); err != nil || response.Success {
		return err
	}
	return s.explain(response.Error)
}

// Pi has no code for a refused login, only its own or the provider's words.
var loginError = regexp.MustCompile(`(?i)^\W*401\b|\(401\)|authentication_error|unauthorized|no api key|api key not valid|invalid.api.key|use /login|run '?/login|oauth.*(expired|refresh)`)

func (s *session) explain(message string) error {
	if loginError.MatchString(message) {
		return s.host.LoginRequired()
	}
	return errors.New(message)
}

func (s *session) Turn(ctx context.Context, prompt string) error {
	s.gate.BeginTurn()
	settled := make(chan error, 1)
	s.mu.Lock()
	s.settled = settled
	s.mu.Unlock()

	// An abort that overtook the prompt would be lost, so the prompt is seen through.
	life := context.WithoutCancel(ctx)
	var taken struct{ Disposition string }
	if err := s.call(life, object{"type": "prompt", "message": prompt, "streamingBehavior": "followUp"}, &taken); err != nil || taken.Disposition == "handled" {
		return err
	}
	select {
	case err := <-settled:
		return err
	case <-s.child.Done():
		return s.child.Err()
	case <-ctx.Done():
		return s.call(life, object{"type": "abort"}, nil) // It answers once Pi is idle.
	}
}

// record has the fields of all the kinds of line that we read.
type record struct {
	Type, ID, ToolCallID, ToolName, ErrorMessage, Error string

	AssistantMessageEvent struct{ Type, Delta string }
	Args                  json.RawMessage
	IsError               bool
	Result                struct {
		Content []struct{ Text string }
		Usage   usage
	}
	Message struct {
		Role, Model, StopReason, ErrorMessage string
		Usage                                 usage
	}
}

type usage struct{ Input, Output, CacheRead, CacheWrite int64 }

func (u usage) of(model string) api.TokenUsage {
	return api.TokenUsage{Model: model, Input: u.Input + u.CacheWrite, Cached: u.CacheRead, Output: u.Output}
}

func (s *session) handle(child *agent.Child, line []byte) {
	var r record
	_ = json.Unmarshal(line, &r) // A field of another shape spoils only itself.
	switch r.Type {
	case "response":
		child.Resolve(r.ID, line)
	case "message_update":
		switch update := r.AssistantMessageEvent; update.Type {
		case "text_delta":
			s.host.Text(update.Delta)
		case "thinking_delta":
			s.host.Thinking(update.Delta)
		}
	case "message_end":
		if m := r.Message; m.Role == "assistant" {
			s.model = m.Model
			s.host.Usage(m.Usage.of(m.Model))
			if s.failure = nil; m.StopReason == "error" || m.StopReason == "aborted" {
				s.failure = s.explain(cmp.Or(m.ErrorMessage, m.StopReason))
			}
		}
	case "tool_execution_start":
		var input struct{ Command, Path, Pattern string }
		_ = json.Unmarshal(r.Args, &input)
		s.host.ToolCall(api.ToolCall{ID: r.ToolCallID, Name: r.ToolName, Title: cmp.Or(input.Command, input.Pattern, input.Path), Input: string(r.Args)})
	case "tool_execution_end":
		var texts []string
		for _, block := range r.Result.Content {
			texts = append(texts, block.Text)
		}
		s.host.ToolResult(r.ToolCallID, strings.Join(texts, "\n"), r.IsError)
	case "compaction_end":
		s.host.Usage(r.Result.Usage.of(cmp.Or(s.model, s.host.Model)))
	case "auto_retry_start":
		s.host.Notice("pi will try again: " + r.ErrorMessage)
	case "extension_error":
		s.host.Notice("an extension of pi failed: " + r.Error)
	case "extension_ui_request":
		s.dialog(child, line)
	case "agent_settled":
		s.mu.Lock()
		defer s.mu.Unlock()
		select {
		case s.settled <- s.failure:
		default: // An extension has run a turn of its own.
		}
		s.failure = nil
	}
}
