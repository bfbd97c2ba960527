package opencode

import (
	"context"
	"errors"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/agentteam/agentteam/api"
	"github.com/agentteam/agentteam/daemon/agent"
	"github.com/agentteam/agentteam/daemon/agent/permit"
)

type session struct {
	host   *agent.Host
	gate   *permit.Gate
	server *server
	id     string
	model  object            // nil for OpenCode's default
	rules  map[string][]rule // the owner's, for each of OpenCode's agents
	work   sync.WaitGroup    // the reader of events, and the requests that it started
	deaf   chan struct{}     // closed when the events have ended

	mu   sync.Mutex
	turn *turn
}

func open(ctx context.Context, host *agent.Host, env agent.Env) (agent.Session, error) {
	s := &session{host: host, gate: permit.New(host), deaf: make(chan struct{})}
	if host.Provider != nil {
		s.model = object{"providerID": providerID, "modelID": host.Model}
	} else if provider, model, ok := strings.Cut(host.Model, "/"); ok {
		s.model = object{"providerID": provider, "modelID": model}
	} else if host.Model != "" {
		return nil, agent.Failf(api.CodeRuntimeConfig, "%s needs the model as PROVIDER/MODEL, which %q is not", host.Runtime, host.Model)
	}
	env, err := configure(host, env)
	if err != nil {
		return nil, err
	}
	if s.server, err = serve(ctx, host, env); err != nil {
		return nil, err
	}
	for _, step := range []func(context.Context) error{s.loadRules, s.begin, s.listen} {
		if err := step(ctx); err != nil {
			s.server.transport.CloseIdleConnections()
			return nil, err
		}
	}
	return s, nil
}

// begin gives the session our rules too, because they then outrank an agent's own.
func (s *session) begin(ctx context.Context) error {
	var info struct {
		ID         string
		Directory  string
		Permission []rule
	}
	if s.id = s.host.Resume; s.id == "" {
		// Without a title, OpenCode would have the model make one up.
		err := s.server.call(ctx, http.MethodPost, "/session", object{"title": "AgentTeam", "permission": askRules}, &info)
		s.id = info.ID
		return err
	}
	err := s.server.call(ctx, http.MethodGet, s.path(""), nil, &info)
	if _, refused := errors.AsType[*refusal](err); refused {
		return s.host.ResumeFailed(err)
	} else if err != nil {
		return err
	}
	if !agent.SameDir(info.Directory, s.host.Dir) { // OpenCode would go on working there.
		return s.host.ResumeFailed(errors.New("it belongs to " + info.Directory))
	}
	if slices.Contains(info.Permission, askRules[0]) {
		return nil
	}
	return s.server.call(ctx, http.MethodPatch, s.path(""), object{"permission": askRules}, nil)
}

func (s *session) path(rest string) string { return "/session/" + url.PathEscape(s.id) + rest }

func (s *session) ID() string { return s.id }

func (s *session) Close() {
	s.work.Wait()
	s.server.transport.CloseIdleConnections()
}

func (s *session) Turn(ctx context.Context, prompt string) error {
	s.gate.BeginTurn()
	t := newTurn(ctx)
	s.mu.Lock()
	s.turn = t
	s.mu.Unlock()

	system := s.host.Instructions
	if s.gate.Planning() {
		system += planInstructions
	}
	message := object{"system": system, "parts": []object{{"type": "text", "text": prompt}}}
	if s.model != nil {
		message["model"] = s.model
	}
	life := s.host.Context()
	if err := s.server.call(life, http.MethodPost, s.path("/prompt_async"), message, nil); err != nil {
		if _, refused := errors.AsType[*refusal](err); refused {
			return err
		}
		return s.lost()
	}
	// An abort does nothing until OpenCode is busy.
	var busy <-chan struct{}
	for interrupt := ctx.Done(); ; {
		select {
		case <-t.ended:
			return t.err
		case <-s.deaf:
			return s.lost()
		case <-interrupt:
			interrupt, busy = nil, t.busy
		case <-busy:
			busy = nil
			_ = s.server.call(life, http.MethodPost, s.path("/abort"), nil, nil)
		}
	}
}

// lost explains a broken connection, by the server's last words if it has died.
func (s *session) lost() error {
	select {
	case <-s.server.Done():
		return s.server.Err()
	case <-time.After(3 * time.Second):
		return agent.Failf(api.CodeRuntimeCrashed, "%s no longer answers and was stopped: send the message again", s.host.Runtime)
	}
}
