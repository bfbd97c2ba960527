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
	notice string // for the first turn
	asking sync.WaitGroup

	// The reading goroutine's.
	streamed map[string]bool // IDs of the messages whose text came in pieces
	counted  map[string]api.TokenUsage

	mu       sync.Mutex
	id       string
	turn     *turn
	planning bool
	failure  error // of a result outside any turn
	pending  map[string]context.CancelFunc
}

// turn is one prompt. Claude Code also begins turns of its own, when a background task
// ends, so a result is ours only once the prompt has been echoed.
type turn struct {
	prompt string // its UUID
	echoed bool
	result chan error
}

func newSession(host *agent.Host) *session {
	return &session{host: host, planning: host.Mode == api.ModePlan, streamed: map[string]bool{}, counted: map[string]api.TokenUsage{}, pending: map[string]context.CancelFunc{}}
}

func (s *session) ID() string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.id
}

func (s *session) Close() { s.asking.Wait() }

func (s *session) Turn(ctx context.Context, prompt string) error {
	s.host.Notice(s.notice)
	s.notice = ""
	t := &turn{prompt: uuid.NewString(), result: make(chan error, 1)}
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
	for interrupt := ctx.Done(); ; interrupt = nil {
		select {
		case err := <-t.result:
			return err
		case <-s.child.Done():
			if len(t.result) > 0 {
				return <-t.result
			}
			return s.child.Err()
		case <-interrupt:
			if err := s.control(s.host.Context(), object{"subtype": "interrupt"}); err != nil {
				return err
			}
		}
	}
}

// finish ends the turn. A refusal does so whether or not the prompt was echoed.
func (s *session) finish(err error, refusal bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	switch {
	case s.turn == nil:
		s.failure = err
	case s.turn.echoed || refusal:
		s.turn.result <- err
		s.turn = nil
	}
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
