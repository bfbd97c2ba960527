package gateway

import (
	"context"
	"encoding/json"
	"errors"
	"log/slog"
	"net/http"
	"sync"
	"time"

	"github.com/agentteam/agentteam/api"
	"github.com/agentteam/agentteam/daemon/profile"
	"github.com/agentteam/agentteam/daemon/uisession"
	"github.com/agentteam/agentteam/daemon/userauth"
)

// Profile is a running daemon's, as [profile.Manager] keeps it.
type Profile interface {
	Current() *profile.Profile
	Subscribe(func(*profile.Profile))
	Quarantined(server string) error
	Ready() error
	Apply(profile.Change) (server string, err error)
}

// Links are the daemon's own connections to servers.
type Links interface {
	AwaitServer(ctx context.Context, name string) error
}

// Config is what a gateway is made of. Only Routes is optional.
type Config struct {
	Home     string
	Keys     userauth.KeyStore
	Sessions *uisession.Store
	Profile  Profile
	Links    Links
	Routes   []Routes
	Version  string
	Logger   *slog.Logger
}

// Gateway is a handler for the daemon's listener, which checks Host before it.
type Gateway struct {
	config  Config
	logins  *userauth.Store
	local   func() *http.ServeMux
	buffers copyBuffers

	life    context.Context
	end     context.CancelFunc
	working sync.WaitGroup

	// enrolling lets one request at a time decide whether this computer needs a machine.
	enrolling sync.Mutex

	mu      sync.Mutex
	targets []target
	places  map[string]api.Place // what servers have confirmed, by machine key
	windows map[string]*window   // by the UI session's ID
	changed chan struct{}        // closed and replaced when a selection may look different
}

// New returns a gateway that has read and sent nothing yet.
func New(config Config) *Gateway {
	g := &Gateway{
		config: config, places: map[string]api.Place{}, windows: map[string]*window{}, changed: make(chan struct{}),
	}
	g.life, g.end = context.WithCancel(context.Background())
	g.logins = userauth.NewStore(config.Home, config.Keys, g.reconcile)
	// Most daemons never see a window, and are spared the routes' schemas.
	g.local = sync.OnceValue(func() *http.ServeMux {
		mux := http.NewServeMux()
		g.localAPI(mux, config.Version, config.Routes)
		mux.HandleFunc("/", func(w http.ResponseWriter, _ *http.Request) { fail(w, errNoRoute) })
		return mux
	})
	config.Profile.Subscribe(func(*profile.Profile) { g.reconcile() })
	g.reconcile()
	return g
}

// Close ends all traffic and waits for it. Close the listener first.
func (g *Gateway) Close() {
	g.mu.Lock()
	g.end()
	for _, w := range g.windows {
		w.endTraffic() // The listener cannot close what has become a WebSocket.
	}
	g.mu.Unlock()
	g.working.Wait()
	g.logins.Close()
}

// visit is who makes a request.
type visit struct {
	window       *window // nil without a good bearer
	host, bearer string
	// expires is the bearer's end, and inURL says that it came in the query.
	expires time.Time
	inURL   bool
}

type visitKey struct{}

func visitOf(ctx context.Context) visit { return ctx.Value(visitKey{}).(visit) }

var (
	errNoRoute   = api.NewProblem(http.StatusNotFound, api.CodeNotFound, "The daemon has no such route. If the app is newer than the daemon, restart the daemon.")
	errNoSession = api.NewProblem(http.StatusUnauthorized, CodeUISessionInvalid, "The window's session is missing, has expired or was revoked. Have the desktop app reconcile it.")
	errStopping  = api.NewProblem(http.StatusServiceUnavailable, api.CodeShuttingDown, "The daemon is stopping.")
)

func (g *Gateway) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if !g.crossOrigin(w, r) {
		return
	}
	if !g.begin() {
		fail(w, errStopping)
		return
	}
	defer g.working.Done()
	ctx, cancel := context.WithCancel(r.Context())
	defer cancel()
	defer context.AfterFunc(g.life, cancel)()

	v := visit{host: r.Host}
	v.bearer, v.inURL = takeBearer(r)
	if session, expires, ok := g.config.Sessions.Lookup(v.bearer); ok {
		v.window, v.expires = g.windowOf(session), expires
	}
	r = r.WithContext(context.WithValue(ctx, visitKey{}, v))
	switch loose := loosely(r.URL.Path); {
	case r.URL.Path == streamPath && isWebSocket(r):
		g.streamSelection(w, r, v)
	case r.URL.Path == oidcOpenPath && r.Method == http.MethodGet:
		g.openProvider(w, r)
	case v.window == nil:
		fail(w, errNoSession)
	case !under(loose, Prefix):
		g.forward(w, r, v, loose)
	case !under(r.URL.Path, Prefix) || climbs(r.URL.Path):
		fail(w, errNoRoute)
	default:
		w.Header().Set("Cache-Control", "no-store")
		g.local().ServeHTTP(w, r.WithContext(WithSelection(r.Context(), func() (Target, error) {
			now, err := g.selected(ctx, v.window)
			return now.Target, err
		})))
	}
}

// begin counts work that [Gateway.Close] must wait for, unless it has been called.
func (g *Gateway) begin() bool {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.life.Err() != nil {
		return false
	}
	g.working.Add(1)
	return true
}

func fail(w http.ResponseWriter, err error) {
	problem := problemOf(err)
	w.Header().Set("Content-Type", api.ProblemType)
	w.Header().Set("Cache-Control", "no-store")
	w.WriteHeader(problem.Status)
	_ = json.NewEncoder(w).Encode(problem) // fails only if the renderer has gone
}

var errSignIn = api.NewProblem(http.StatusUnauthorized, CodeSignInRequired, "You are not signed in to this server, or your login has ended. Sign in again.")

// remoteProblem sorts the failure of a call to a server. The server's own refusal stays as it is.
func remoteProblem(err error) error {
	_, refused := errors.AsType[*api.Problem](err)
	_, local := errors.AsType[userauth.StorageError](err)
	switch {
	case err == nil || refused || local:
		return err
	case errors.Is(err, userauth.ErrRejected):
		return errSignIn
	}
	return api.NewProblem(http.StatusBadGateway, CodeRemoteUnreachable, "No answer from the server: "+err.Error()+".")
}
