package httpapi

import (
	"net/http"
	"strings"

	"github.com/agentteam/agentteam/api"
	"github.com/agentteam/agentteam/server/auth"
	"github.com/agentteam/agentteam/session/remote"
)

var (
	originHeader = http.CanonicalHeaderKey(api.OriginHeader)

	errNoToken = remote.Errorf(api.CodeUnauthenticated,
		`Send an API token as "Authorization: Bearer TOKEN". Make one on the server with "agentteam server token".`)
)

// identify fills in who calls, and whether they wait for the answer.
func (s *service) identify(e *exchange) (err error) {
	scheme, token, _ := strings.Cut(e.request.Header.Get("Authorization"), " ")
	if token = strings.TrimSpace(token); token == "" || !strings.EqualFold(scheme, "Bearer") {
		return errNoToken
	}
	if e.caller, err = s.Auth.Authenticate(e, token); err != nil {
		return err
	}
	e.origin, err = originOf(e.caller, e.request.Header.Get(originHeader))
	return err
}

// originOf decides by who holds the token, never by the route: a backup reads the
// same files as a person. The header can only lower the origin, so no program can
// keep links open on a desktop by claiming to be a person, or to be the server.
func originOf(caller auth.Caller, claimed string) (remote.Origin, error) {
	switch origin := remote.Origin(strings.ToLower(claimed)); {
	case origin != "" && origin != remote.OriginUserInteractive && origin != remote.OriginBackground:
		return "", remote.Errorf(remote.CodeBadRequest, "%s must be %s or %s.", api.OriginHeader, remote.OriginUserInteractive, remote.OriginBackground)
	case caller.Service || origin == remote.OriginBackground:
		return remote.OriginBackground, nil
	}
	return remote.OriginUserInteractive, nil
}
