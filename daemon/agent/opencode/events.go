package opencode

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io"
	"net/http"

	"github.com/agentteam/agentteam/api"
	"github.com/agentteam/agentteam/daemon/agent"
)

// turn belongs to the reader of events, but for err once ended is closed.
type turn struct {
	ctx         context.Context
	busy, ended chan struct{}
	err         error

	speakers map[string]speaker // by session: ours, or a subagent's
	parts    map[string]*progress
	requests map[string]context.CancelFunc
}

type speaker struct{ Agent, ModelID string }

// progress is how much of a part of a message has been emitted.
type progress struct {
	kind          string
	sent          int
	begun, closed bool
}

func newTurn(ctx context.Context) *turn {
	return &turn{
		ctx: ctx, busy: make(chan struct{}), ended: make(chan struct{}),
		speakers: map[string]speaker{}, parts: map[string]*progress{}, requests: map[string]context.CancelFunc{},
	}
}

func closed(c chan struct{}) bool {
	select {
	case <-c:
		return true
	default:
		return false
	}
}

// event has the properties of all the kinds of event that we read.
type event struct {
	PartID, Delta, RequestID string

	Info   speaker
	Part   part
	Status struct{ Type, Message string }
	Error  struct {
		Name string
		Data struct {
			Message    string
			StatusCode int
		}
	}
	request
}

type part struct {
	ID, Type, Text, Tool, CallID string
	Time                         *struct{} // Only what the model says has one.
	State                        struct {
		Status, Output, Error string
		Input                 json.RawMessage
	}
	Tokens struct {
		Input, Output, Reasoning int64
		Cache                    struct{ Read, Write int64 }
	}
}

// listen returns once the first event has come, so that no later one is missed.
func (s *session) listen(context.Context) error {
	stream, err := s.server.request(s.host.Context(), http.MethodGet, "/event", nil)
	if err != nil {
		return err
	}
	var first [1]byte
	if _, err := io.ReadFull(stream, first[:]); err != nil {
		return errors.Join(err, stream.Close())
	}
	s.work.Go(func() {
		defer close(s.deaf)
		defer stream.Close()
		for line, err := range agent.Lines(io.MultiReader(bytes.NewReader(first[:]), stream)) {
			if err != nil {
				s.host.Notice(err.Error())
			} else {
				s.onLine(line)
			}
		}
	})
	return nil
}

func (s *session) onLine(line []byte) {
	var message struct {
		Type       string
		Properties event
	}
	if data, ok := bytes.CutPrefix(line, []byte("data:")); ok {
		_ = json.Unmarshal(data, &message) // A property of another shape spoils only itself.
		s.handle(message.Type, message.Properties)
	}
}

func (s *session) handle(kind string, e event) {
	s.mu.Lock()
	t := s.turn
	s.mu.Unlock()
	if t == nil || closed(t.ended) || e.SessionID == "" {
		return
	}
	s.host.Alive()
	switch ours := e.SessionID == s.id; {
	case kind == "message.updated" && e.Info.ModelID != "":
		t.speakers[e.SessionID] = e.Info
	case kind == "message.part.updated":
		s.updatePart(t, e.SessionID, e.Part)
	case kind == "message.part.delta" && t.parts[e.PartID] != nil:
		s.say(t, e.SessionID, t.parts[e.PartID], e.Delta)
	case kind == "permission.asked" || kind == "question.asked":
		ctx, withdraw := context.WithCancel(t.ctx)
		t.requests[e.ID] = withdraw
		rules := s.rules[t.speakers[e.SessionID].Agent]
		s.work.Go(func() { s.answer(ctx, e.request, rules) })
	case e.RequestID != "" && t.requests[e.RequestID] != nil: // One refusal settles all that a session has open.
		t.requests[e.RequestID]()
	case kind == "session.error" && ours && e.Error.Name != "MessageAbortedError":
		if t.err = errors.New(cmp.Or(e.Error.Data.Message, e.Error.Name)); e.Error.Name == "ProviderAuthError" || e.Error.Data.StatusCode == http.StatusUnauthorized {
			t.err = s.host.LoginRequired()
		}
		if !closed(t.busy) {
			close(t.ended)
		}
	case kind == "session.status" && e.Status.Type == "retry":
		s.host.Notice(s.host.Runtime + " will try again: " + e.Status.Message)
	case kind == "session.status" && ours && e.Status.Type == "busy" && !closed(t.busy):
		close(t.busy)
	// An abort or an error says "idle" twice, and the second may come in the next turn.
	case kind == "session.status" && ours && e.Status.Type == "idle" && closed(t.busy):
		close(t.ended)
	}
}

// say leaves out what subagents say, and the summary that OpenCode makes of a long
// conversation: neither is part of the reply.
func (s *session) say(t *turn, session string, p *progress, text string) {
	p.sent += len(text)
	switch {
	case session != s.id || t.speakers[session].Agent == "compaction":
	case p.kind == "text":
		s.host.Text(text)
	case p.kind == "reasoning":
		s.host.Thinking(text)
	}
}

// updatePart gets a part whole, each time that it changes.
func (s *session) updatePart(t *turn, session string, part part) {
	if !closed(t.busy) {
		return // It is the prompt, or a straggler of the turn before.
	}
	p := t.parts[part.ID]
	if p == nil {
		p = &progress{kind: part.Type}
		t.parts[part.ID] = p
	}
	switch state := part.State; {
	case p.closed:
	case part.Type == "step-finish":
		used := part.Tokens
		s.host.Usage(api.TokenUsage{Model: t.speakers[session].ModelID, Input: used.Input + used.Cache.Write, Cached: used.Cache.Read, Output: used.Output + used.Reasoning})
		p.closed = true
	case part.Type == "step-start" && session == s.id:
		t.err = nil // It has recovered, as from a context that was too long.
	case part.Type == "tool" && state.Status != "pending":
		if !p.begun {
			var input struct{ Command, FilePath, Pattern, URL, Description string }
			_ = json.Unmarshal(state.Input, &input)
			title := cmp.Or(input.Command, input.FilePath, input.Pattern, input.URL, input.Description)
			s.host.ToolCall(api.ToolCall{ID: part.ID, Name: part.Tool, Title: title, Input: string(state.Input)})
		}
		if p.begun, p.closed = true, state.Status != "running"; p.closed {
			s.host.ToolResult(part.ID, cmp.Or(state.Error, state.Output), state.Status == "error")
		}
	case part.Time != nil && len(part.Text) > p.sent:
		s.say(t, session, p, part.Text[p.sent:])
	}
}
