package client

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"sync"
	"time"

	"golang.org/x/oauth2"

	"github.com/agentteam/agentteam/api"
)

// oidcPatience is how long a person may take at the provider.
const oidcPatience = 10 * time.Minute

// SignInByOIDC signs in at the server's provider. It gives open the page that a browser
// on this computer must show, and waits on loopback for that browser's one return. The
// server exchanges the code, so no token of the provider's comes here.
func (c *Client) SignInByOIDC(ctx context.Context, intent api.OIDCIntent, device string, open func(page string) error) (api.SignedIn, error) {
	options, err := c.SignInOptions(ctx)
	if err != nil {
		return api.SignedIn{}, err
	}
	if options.OIDC == nil {
		return api.SignedIn{}, errors.New("this server has no OIDC provider: sign in with a password")
	}
	listener, err := net.Listen("tcp", "127.0.0.1:"+strconv.Itoa(options.OIDC.LoopbackPort))
	if err != nil {
		return api.SignedIn{}, fmt.Errorf("cannot wait for the browser; end any other sign-in on this computer: %w", err)
	}
	defer listener.Close()
	end := api.OIDCSignIn{
		OIDCIntent: intent, Device: device,
		RedirectURI: "http://" + listener.Addr().String() + "/callback", Nonce: rand.Text(), Verifier: oauth2.GenerateVerifier(),
	}
	begin := api.OIDCAuthorize{RedirectURI: end.RedirectURI, State: rand.Text(), Nonce: end.Nonce, Challenge: oauth2.S256ChallengeFromVerifier(end.Verifier)}
	page, err := post[api.OIDCRedirect](ctx, c, "/auth/oidc/authorize", begin)
	if err != nil {
		return api.SignedIn{}, err
	}
	// The system opens any kind of URL, and some kinds run programs.
	if !strings.HasPrefix(page.URL, "https://") && !strings.HasPrefix(page.URL, "http://") {
		return api.SignedIn{}, errors.New("the server named a sign-in page that is not a web page")
	}
	query, err := awaitReturn(ctx, listener, begin.State, func() error { return open(page.URL) })
	if err != nil {
		return api.SignedIn{}, err
	}
	if end.Code = query.Get("code"); end.Code == "" {
		return api.SignedIn{}, &api.Problem{Status: http.StatusForbidden, Code: api.CodeSignInFailed,
			Detail: fmt.Sprintf("%s did not sign you in (%.80q). Try again.", options.OIDC.Name, query.Get("error"))}
	}
	return post[api.SignedIn](ctx, c, "/auth/oidc/sign-in", end)
}

// awaitReturn ignores requests without the state, so no other page or program can end the wait.
func awaitReturn(ctx context.Context, listener net.Listener, state string, begin func() error) (url.Values, error) {
	returned := make(chan url.Values, 1)
	var once sync.Once
	server := &http.Server{ReadHeaderTimeout: 10 * time.Second, Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		query := r.URL.Query()
		if r.URL.Path != "/callback" || query.Get("state") != state {
			http.Error(w, "This is not the sign-in that AgentTeam is waiting for.", http.StatusBadRequest)
			return
		}
		const text = "You can close this tab and go back to AgentTeam.\n"
		w.Header().Set("Content-Length", strconv.Itoa(len(text)))
		_, _ = io.WriteString(w, text)
		_ = http.NewResponseController(w).Flush()
		once.Do(func() { returned <- query })
	})}
	var serving sync.WaitGroup
	serving.Go(func() { _ = server.Serve(listener) })
	defer serving.Wait()
	defer server.Close()
	if err := begin(); err != nil {
		return nil, err
	}
	select {
	case query := <-returned:
		return query, nil
	case <-time.After(oidcPatience):
		return nil, errors.New("the browser did not come back from the sign-in page in time: try again")
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}
