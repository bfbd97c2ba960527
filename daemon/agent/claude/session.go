package claude

import (
	"context"
	"encoding/json"
	"errors"
	"sync"

	"github.com/google/uuid"

	"github.com/agentteam/agentteam/api"
	"github.com/agentteam/agentteam/daemon/agent"
)

type session struct {
	host   *agent.Host
	child  *agent.Child
	asking agent.Asking

	// The reading goroutine's.
	streamed map[string]bool // IDs of the messages whose text came in pieces

	mu       sync.Mutex
	id       string
	turn     *turn
	planning bool
	failure  error // of a result outside any turn
}

// turn is one prompt. Claude Code also begins turns of its own, when a background task
// ends, so results and interrupts concern ours only once that has begun.
type turn struct {
	prompt string // its UUID, until it begins
	begun  chan struct{}
	result chan error
}

func newSession(host *agent.Host) *session {
	return &session{host: host, planning: host.Mode == api.ModePlan, streamed: map[string]bool{}}
}

func (s *session) ID() string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.id
}

func (s *session) Close() { s.asking.Wait() }

func (s *session) Turn(ctx context.Context, prompt string) error {
	t := &turn{prompt: uuid.NewString(), begun: make(chan struct{}), result: make(chan error, 1)}
	s.mu.Lock()
	// An approved plan holds for one turn.
	replan := s.host.Mode == api.ModePlan && !s.planning
	s.turn, s.planning = t, s.host.Mode == api.ModePlan
	s.mu.Unlock()
	if replan {
		if err := s.control(s.host.Context(), object{"subtype": "set_permission_mode", "mode": "plan"}); err != nil {
			return err
		}
	}
	if err := s.child.Send(object{"type": "user", "uuid": t.prompt, "message": object{"role": "user", "content": prompt}}); err != nil {
		return err
	}
	var interrupt <-chan struct{}
	for begun := t.begun; ; {
		select {
		case <-begun:
			begun, interrupt = nil, ctx.Done()
		case err := <-t.result:
			return err
		case <-s.child.Done():
			if len(t.result) > 0 {
				return <-t.result
			}
			return s.child.Err()
		case <-interrupt:
			interrupt = nil
			if err := s.control(s.host.Context(), object{"subtype": "interrupt"}); err != nil {
				return err
			}
		}
	}
}

func (s *session) begin(prompt string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.turn != nil && prompt != "" && s.turn.prompt == prompt {
		s.turn.prompt = ""
		close(s.turn.begun)
	}
}

func (s *session) finish(err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.turn == nil || s.turn.prompt != "" {
		s.failure = err
		return
	}
	s.turn.result <- err
	s.turn = nil
}

func (s *session) earlyFailure() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.failure
}

// control makes a request of Claude Code itself.
func (s *session) control(ctx context.Context, request object) error {
	line, err := s.child.Call(ctx, func(id string) any {
		return object{"type": "control_request", "request_id": id, "request": request}
	})
	if err != nil {
		return err
	}
	var answer message
	if _ = json.Unmarshal(line, &answer); answer.Response.Error != "" {
		return errors.New(answer.Response.Error)
	}
	return nil
}
