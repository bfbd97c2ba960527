package work_test

import (
	"context"
	"encoding/json"
	"errors"
	"log/slog"
	"math"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"

	"github.com/agentteam/agentteam/api"
	"github.com/agentteam/agentteam/api/client"
	"github.com/agentteam/agentteam/api/endpoint"
	"github.com/agentteam/agentteam/server/auth"
	"github.com/agentteam/agentteam/server/chat"
	"github.com/agentteam/agentteam/server/httpapi"
	"github.com/agentteam/agentteam/server/store"
	"github.com/agentteam/agentteam/server/store/storetest"
	"github.com/agentteam/agentteam/server/work"
)

func must[T any](value T, err error) T {
	check(err)
	return value
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}

// rig is a server without sockets, so that its clock can be faked. Its machines are
// all offline, and a test moves their turns along itself.
type rig struct {
	t      testing.TB
	ctx    context.Context
	store  *store.Store
	auth   *auth.Authority
	chat   *chat.Service
	work   *work.Service
	routes http.Handler
	logger *slog.Logger
	admin  member
}

// member is a person or an agent, and their client.
type member struct {
	*client.Client
	auth.Actor
}

func start(t testing.TB) *rig {
	r := &rig{t: t, ctx: t.Context(), store: storetest.New(t), logger: slog.New(slog.NewTextHandler(t.Output(), nil))}
	r.auth = auth.New(r.store)
	r.chat = must(chat.New(r.ctx, chat.Config{Store: r.store, Blobs: t.TempDir(), Logger: r.logger}))
	r.work = work.New(r.store, r.chat, r.logger)
	r.routes = httpapi.New(httpapi.Config{Auth: r.auth, Chat: r.chat, Work: r.work, Logger: r.logger})
	r.admin = r.signIn(must(r.store.FirstUser(r.ctx)), store.PersonalToken)
	return r
}

func (r *rig) RoundTrip(req *http.Request) (*http.Response, error) {
	if req.Body == nil {
		req.Body = http.NoBody
	}
	answer := httptest.NewRecorder()
	r.routes.ServeHTTP(answer, req)
	resp := answer.Result()
	resp.Request = req
	return resp, nil
}

func (r *rig) holder(token string) member {
	caller := must(r.auth.Authenticate(r.ctx, token))
	return member{client.New("http://127.0.0.1", token, r), must(r.auth.Actor(r.ctx, caller, api.DefaultWorkspace))}
}

func (r *rig) signIn(user store.User, kind store.TokenKind) member {
	return r.holder(must(r.auth.IssueToken(r.ctx, user, kind)))
}

func (r *rig) person(name string) member {
	return r.signIn(must(r.store.AddUser(r.ctx, name, r.admin.Actor.Workspace)), store.PersonalToken)
}

// makeAgent makes one on a machine of its own, and calls meanwhile while that prepares it.
func (r *rig) makeAgent(owner member, name string, meanwhile func()) (api.Agent, error) {
	workspace := owner.Actor.Workspace
	check(r.store.PutMachine(r.ctx, workspace, owner.ID, name+"-host", name))
	return r.chat.CreateAgent(r.ctx, owner.Actor, must(r.store.Machine(r.ctx, workspace, name+"-host")), api.NewAgent{Name: name, Runtime: "claude"},
		func(endpoint.AgentCreateInput) (endpoint.AgentCreateOutput, error) {
			meanwhile()
			return endpoint.AgentCreateOutput{Folder: "app", Base: "abc123"}, nil
		})
}

func (r *rig) agent(name string) member { return r.agentOf(r.admin, name) }

func (r *rig) agentOf(owner member, name string) member {
	agent := must(r.makeAgent(owner, name, func() {}))
	var token string
	r.update(func(tx *store.Tx) (err error) {
		token, err = auth.IssueAgentToken(tx, agent.ID)
		return err
	})
	return r.holder(token)
}

func (r *rig) update(change func(*store.Tx) error) {
	check(r.store.Update(r.ctx, r.admin.Actor.Workspace, change))
}

func (r *rig) channel(name string, members ...string) {
	must(r.admin.CreateChannel(r.ctx, api.NewChannel{Name: name, Members: members}))
}

// run fires schedules as one node does, until stop is called or the test ends.
func (r *rig) run(node *work.Service) (stop func()) {
	ctx, cancel := context.WithCancel(r.ctx)
	var running sync.WaitGroup
	running.Go(func() { node.Run(ctx) })
	stop = func() { cancel(); running.Wait() }
	r.t.Cleanup(stop)
	return stop
}

// waiting lists an agent's turns that have not ended.
func (r *rig) waiting(agent member) []store.Turn {
	return must(r.store.View(r.ctx).OpenTurns(agent.ID))
}

// finish completes an agent's turns, and returns what they asked.
func (r *rig) finish(agent member) (texts []string) {
	for _, turn := range r.waiting(agent) {
		texts = append(texts, must(r.store.View(r.ctx).Message(turn.Message)).Text)
		turn.Status, turn.Started, turn.Ended = api.TurnCompleted, store.Now(), store.Now()
		r.update(func(tx *store.Tx) error { return tx.SaveTurn(turn.Turn) })
	}
	return texts
}

// events lists the stored events of one type that a member's stream would bring.
func (r *rig) events(m member, of api.EventType) (events []api.Event) {
	for _, stored := range must(r.store.View(r.ctx).Events(m.ID, m.Person, m.Actor.Workspace, "", 0, math.MaxInt64, 1000)) {
		var event api.Event
		if check(json.Unmarshal(stored.JSON, &event)); event.Type == of {
			events = append(events, event)
		}
	}
	return events
}

// wantOne checks that an agent was asked once, with all of the parts.
func (r *rig) wantOne(agent member, parts ...string) {
	r.t.Helper()
	texts := r.finish(agent)
	if len(texts) != 1 {
		r.t.Fatalf("%s was asked %q, want one message", agent.Name, texts)
	}
	for _, part := range parts {
		if !strings.Contains(texts[0], part) {
			r.t.Errorf("%s was asked %q, without %q", agent.Name, texts[0], part)
		}
	}
}

func (r *rig) wantNone(agent member) {
	r.t.Helper()
	if texts := r.finish(agent); len(texts) != 0 {
		r.t.Errorf("%s was asked %q", agent.Name, texts)
	}
}

func errOf[T any](_ T, err error) error { return err }

func wantCode[Code ~string](t testing.TB, code Code, errs ...error) {
	t.Helper()
	for i, err := range errs {
		if problem, ok := errors.AsType[*api.Problem](err); !ok || problem.Code != string(code) {
			t.Errorf("call %d gave %v, want %s", i+1, err, code)
		}
	}
}
