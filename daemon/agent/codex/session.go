package codex

import (
	"context"
	"encoding/json"
	"errors"
	"strings"
	"sync"

	"github.com/agentteam/agentteam/api"
	"github.com/agentteam/agentteam/daemon/agent"
	"github.com/agentteam/agentteam/daemon/agent/jsonrpc"
)

type session struct {
	host   *agent.Host
	conn   jsonrpc.Conn
	asking agent.Asking

	// The reading goroutine's.
	items    map[string]item // tool calls that run, whose requests name only their ID
	streamed map[string]bool
	counted  map[string]api.TokenUsage // by thread, since subagents have their own

	mu     sync.Mutex
	thread string
	model  string
	effort *string
	run    *run
}

// run is one of Codex's turns. One of ours takes several if it has a plan to approve.
type run struct {
	planning bool
	plan     string
	commands []string // those that still ran at its end
	started  bool
	begun    chan struct{}
	result   chan error
}

func newSession(host *agent.Host) *session {
	return &session{host: host, items: map[string]item{}, streamed: map[string]bool{}, counted: map[string]api.TokenUsage{}}
}

func (s *session) ID() string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.thread
}

func (s *session) Close() { s.asking.Wait() }

func (s *session) Turn(ctx context.Context, prompt string) error {
	for planning := s.host.Mode == api.ModePlan; ; {
		r := &run{planning: planning, begun: make(chan struct{}), result: make(chan error, 1)}
		if err := s.play(ctx, r, prompt); err != nil || !planning || r.plan == "" {
			return err
		}
		switch decision := s.host.Ask(ctx, api.AgentRequest{Kind: api.RequestPlan, Plan: r.plan}); {
		case ctx.Err() != nil || !decision.Allowed() && decision.Reason == "":
			return nil
		case decision.Allowed():
			planning, prompt = false, "The plan is approved. Carry it out."
		default:
			prompt = agent.DeniedText(decision)
		}
	}
}

func textInput(text string) []object { return []object{{"type": "text", "text": text}} }

func (s *session) play(ctx context.Context, r *run, prompt string) error {
	mode := "default"
	if r.planning {
		mode = "plan"
	}
	s.mu.Lock()
	s.run = r
	thread, settings := s.thread, object{"model": s.model, "reasoning_effort": s.effort}
	s.mu.Unlock()
	var started struct{ Turn struct{ ID string } }
	params := object{"threadId": thread, "input": textInput(prompt), "collaborationMode": object{"mode": mode, "settings": settings}}
	if err := s.conn.Call(s.host.Context(), "turn/start", params, &started); err != nil {
		return err
	}
	var interrupt <-chan struct{} // One that comes before the turn has begun is lost.
	for begun := r.begun; ; {
		select {
		case <-begun:
			begun, interrupt = nil, ctx.Done()
		case err := <-r.result:
			if ctx.Err() != nil { // Codex's interrupt leaves commands running.
				for _, id := range r.commands {
					_ = s.conn.Call(s.host.Context(), "thread/backgroundTerminals/terminate", object{"threadId": thread, "processId": id}, nil)
				}
			}
			return err
		case <-s.conn.Done():
			return s.conn.Err()
		case <-interrupt:
			interrupt = nil
			// It is refused if the turn has just ended, and then the result is on its way.
			_ = s.conn.Call(s.host.Context(), "turn/interrupt", object{"threadId": thread, "turnId": started.Turn.ID}, nil)
		}
	}
}

func (s *session) begin() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.run != nil && !s.run.started {
		s.run.started = true
		close(s.run.begun)
	}
}

func (s *session) finish(err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.run != nil {
		s.run.result <- err
		s.run = nil
	}
}

// turnError is why a turn failed, or why Codex tries again.
type turnError struct {
	Message           string
	AdditionalDetails string
	CodexErrorInfo    json.RawMessage
}

// unauthorized looks in several places: the status sits under the name of whichever
// step failed, or only in the message.
func (e *turnError) unauthorized() bool {
	info := string(e.CodexErrorInfo)
	return info == `"unauthorized"` || strings.Contains(info, `"httpStatusCode":401`) ||
		strings.Contains(e.Message+e.AdditionalDetails, "401 Unauthorized")
}

func (s *session) failure(e *turnError) error {
	switch {
	case e == nil:
		return nil
	case e.unauthorized():
		return s.host.LoginRequired()
	}
	return errors.New(e.Message)
}
