package control

import (
	"crypto/subtle"
	"encoding/json"
	"errors"
	"io"
	"net/http"

	"github.com/agentteam/agentteam/api"
	"github.com/agentteam/agentteam/daemon/profile"
	"github.com/agentteam/agentteam/daemon/uisession"
)

// The control surface proper is about the process. What commands ask about its
// work has a prefix of its own, and the same capability.
const (
	controlPrefix = "/api/internal/control/v2"
	identityRoute = controlPrefix + "/identity"
	sessionsRoute = controlPrefix + "/ui-sessions"
	adoptRoute    = controlPrefix + "/adopt"
	shutdownRoute = controlPrefix + "/shutdown"

	statusRoute  = "/api/internal/daemon/v1/status"
	readyRoute   = "/api/internal/daemon/v1/ready"
	changesRoute = "/api/internal/daemon/v1/changes"
	repairRoute  = "/api/internal/daemon/v1/repair"

	capabilityHeader = "AgentTeam-Control"
	instanceHeader   = "AgentTeam-Instance"
	maxRequest       = 1 << 20
)

const (
	codeForeignHost    = "FOREIGN_HOST"
	codeWrongInstance  = "WRONG_INSTANCE"
	codeOwnerChanged   = "OWNER_CHANGED"
	codeNotOwner       = "NOT_OWNER"
	codeNotOrphaned    = "NOT_ORPHANED"
	codeSessionUnknown = "UI_SESSION_UNKNOWN"
	codeTooMany        = "TOO_MANY"
	codeBadRequest     = "BAD_REQUEST"
	codeRefused        = "REFUSED"
)

// request is the body of every operation that changes something. It says which daemon
// and which owner the caller believes in, so that a stale belief changes nothing.
type request struct {
	Process Process `json:"process"`
	Owner   Owner   `json:"owner"`
	Caller  Caller  `json:"caller"`

	Session string         `json:"session,omitempty"`
	Server  string         `json:"server,omitempty"`
	Change  profile.Change `json:"change,omitzero"`
}

type operation func(request) (any, error)

func (l *Listener) operations(config Config) http.Handler {
	mux := http.NewServeMux()
	// An exclusive operation ends before the owner can change. The others may be slow.
	handle := func(pattern string, exclusive bool, run operation) {
		mux.HandleFunc(pattern, func(w http.ResponseWriter, r *http.Request) {
			if result, err := l.perform(r, exclusive, run); err != nil {
				refuse(w, err)
			} else {
				answer(w, http.StatusOK, "application/json", result)
			}
		})
	}
	sessions := config.Sessions
	handle("GET "+identityRoute, true, func(request) (any, error) { return l.receipt.Identity, nil })
	handle("POST "+sessionsRoute, true, func(request) (any, error) { return sessions.Create() })
	handle("POST "+sessionsRoute+"/reconcile", true, func(r request) (any, error) { return sessions.Reconcile(r.Session) })
	handle("POST "+sessionsRoute+"/renew", true, func(r request) (any, error) { return sessions.Renew(r.Session) })
	handle("POST "+sessionsRoute+"/revoke", true, func(r request) (any, error) {
		sessions.Revoke(r.Session)
		return struct{}{}, nil
	})
	handle("POST "+adoptRoute, true, func(r request) (any, error) { return l.adopt(r.Caller, sessions) })
	handle("POST "+shutdownRoute, true, func(r request) (any, error) { return struct{}{}, l.shutDown(r.Caller) })

	handle("GET "+statusRoute, false, func(request) (any, error) { return l.status(config), nil })
	handle("GET "+readyRoute, false, func(request) (any, error) { return struct{}{}, config.Profile.Ready() })
	handle("POST "+changesRoute, false, func(r request) (any, error) { return config.Profile.Apply(r.Change) })
	handle("POST "+repairRoute, false, func(r request) (any, error) { return config.Profile.Repair(r.Server) })
	handle("/", false, func(request) (any, error) {
		return nil, problem(http.StatusNotFound, api.CodeNotFound, "the running daemon has no such operation: restart it, so that it is the same version as its caller")
	})
	return mux
}

func (l *Listener) perform(r *http.Request, exclusive bool, run operation) (any, error) {
	// The body is read first, or a caller who stalls would hold the lock.
	var in request
	decoder := json.NewDecoder(io.LimitReader(r.Body, maxRequest))
	decoder.DisallowUnknownFields()
	malformed := decoder.Decode(&in) != nil
	l.mu.Lock()
	err := l.admit(r, in, malformed)
	if exclusive {
		defer l.mu.Unlock()
	} else {
		l.mu.Unlock()
	}
	if err != nil {
		return nil, err
	}
	return run(in)
}

// admit needs mu. It keeps out other users of the machine, who lack the capability.
func (l *Listener) admit(r *http.Request, in request, malformed bool) error {
	switch {
	case subtle.ConstantTimeCompare([]byte(r.Header.Get(capabilityHeader)), []byte(l.receipt.Capability)) != 1:
		return problem(http.StatusUnauthorized, api.CodeUnauthenticated, "the control capability is missing or wrong")
	case r.Header.Get(instanceHeader) != l.receipt.Instance:
		return problem(http.StatusConflict, codeWrongInstance, "the request is meant for another daemon")
	case r.Method != http.MethodPost:
		return nil
	case malformed:
		return problem(http.StatusBadRequest, codeBadRequest, "the running daemon does not understand this request: restart it, so that it is the same version as its caller")
	case in.Process != l.receipt.Process:
		return problem(http.StatusConflict, codeWrongInstance, "the request is meant for another process")
	case in.Owner != l.receipt.Owner:
		return problem(http.StatusConflict, codeOwnerChanged, "the daemon has another owner by now: read its receipt again")
	case l.closed:
		return errStopping
	}
	return nil
}

var errStopping = problem(http.StatusServiceUnavailable, api.CodeShuttingDown, "the daemon is stopping")

func problem(status int, code, detail string) *api.Problem {
	return &api.Problem{Title: http.StatusText(status), Status: status, Code: code, Detail: detail}
}

func refuse(w http.ResponseWriter, err error) {
	p := problem(http.StatusUnprocessableEntity, codeRefused, err.Error())
	switch {
	case errors.Is(err, uisession.ErrUnknown):
		p = problem(http.StatusNotFound, codeSessionUnknown, err.Error())
	case errors.Is(err, uisession.ErrTooMany):
		p = problem(http.StatusTooManyRequests, codeTooMany, err.Error())
	default:
		errors.As(err, &p)
	}
	answer(w, p.Status, api.ProblemType, p)
}

func answer(w http.ResponseWriter, status int, mediaType string, value any) {
	w.Header().Set("Content-Type", mediaType)
	w.Header().Set("Cache-Control", "no-store")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(value) // A caller who has gone needs no answer.
}
