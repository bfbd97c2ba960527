package chat_test

import (
	"context"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"strings"
	"sync"
	"testing"

	"github.com/agentteam/agentteam/api"
	"github.com/agentteam/agentteam/api/client"
	"github.com/agentteam/agentteam/api/command"
	"github.com/agentteam/agentteam/server/httpapi"
	"github.com/agentteam/agentteam/server/push"
	"github.com/agentteam/agentteam/server/store"
	"github.com/agentteam/agentteam/session/remote"
)

// notifier is package push on a rig's database. It is tested here, where machines report turns.
type notifier struct {
	*rig
	routes *httptest.Server
	stop   func()
}

func (r *rig) notify(allow ...netip.Prefix) notifier {
	service := must(push.New(r.ctx, push.Config{Store: r.store, Host: "team.example.com", Allow: allow, Logger: silent}))
	ctx, cancel := context.WithCancel(r.ctx)
	var running sync.WaitGroup
	running.Go(func() { service.Run(ctx) })
	n := notifier{r, httptest.NewServer(httpapi.New(httpapi.Config{Auth: r.auth, Push: service, Logger: silent})), func() { cancel(); running.Wait() }}
	r.t.Cleanup(n.routes.Close)
	r.t.Cleanup(n.stop)
	return n
}

func (n notifier) as(token string) *client.Client {
	return client.New(n.routes.URL, token, n.routes.Client().Transport)
}

func (n notifier) signIn(user store.User) *client.Client {
	_, fragment, _ := strings.Cut(must(n.auth.IssueLink(n.ctx, user, api.LinkToSignIn, n.routes.URL)).URL, "#")
	secret, _, _ := strings.Cut(fragment, ".")
	return n.as(must(n.as("").SignInByLink(n.ctx, api.LinkSignIn{LinkSecret: api.LinkSecret{Secret: secret}})).Tokens.Access)
}

func (n notifier) subscribe(user store.User) (*browser, *client.Client) {
	login := n.signIn(user)
	b := newBrowser(n.t, must(login.Push(n.ctx)).Key)
	must(login.SubscribePush(n.ctx, b.subscription()))
	return b, login
}

func (n notifier) awaitUnsubscribed(login *client.Client) {
	n.t.Helper()
	eventually(n.t, "the subscription is dropped", func() bool { return !must(login.Push(n.ctx)).Subscribed })
}

// complete runs a turn of the agent fixer.
func (m *machine) complete(answer string) {
	m.r.say("fixer", "go")
	m.report(m.take().Turn, started, reply(answer), ended(api.TurnCompleted))
}

func TestPushesReachThePersonConcerned(t *testing.T) {
	r := start(t)
	n, m := r.notify(loopback), r.laptop()
	fixer := m.agent("fixer")
	stranger, _ := r.person("stranger")
	mine, _ := n.subscribe(r.admin)
	theirs, _ := n.subscribe(stranger)
	want := func(title, body, path string) {
		t.Helper()
		if got := next(t, mine.got); got.Title != title || got.Body != body || got.Path != "/w/default/"+path || got.Tag == "" {
			t.Errorf("got %+v, want %q and %q", got, title, body)
		}
	}
	page := "c/" + fixer.Conversation

	r.say("fixer", "go")
	turn := m.take().Turn
	m.report(turn, started, asks(api.AgentRequest{ID: "1", Kind: api.RequestPermission, Command: "make test"}))
	want("fixer asks for permission", "make test", page)
	m.report(turn, command.Record{Ended: &command.Ended{Status: api.TurnFailed, Detail: "Log in."}})
	want("fixer could not finish", "Log in.", page)
	r.say("fixer", "never mind")
	m.report(m.take().Turn, started, ended(api.TurnInterrupted))
	m.complete("All\ngreen.")
	want("fixer has finished", "All green.", page)
	m.complete(strings.Repeat("<", 5000))
	want("fixer has finished", strings.Repeat("<", 300)+"…", page)
	check(r.store.Update(r.ctx, r.workspace, func(tx *store.Tx) error {
		return tx.SaveReviewRequest(api.ReviewRequest{
			ID: "rev_1", Agent: api.Ref{ID: fixer.ID, Name: "fixer"}, Conversation: api.Ref{ID: fixer.Conversation}, Reviewer: api.Ref{ID: r.admin.ID},
			Summary: "Look", Status: api.ReviewOpen,
		})
	}))
	want("fixer asks for a review", "Look", "inbox")
	if n.stop(); len(mine.got)+len(theirs.got) != 0 {
		t.Errorf("%d more pushes came, and %d for another member", len(mine.got), len(theirs.got))
	}
}

func TestSubscriptionsEndAndABadOneHoldsUpNothing(t *testing.T) {
	r := start(t)
	n, m := r.notify(loopback), r.laptop()
	m.agent("fixer")
	good, _ := n.subscribe(r.admin)
	mute, _ := n.subscribe(r.admin)
	moved, _ := n.subscribe(r.admin)
	gone, goneLogin := n.subscribe(r.admin)
	signedOut, signedOutLogin := n.subscribe(r.admin)
	quit, quitLogin := n.subscribe(r.admin)
	defer n.stop() // before the mute service is closed, which waits for its requests
	mute.status.Store(0)
	moved.status.Store(http.StatusTemporaryRedirect)
	gone.status.Store(http.StatusGone)
	check(signedOutLogin.SignOut(r.ctx))
	must(quitLogin.UnsubscribePush(r.ctx))
	for range 3 {
		m.complete("done")
		next(t, good.got)
		next(t, mute.got)
		next(t, moved.got)
		n.awaitUnsubscribed(goneLogin)
	}
	if n.stop(); len(gone.got) != 1 || len(moved.got)+len(signedOut.got)+len(quit.got) != 0 {
		t.Errorf("pushes: %d when gone, %d redirected, %d signed out, %d unsubscribed", len(gone.got), len(moved.got), len(signedOut.got), len(quit.got))
	}
}

func TestPushesGoToLoopbackOnlyIfTheOperatorAllowsIt(t *testing.T) {
	r := start(t)
	m := r.laptop()
	m.agent("fixer")
	allowing := r.notify(loopback)
	b, login := allowing.subscribe(r.admin)
	good := b.subscription()
	wantCode(t, api.CodeForbidden, errOf(allowing.as(r.token).SubscribePush(r.ctx, good)))
	wantCode(t, string(remote.CodeBadRequest),
		errOf(login.SubscribePush(r.ctx, api.PushSubscription{Endpoint: "no URL", Keys: good.Keys})),
		errOf(login.SubscribePush(r.ctx, api.PushSubscription{Endpoint: good.Endpoint, Keys: api.PushKeys{P256DH: good.Keys.Auth, Auth: good.Keys.Auth}})))

	n := r.notify()
	wantCode(t, api.CodeForbidden, errOf(n.signIn(r.admin).SubscribePush(r.ctx, good)))
	if before, after := must(login.Push(r.ctx)), must(n.as(r.token).Push(r.ctx)); !before.Subscribed || before.Key != after.Key {
		t.Errorf("a second start changed %+v to %+v", before, after)
	}
	// One that is stored already meets the guard when it is dialled, as a name does.
	m.complete("done")
	if n.awaitUnsubscribed(login); b.connections.Load() != 0 {
		t.Error("the server connected")
	}
}
