package server_test

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/agentteam/agentteam/api"
	"github.com/agentteam/agentteam/api/client"
	"github.com/agentteam/agentteam/server"
)

// session calls over TLS with a login that has no access token yet, and counts what is saved.
func (r *rig) session(in api.SignedIn) (c *client.Client, saves *int) {
	transport := r.dialer().HTTPTransport()
	r.t.Cleanup(transport.CloseIdleConnections)
	kept, saves := client.Credentials{Refresh: in.Tokens.Refresh, Access: "ats_stale", Expires: time.Now().Add(time.Hour)}, new(int)
	serverURL := "https://" + r.Addr().String()
	return client.New(serverURL, "", client.NewSession(serverURL, transport, kept, func(_ context.Context, renew func(client.Credentials) (client.Credentials, error)) error {
		renewed, err := renew(kept)
		if err == nil {
			kept = renewed
			*saves++
		}
		return err
	})), saves
}

func (r *rig) signIn(secret, name string) api.SignedIn {
	return must(r.client().SignInByLink(r.t.Context(), api.LinkSignIn{LinkSecret: api.LinkSecret{Secret: secret}, Name: name, Password: password}))
}

func (r *rig) ownLogin() api.SignedIn {
	return r.signIn(must(r.client().CreateLink(r.t.Context(), api.LinkToSignIn)).Secret, "")
}

func TestSessionRenewsOnceForManyRefusedRequests(t *testing.T) {
	r, ctx := start(t, server.Config{}), t.Context()
	c, saves := r.session(r.ownLogin())
	var requests sync.WaitGroup
	for i := range 10 {
		requests.Go(func() {
			if _, err := c.CreateChannel(ctx, api.NewChannel{Name: fmt.Sprint("c", i)}); err != nil {
				t.Error(err)
			}
		})
	}
	requests.Wait()
	if *saves != 1 {
		t.Errorf("it renewed %d times", *saves)
	}
	must(0, c.SignOut(ctx))
	wantCode(t, errOf(c.Me(ctx)), api.CodeUnauthenticated)
}

func TestRevocationEndsStreamsAndDownloads(t *testing.T) {
	r, ctx := start(t, server.Config{}), t.Context()
	l, admin := r.connectLaptop(), r.client()
	l.files.Store("big", file{content: noise(4 << 20), at: func(position int64) error {
		if position > 2<<20 {
			<-ctx.Done()
		}
		return nil
	}})
	download := func(c *client.Client) (ended func()) {
		body := must(c.Open(ctx, client.Location{Machine: "laptop", Folder: "app", Path: "big"}, false))
		return func() {
			defer body.Close()
			late := time.AfterFunc(20*time.Second, func() { t.Error("the download is still running") })
			defer late.Stop()
			if _, err := io.Copy(io.Discard, body); err == nil {
				t.Error("the download ended as if it were whole")
			}
		}
	}
	follow := func(c *client.Client, revoke func()) {
		var last error
		for event, err := range c.Events(ctx, "", client.FromNow) {
			if last = err; event.Type == api.EventReady {
				revoke()
			}
		}
		wantCode(t, last, api.CodeUnauthenticated)
	}

	login := r.ownLogin()
	c, _ := r.session(login)
	ended := download(c)
	follow(c, func() { must(0, admin.RevokeLogin(ctx, login.Login)) })
	ended()

	c = client.New(r.LocalURL(), must(admin.CreateToken(ctx, api.NewToken{Name: "ci", Workspace: "default"})).Secret, r.plain.Transport)
	ended = download(c)
	follow(c, func() { must(0, admin.RevokeToken(ctx, "ci")) })
	ended()

	c, _ = r.session(r.signIn(r.invitation(), "ann"))
	follow(c, func() { must(0, admin.RemovePerson(ctx, "ann")) })

	must(0, admin.RevokeMachine(ctx, "laptop"))
	eventually(t, "the laptop is offline", func() bool { return !r.machine().Online })
	if !r.machine().Revoked {
		t.Error("the list does not say that the laptop was revoked")
	}
}

func TestTrailHasEveryChangeAndNoBody(t *testing.T) {
	r, ctx := start(t, server.Config{}), t.Context()
	c := r.client()
	must(c.CreateChannel(ctx, api.NewChannel{Name: "team"}))
	must(c.Send(ctx, "team", api.NewMessage{Text: "private words"}, ""))
	must(c.Conversations(ctx))
	wantCode(t, c.RevokeMachine(ctx, "none"), api.CodeNotFound)
	r.page("", http.MethodPost, "/api/v1/auth/password", `{"name":"private-words","password":"private words"}`, "X-Forwarded-For", "198.51.100.1, 203.0.113.7")
	r.stop()
	r.serve()
	var got []string
	for _, e := range must(r.client().Audit(ctx, "", 0)).Entries {
		got = append(got, strings.Join(strings.Fields(fmt.Sprintln(e.Address, e.Operation, e.Target, e.Outcome, e.Detail)), " "))
	}
	want := `203.0.113.7 sign-in-by-password refused
127.0.0.1 revoke-machine machines/none/key refused
127.0.0.1 send-message conversations/team/messages ok
127.0.0.1 create-channel conversations ok
create-token ok personal for admin`
	if strings.Join(got, "\n") != want {
		t.Errorf("the trail is\n%s", strings.Join(got, "\n"))
	}
}
