package gateway

import (
	"context"
	"crypto/rand"
	"crypto/subtle"
	"errors"
	"net/http"

	"github.com/agentteam/agentteam/api"
	"github.com/agentteam/agentteam/api/client"
	"github.com/agentteam/agentteam/daemon/userauth"
	"github.com/agentteam/agentteam/quictransport"
)

// oidcFlow is a window's sign-in at a provider. The provider's page has the state and
// the nonce in its URL, so the renderer gets only a ticket that leads a browser there.
type oidcFlow struct {
	cancel context.CancelFunc
	// Under the gateway's mu. The ticket is empty once it is spent.
	ticket, page string

	done   chan struct{} // closed once the fields below are set
	result SignedIn
	err    error
}

var (
	errNoFlow    = api.NewProblem(http.StatusNotFound, api.CodeNotFound, "No sign-in is waiting for this. Begin again in the desktop app.")
	errCancelled = api.NewProblem(http.StatusConflict, api.CodeSignInFailed, "The sign-in was given up, or another was begun.")
)

func (g *Gateway) beginOIDC(ctx context.Context, in *withBody[OIDCSignIn]) (OIDCFlow, error) {
	intent := api.OIDCIntent{Name: in.Body.Name}
	server, err := userauth.ParseServer(in.Body.URL, in.Body.Pin)
	if in.Body.Link != "" {
		server, intent.Link, err = parseLink(in.Body.Link)
	}
	if err != nil {
		return OIDCFlow{}, badRequest(err)
	}
	v, ticket, ready := visitOf(ctx), rand.Text(), make(chan struct{})
	life, cancel := context.WithCancel(g.life)
	flow := &oidcFlow{cancel: cancel, done: make(chan struct{})}
	g.replaceFlow(v.window, flow)
	g.working.Go(func() {
		defer close(flow.done)
		defer cancel()
		defer context.AfterFunc(v.window.session.Context(), cancel)()
		flow.result, flow.err = g.signIn(life, server, func(c *client.Client) (api.SignedIn, error) {
			login, err := c.SignInByOIDC(life, intent, deviceName(), func(page string) error {
				defer close(ready)
				g.mu.Lock()
				defer g.mu.Unlock()
				flow.ticket, flow.page = ticket, page
				return nil
			})
			return login, flowProblem(err)
		})
		if flow.err != nil && life.Err() != nil {
			flow.err = errCancelled
		}
		g.mu.Lock()
		defer g.mu.Unlock()
		flow.ticket = ""
	})
	ctx, stop := context.WithTimeout(ctx, callLimit)
	defer stop()
	select {
	case <-ready:
		return OIDCFlow{OpenURL: "http://" + v.host + oidcOpenPath + "?ticket=" + ticket}, nil
	case <-flow.done:
		return OIDCFlow{}, flow.err
	case <-ctx.Done():
		cancel()
		return OIDCFlow{}, remoteProblem(ctx.Err())
	}
}

// flowProblem keeps a failure of the flow itself, such as a browser that never came
// back, from passing for a server that is down.
func flowProblem(err error) error {
	_, refused := errors.AsType[*api.Problem](err)
	_, unreachable := errors.AsType[*quictransport.DialError](err)
	if err == nil || refused || unreachable {
		return err
	}
	return api.NewProblem(http.StatusConflict, api.CodeSignInFailed, "The sign-in failed: "+err.Error()+".")
}

// replaceFlow waits for the old one, whose port the next may need.
func (g *Gateway) replaceFlow(w *window, next *oidcFlow) {
	g.mu.Lock()
	old := w.flow
	w.flow = next
	g.mu.Unlock()
	if old != nil {
		old.cancel()
		<-old.done
	}
}

// openProvider is for the system's browser, which has no UI session.
func (g *Gateway) openProvider(w http.ResponseWriter, r *http.Request) {
	ticket, page := r.URL.Query().Get("ticket"), ""
	g.mu.Lock()
	for _, window := range g.windows {
		if flow := window.flow; flow != nil && ticket != "" && r.Header.Get("Origin") == "" && subtle.ConstantTimeCompare([]byte(flow.ticket), []byte(ticket)) == 1 {
			page, flow.ticket = flow.page, ""
		}
	}
	g.mu.Unlock()
	if page == "" {
		http.Error(w, errNoFlow.Detail, errNoFlow.Status)
		return
	}
	w.Header().Set("Cache-Control", "no-store")
	w.Header().Set("Location", page)
	w.WriteHeader(http.StatusSeeOther)
}

func (g *Gateway) awaitOIDC(ctx context.Context, _ *struct{}) (SignedIn, error) {
	g.mu.Lock()
	flow := visitOf(ctx).window.flow
	g.mu.Unlock()
	if flow == nil {
		return SignedIn{}, errNoFlow
	}
	select {
	case <-flow.done:
		return flow.result, flow.err
	case <-ctx.Done():
		return SignedIn{}, ctx.Err()
	}
}

func (g *Gateway) cancelOIDC(ctx context.Context, _ *struct{}) (struct{}, error) {
	g.replaceFlow(visitOf(ctx).window, nil)
	return struct{}{}, nil
}
