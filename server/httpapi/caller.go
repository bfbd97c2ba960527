package httpapi

import (
	"context"
	"net/http"
	"net/netip"
	"strings"
	"time"

	"github.com/agentteam/agentteam/api"
	"github.com/agentteam/agentteam/server/auth"
	"github.com/agentteam/agentteam/session/remote"
)

var (
	originHeader = http.CanonicalHeaderKey(api.OriginHeader)

	errNoToken = remote.Errorf(api.CodeUnauthenticated,
		`Sign in, or send an API token as "Authorization: Bearer TOKEN". Make one with "agentteam api-token create", or on the server with "agentteam server token".`)
)

// identify fills in who calls, and whether they wait for the answer.
func (s *service) identify(e *exchange) (err error) {
	scheme, token, _ := strings.Cut(e.request.Header.Get("Authorization"), " ")
	if token = strings.TrimSpace(token); token != "" && strings.EqualFold(scheme, "Bearer") {
		e.caller, err = s.Auth.Authenticate(e, token)
	} else {
		e.caller, err = s.browserOf(e)
	}
	if err != nil {
		return err
	}
	e.origin, err = originOf(e.caller, e.request.Header.Get(originHeader))
	return err
}

// originOf decides by who holds the token, never by the route: a backup reads the
// same files as a person. The header can only lower a token's origin, so no program can
// keep links open on a desktop by claiming to be a person, or to be the server. A page
// fetches much by itself, so it has to say which requests are a person's.
func originOf(caller auth.Caller, claimed string) (remote.Origin, error) {
	switch origin := remote.Origin(strings.ToLower(claimed)); {
	case origin != "" && origin != remote.OriginUserInteractive && origin != remote.OriginBackground:
		return "", remote.Errorf(remote.CodeBadRequest, "%s must be %s or %s.", api.OriginHeader, remote.OriginUserInteractive, remote.OriginBackground)
	case caller.Service || origin == remote.OriginBackground || caller.Browser && origin == "":
		return remote.OriginBackground, nil
	}
	return remote.OriginUserInteractive, nil
}

// splitWorkspace returns the workspace that a path names, if any, and the route below that.
func splitWorkspace(path string) (workspace, rest string) {
	if rest, ok := strings.CutPrefix(path, api.Prefix+"/workspaces/"); ok {
		workspace, rest, _ = strings.Cut(rest, "/")
		return workspace, rest
	}
	return "", strings.TrimPrefix(path, api.Prefix+"/")
}

// serveCaller runs a route for as long as its caller has the right. Then its context
// ends, and so does any read or write that waits for the client. A route that rests on
// more than a credential and a membership adds that with e.watch.Require.
func (s *service) serveCaller(e *exchange, cancel context.CancelCauseFunc) {
	workspace, _ := splitWorkspace(e.request.URL.Path)
	if workspace != "" {
		if err := e.caller.Reaches(workspace); err != nil {
			s.fail(e.answer, err)
			return
		}
	}
	e.watch = s.Auth.Watch(e.caller, workspace, func(cause error) {
		connection, past := http.NewResponseController(e.answer), time.Unix(1, 0)
		_, _ = connection.SetWriteDeadline(past), connection.SetReadDeadline(past)
		cancel(cause)
	})
	defer e.watch.Stop()
	s.mux.ServeHTTP(e.answer, e.request)
}

// addressOf believes a reverse proxy on this host about the peer that it saw, which it
// puts last. What comes before that is the client's own claim.
func addressOf(r *http.Request) netip.Addr {
	peer, _ := netip.ParseAddrPort(r.RemoteAddr)
	if forwarded := strings.Join(r.Header["X-Forwarded-For"], ","); peer.Addr().IsLoopback() {
		if client, err := netip.ParseAddr(strings.TrimSpace(forwarded[strings.LastIndex(forwarded, ",")+1:])); err == nil {
			return client.Unmap().WithZone("")
		}
	}
	return peer.Addr().Unmap()
}
