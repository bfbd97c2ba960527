package chat_test

import (
	"context"
	"errors"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/agentteam/agentteam/api"
	"github.com/agentteam/agentteam/api/client"
	"github.com/agentteam/agentteam/quictransport"
	"github.com/agentteam/agentteam/server/auth"
	"github.com/agentteam/agentteam/server/chat"
	"github.com/agentteam/agentteam/server/httpapi"
	"github.com/agentteam/agentteam/server/hub"
	"github.com/agentteam/agentteam/server/skills"
	"github.com/agentteam/agentteam/server/store"
	"github.com/agentteam/agentteam/server/store/storetest"
)

// patience is for what happens on real sockets, where no clock can be faked.
const patience = 30 * time.Second

var silent = slog.New(slog.DiscardHandler)

func must[T any](value T, err error) T {
	check(err)
	return value
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}

// rig is a server on a loopback socket, and its first user's client. It is put
// together here so that it can run on either database.
type rig struct {
	*client.Client
	t         testing.TB
	ctx       context.Context
	store     *store.Store
	auth      *auth.Authority
	admin     store.User
	token     string
	web       *httptest.Server
	dir       string
	serving   atomic.Pointer[http.HandlerFunc]
	stop      func()
	workspace string
}

func start(t testing.TB) *rig {
	r := &rig{t: t, ctx: t.Context(), store: storetest.New(t), dir: t.TempDir()}
	r.auth, r.admin = auth.New(r.store), must(r.store.FirstUser(r.ctx))
	r.workspace = must(r.auth.Workspace(r.ctx, r.admin, api.DefaultWorkspace)).ID
	r.serve()
	r.web = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) { (*r.serving.Load())(w, req) }))
	t.Cleanup(func() {
		r.stop()
		r.web.Close()
	})
	r.token = must(r.auth.IssueToken(r.ctx, r.admin, store.PersonalToken))
	r.Client = r.as(r.token)
	return r
}

func (r *rig) serve() {
	service := must(chat.New(r.ctx, chat.Config{Store: r.store, Blobs: r.dir, Logger: silent}))
	identity := must(quictransport.LoadIdentity(filepath.Join(r.dir, "identity.pem")))
	machines := must(hub.New(r.ctx, hub.Config{Store: r.store, Auth: r.auth, Identity: identity, Listener: service, Logger: silent}))
	routes := httpapi.New(httpapi.Config{Auth: r.auth, Hub: machines, Chat: service, Skills: must(skills.New(r.store, service, r.dir, silent)), Logger: slog.New(slog.NewTextHandler(r.t.Output(), nil))})
	r.serving.Store(new(http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
		if strings.HasPrefix(req.URL.Path, quictransport.PathPrefix) {
			machines.Links.ServeHTTP(w, req)
		} else {
			routes.ServeHTTP(w, req)
		}
	})))
	r.stop = sync.OnceFunc(func() {
		service.EndStreams()
		machines.Close()
		service.Wait()
	})
}

// restart keeps nothing but the database and the blobs.
func (r *rig) restart() {
	r.stop()
	r.serve()
}

func (r *rig) as(token string) *client.Client {
	return client.New(r.web.URL, token, r.web.Client().Transport)
}

func (r *rig) person(name string) (store.User, *client.Client) {
	user := must(r.store.AddUser(r.ctx, name, r.workspace))
	return user, r.as(must(r.auth.IssueToken(r.ctx, user, store.PersonalToken)))
}

// raw sends what the client would not. Headers come as name, value, name, ...
func (r *rig) raw(method, route, body string, headers ...string) *http.Response {
	req := must(http.NewRequestWithContext(r.ctx, method, r.web.URL+api.Prefix+"/workspaces/default"+route, strings.NewReader(body)))
	req.Header.Set("Authorization", "Bearer "+r.token)
	req.Header.Set("Content-Type", "application/json")
	for i := 0; i < len(headers); i += 2 {
		req.Header.Set(headers[i], headers[i+1])
	}
	return must(r.web.Client().Do(req))
}

func (r *rig) say(conversation, text string) api.Sent {
	return must(r.Send(r.ctx, conversation, api.NewMessage{Text: text}, ""))
}

func (r *rig) texts(conversation string) (texts []string) {
	for _, message := range must(r.History(r.ctx, conversation, client.Page{Limit: 200})).Messages {
		texts = append(texts, message.Text)
	}
	return texts
}

func (r *rig) awaitStatus(turn string, status api.TurnStatus) (found api.Turn) {
	r.t.Helper()
	eventually(r.t, "the turn is "+string(status), func() bool {
		found = must(r.Turn(r.ctx, turn))
		return found.Status == status
	})
	return found
}

// follow returns once the stream is open.
func (r *rig) follow(c *client.Client, conversation string, after int64) <-chan api.Event {
	events := make(chan api.Event, 1000)
	var running sync.WaitGroup
	r.t.Cleanup(running.Wait)
	running.Go(func() {
		for event, err := range c.Events(r.ctx, conversation, after) {
			if err == nil {
				events <- event
			}
		}
	})
	next(r.t, events)
	return events
}

// until returns the events up to the first for which last holds.
func until(t testing.TB, events <-chan api.Event, last func(api.Event) bool) (seen []api.Event) {
	t.Helper()
	for len(seen) == 0 || !last(seen[len(seen)-1]) {
		seen = append(seen, next(t, events))
	}
	return seen
}

func turnEnds(e api.Event) bool { return e.Turn != nil && e.Turn.Status.Ended() }

func says(text string) func(api.Event) bool {
	return func(e api.Event) bool { return e.Message != nil && e.Message.Text == text }
}

func next[T any](t testing.TB, from <-chan T) (value T) {
	t.Helper()
	select {
	case value = <-from:
	case <-time.After(patience):
		t.Fatalf("no %T came", value)
	}
	return value
}

func eventually(t testing.TB, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(patience); !holds(); time.Sleep(2 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting until %s", what)
		}
	}
}

func errOf[T any](_ T, err error) error { return err }

func wantCode(t testing.TB, code string, errs ...error) {
	t.Helper()
	for i, err := range errs {
		if problem, ok := errors.AsType[*api.Problem](err); !ok || problem.Code != code || problem.Status == http.StatusBadGateway {
			t.Errorf("call %d gave %#v, want %s", i+1, err, code)
		}
	}
}
