package acp

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	sdk "github.com/coder/acp-go-sdk"

	"github.com/agentteam/agentteam/api"
	"github.com/agentteam/agentteam/daemon/agent"
	"github.com/agentteam/agentteam/daemon/agent/jsonrpc"
	"github.com/agentteam/agentteam/daemon/agent/permit"
)

const codeAuthRequired = -32000

type session struct {
	host *agent.Host
	gate *permit.Gate
	work sync.WaitGroup // the agent's requests that are being answered

	kimiHome string // empty for any other agent

	// These are fixed once the session is open.
	conn      jsonrpc.Conn
	id, model string
	state     opened
	steerable bool

	instructions string // the turn's, and empty once the agent has them

	tools map[string]*tool // the unfinished ones; the reading goroutine's

	mode atomic.Value // the agent's own, as a string

	mu     sync.Mutex
	turn   context.Context // the latest
	untold []string
}

func (s *session) kimi() bool { return s.kimiHome != "" }

func (s *session) ID() string { return s.id }

func (s *session) Close() { s.work.Wait() }

func (s *session) call(ctx context.Context, method string, params, result any) error {
	err := s.conn.Call(ctx, method, params, result)
	if refusal, ok := errors.AsType[*jsonrpc.Error](err); ok && refusal.Code == codeAuthRequired {
		return s.host.LoginRequired()
	}
	return err
}

// refused tells an agent's own "no" from a crash or a missing login.
func refused(err error) bool {
	_, ok := errors.AsType[*jsonrpc.Error](err)
	return ok
}

func (s *session) Turn(ctx context.Context, prompt string) error {
	s.gate.BeginTurn()
	if err := s.chooseMode(ctx); err != nil {
		return err
	}
	var blocks []sdk.ContentBlock
	s.mu.Lock()
	for _, text := range append(append([]string{s.instructions}, s.untold...), prompt) {
		if text != "" {
			blocks = append(blocks, sdk.TextBlock(text))
		}
	}
	s.turn, s.untold = ctx, nil
	s.mu.Unlock()

	ended := make(chan struct{})
	var canceller sync.WaitGroup
	canceller.Go(func() { s.cancel(ctx, ended) })
	answer, err := s.prompt(ctx, blocks)
	close(ended)
	canceller.Wait()
	if err != nil {
		return err
	}
	if used := answer.Usage; used != nil {
		s.host.Usage(s.usage(*used))
	}
	switch answer.StopReason {
	case sdk.StopReasonCancelled:
		return errors.New("it cancelled the turn itself") // After an interrupt, this is not shown.
	case sdk.StopReasonRefusal:
		return errors.New("the model refused the request")
	case sdk.StopReasonMaxTokens, sdk.StopReasonMaxTurnRequests:
		s.host.Notice(fmt.Sprintf("%s stopped at a limit of its own (%s): send a message to make it go on", s.host.Runtime, answer.StopReason))
	}
	s.instructions = ""
	return nil
}

// prompt waits its turn. Kimi refuses a prompt, unread, while it winds down a cancelled
// turn or runs one of its own, as when a background command has ended.
func (s *session) prompt(ctx context.Context, blocks []sdk.ContentBlock) (answer sdk.PromptResponse, err error) {
	request := sdk.PromptRequest{SessionId: sdk.SessionId(s.id), Prompt: blocks}
	for began := time.Now(); ctx.Err() == nil; {
		err = s.call(context.WithoutCancel(ctx), sdk.AgentMethodSessionPrompt, request, &answer)
		if !refused(err) || !strings.Contains(err.Error(), `"turn.agent_busy"`) {
			return answer, err
		}
		if time.Since(began) > time.Minute {
			return answer, agent.Failf(api.CodeRuntimeSilent, "%s stayed busy with work of its own and was stopped: send the message again", s.host.Runtime)
		}
		time.Sleep(50 * time.Millisecond)
	}
	return answer, ctx.Err()
}

// inTurn tells a person's denial from that of a turn which ended first.
func (s *session) inTurn() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.turn != nil && s.turn.Err() == nil
}

// cancel repeats itself, because an agent ignores a cancel that overtakes its prompt.
func (s *session) cancel(ctx context.Context, ended <-chan struct{}) {
	var again <-chan time.Time
	for interrupt := ctx.Done(); ; interrupt, again = nil, time.After(250*time.Millisecond) {
		select {
		case <-ended:
			return
		case <-interrupt:
		case <-again:
		}
		_ = s.conn.Notify(sdk.AgentMethodSessionCancel, sdk.CancelNotification{SessionId: sdk.SessionId(s.id)})
	}
}

// usage goes by the total, since agents differ on whether input includes what was
// cached, and output what was thought.
func (s *session) usage(used sdk.Usage) api.TokenUsage {
	read, written, thought := count(used.CachedReadTokens), count(used.CachedWriteTokens), count(used.ThoughtTokens)
	usage := api.TokenUsage{Model: s.model, Input: used.InputTokens + written, Cached: read, Output: used.OutputTokens}
	switch beyond := used.TotalTokens - used.InputTokens - used.OutputTokens; beyond {
	case 0:
		usage.Input = max(0, used.InputTokens-read)
	case thought:
		usage.Input, usage.Output = max(0, used.InputTokens-read), used.OutputTokens+thought
	case read + written + thought:
		usage.Output += thought
	}
	return usage
}

func count(n *int64) int64 { return *cmp.Or(n, new(int64)) }

// tell passes on words of a person for which the protocol's answers have no field: into
// the running turn if the agent can be steered, or else with the next prompt.
func (s *session) tell(text string) {
	var answer struct{ Outcome string }
	if s.steerable {
		params := sdk.PromptRequest{SessionId: sdk.SessionId(s.id), Prompt: []sdk.ContentBlock{sdk.TextBlock(text)}}
		if s.call(s.host.Context(), "_session/steering", params, &answer) == nil && answer.Outcome == "injected" {
			return
		}
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.untold = append(s.untold, text)
}

// handle runs on the reading goroutine. What it can settle only with a person's help
// it leaves to a goroutine of its own.
func (s *session) handle(conn jsonrpc.Conn, message jsonrpc.Message) {
	var answer func() (any, error)
	switch {
	case message.Method == sdk.ClientMethodSessionUpdate:
		s.update(message.Params)
		return
	case message.ID == nil:
		return
	case message.Method == sdk.ClientMethodSessionRequestPermission:
		answer = s.permission(message.Params)
	case message.Method == sdk.ClientMethodElicitationCreate:
		answer = func() (any, error) { return s.elicit(message.Params) }
	case s.kimi() && strings.HasPrefix(message.Method, "fs/"):
		answer = func() (any, error) { return s.serveFile(message.Method, message.Params) }
	}
	s.work.Go(func() {
		if answer == nil {
			_ = conn.Refuse(message)
		} else if result, err := answer(); err != nil {
			_ = conn.Send(object{"jsonrpc": "2.0", "id": message.ID, "error": refusal(err)})
		} else {
			_ = conn.Respond(message, result)
		}
	})
}

func compact(raw json.RawMessage) string {
	if len(raw) <= len("{}") || string(raw) == "null" {
		return ""
	}
	return string(raw)
}
