// Package httpapi serves the HTTP API.
//
// Every route needs a token unless it is listed as public, and every error is an
// RFC 9457 problem. A route that asks something of a machine does so through
// call, which checks access, marks the origin and reports the link.
package httpapi

import (
	"context"
	"log/slog"
	"net/http"
	"strings"
	"time"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/adapters/humago"
	"go.opentelemetry.io/otel/trace"

	"github.com/agentteam/agentteam/api"
	"github.com/agentteam/agentteam/api/openapi"
	"github.com/agentteam/agentteam/quictransport/lobby"
	"github.com/agentteam/agentteam/server/auth"
	"github.com/agentteam/agentteam/server/chat"
	"github.com/agentteam/agentteam/server/hub"
	"github.com/agentteam/agentteam/server/memory"
	"github.com/agentteam/agentteam/server/push"
	"github.com/agentteam/agentteam/server/skills"
	"github.com/agentteam/agentteam/server/work"
	"github.com/agentteam/agentteam/session/remote"
	"github.com/agentteam/agentteam/web"
)

const (
	healthPath   = "/healthz"
	openAPIPath  = api.Prefix + "/openapi"
	enrolPath    = api.Prefix + "/enrolments"
	machinesPath = workspacePath + "/machines"
	foldersPath  = machinesPath + "/{machine}/folders"
	folderPath   = foldersPath + "/{folder}"
)

// Config is what the API serves. Metrics and Tracer may be nil.
type Config struct {
	Auth    *auth.Authority
	Hub     *hub.Hub
	Chat    *chat.Service
	Memory  *memory.Service
	Skills  *skills.Service
	Work    *work.Service
	Push    *push.Service
	Version string
	// Metrics is shown at /metrics, to administrators.
	Metrics http.Handler
	Tracer  trace.TracerProvider
	Logger  *slog.Logger
}

type service struct {
	Config
	mux  *router
	huma huma.API
	app  web.App
}

// API is a handler that knows its routes.
type API struct {
	http.Handler
	// Routes are the patterns of its [http.ServeMux], whether or not OpenAPI describes them.
	Routes []string
}

// New returns the handler of every route but the links'.
func New(config Config) *API {
	s := &service{Config: config, app: web.Embedded(), mux: &router{ServeMux: http.NewServeMux()}}
	s.huma = humago.New(s.mux, openAPIConfig(config.Version))
	s.addOperations()
	s.addEnrolment()
	s.addPlace()
	s.addSignIn()
	s.addAccount()
	s.addPeople()
	s.addAudit()
	s.addMachines()
	s.addOwnMachines()
	s.addTree()
	s.addFiles()
	s.addTransfers()
	s.addTrash()
	s.addSearch()
	s.addAgents()
	s.addTurns()
	s.addRuntimes()
	s.addSkills()
	s.addMemory()
	s.addConversations()
	s.addMessages()
	s.addAttachments()
	s.addEvents()
	s.addTasks()
	s.addReviewRequests()
	s.addSchedules()
	s.addInbox()
	s.addPush()
	s.addActivity()
	s.addReview()
	s.addPoints()
	s.addSharing()
	s.mux.HandleFunc(unknownPattern, s.unknownRoute)
	return &API{compressed(traced(config.Tracer, s.mux.ServeMux, withGitLogin(s))), s.mux.patterns}
}

func openAPIConfig(version string) huma.Config {
	config := openapi.Config("AgentTeam", version)
	config.OpenAPIPath = openAPIPath
	return config
}

// anyone is the OpenAPI security of a public route.
var anyone = []map[string][]string{{}}

func isPublic(path string) bool {
	switch path {
	case healthPath, enrolPath, placePath, openAPIPath + ".json", openAPIPath + ".yaml":
		return true
	}
	return path == authPath || strings.HasPrefix(path, authPath+"/") && path != signOutPath
}

// router remembers its patterns. It lets {path} hold slashes, for which OpenAPI has no notation.
type router struct {
	*http.ServeMux
	patterns []string
}

func (r *router) Handle(pattern string, handler http.Handler) {
	pattern = strings.Replace(pattern, "{path}", "{path...}", 1)
	r.patterns = append(r.patterns, pattern)
	r.ServeMux.Handle(pattern, handler)
}

func (r *router) HandleFunc(pattern string, handler func(http.ResponseWriter, *http.Request)) {
	r.Handle(pattern, http.HandlerFunc(handler))
}

// exchange is one request as a context, for handlers that huma gives nothing else.
type exchange struct {
	context.Context
	arrived time.Time
	caller  auth.Caller
	origin  remote.Origin
	request *http.Request
	answer  http.ResponseWriter
	// watch is nil on a public route, and record on one that is not audited.
	watch  *auth.Watch
	record *auth.Record
}

type exchangeKey struct{}

func (e *exchange) Value(key any) any {
	switch key.(type) {
	case exchangeKey:
		return e
	case auth.RecordKey:
		return e.record
	}
	return e.Context.Value(key)
}

func exchangeOf(ctx context.Context) *exchange { return ctx.Value(exchangeKey{}).(*exchange) }

// Header values that never change are shared, and their keys are canonical.
var (
	noSniff = []string{"nosniff"}
	// A cache must ask again each time, and so show its token again.
	revalidate = []string{"private, no-cache"}
)

func (s *service) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	ctx, cancel := context.WithCancelCause(r.Context())
	defer cancel(nil)
	e := &exchange{Context: ctx, arrived: time.Now(), answer: w}
	e.request = r.WithContext(e)
	header := w.Header()
	header["X-Content-Type-Options"], header["Cache-Control"] = noSniff, revalidate
	if r.ContentLength != 0 {
		// Even a refused request's body is read, so one that never comes must not hold the connection.
		_ = http.NewResponseController(w).SetReadDeadline(e.arrived.Add(stallLimit))
	}
	if s.app.Owns(r) {
		s.app.ServeHTTP(w, e.request)
		return
	}
	err := checkPath(r.URL.EscapedPath())
	open := isPublic(r.URL.Path)
	if err == nil && !open {
		err = s.identify(e)
	}
	if err != nil {
		s.fail(w, err)
		return
	}
	if audited(r) {
		defer s.beginAudit(e)()
	}
	if open {
		s.mux.ServeHTTP(e.answer, e.request)
	} else {
		lobby.Admit(ctx)
		s.serveCaller(e, cancel)
	}
}
