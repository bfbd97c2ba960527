package gateway

import (
	"context"
	"errors"
	"net/http"
	"sync"
	"sync/atomic"

	"github.com/agentteam/agentteam/api"
	"github.com/agentteam/agentteam/daemon/uisession"
)

// window is the state of a logical UI session, whichever bearer it comes with.
type window struct {
	session *uisession.Session

	// choosing is held for the whole of a choice, which may wait for a server.
	choosing sync.Mutex
	// begun is set once the window has chosen, or has had its chance of the last target.
	begun atomic.Bool

	// Under the gateway's mu.
	targetID   string
	generation int64
	traffic    context.Context // ends with the generation
	endTraffic context.CancelFunc
	setupError string
	flow       *oidcFlow
}

func (g *Gateway) windowOf(session *uisession.Session) *window {
	g.mu.Lock()
	defer g.mu.Unlock()
	w := g.windows[session.ID]
	if w == nil {
		w = &window{session: session}
		w.traffic, w.endTraffic = context.WithCancel(session.Context())
		g.windows[session.ID] = w
		context.AfterFunc(session.Context(), func() {
			g.mu.Lock()
			defer g.mu.Unlock()
			delete(g.windows, session.ID)
		})
	}
	return w
}

// switchTo needs the gateway's mu.
func (w *window) switchTo(id string) {
	if id != w.targetID {
		w.endTraffic()
		w.traffic, w.endTraffic = context.WithCancel(w.session.Context())
		w.targetID, w.generation, w.setupError = id, w.generation+1, ""
	}
}

// announce needs mu.
func (g *Gateway) announce() {
	close(g.changed)
	g.changed = make(chan struct{})
}

// snapshot is a selection as one request keeps it.
type snapshot struct {
	target
	traffic context.Context
}

func (g *Gateway) selected(ctx context.Context, w *window) (snapshot, error) {
	if err := g.restore(ctx, w); err != nil {
		return snapshot{}, err
	}
	g.mu.Lock()
	defer g.mu.Unlock()
	t, ok := g.find(w.targetID)
	if !ok {
		return snapshot{}, errNoSelection
	}
	return snapshot{t, w.traffic}, nil
}

// active also returns what is closed when the answer may have changed.
func (g *Gateway) active(w *window) (ActiveServer, <-chan struct{}) {
	g.mu.Lock()
	defer g.mu.Unlock()
	active := ActiveServer{Generation: w.generation}
	if t, ok := g.find(w.targetID); ok {
		active.Target = &t.Target
		if t.Computer != computerBound {
			active.SetupError = w.setupError
		}
	}
	return active, g.changed
}

// A machine that is made without anyone's asking runs no agents until its owner says so.
var unasked = ComputerRequest{NoAgents: true}

// restore gives a new window the last target. A server that is down or has rejected the
// login does not prevent that: the target's state tells the renderer which it is.
func (g *Gateway) restore(ctx context.Context, w *window) error {
	if w.begun.Load() {
		return nil
	}
	w.choosing.Lock()
	defer w.choosing.Unlock()
	if w.begun.Load() {
		return nil
	}
	if err := g.logins.Load(); err != nil {
		return err
	}
	if last := g.logins.Last(); last != "" {
		if err := g.choose(ctx, w, last, unasked); errors.Is(err, errNoTarget) {
			g.remember("")
		} else if ctx.Err() != nil {
			return ctx.Err()
		}
	}
	w.begun.Store(true)
	return nil
}

var errNoTarget = api.NewProblem(http.StatusNotFound, api.CodeNotFound, "That workspace is no longer available here. List the workspaces again.")

// choose needs choosing. The switch comes last, so its first request finds the machine online.
func (g *Gateway) choose(ctx context.Context, w *window, id string, first ComputerRequest) error {
	t, ok := g.lookUp(id)
	var setupErr error
	if ok && t.quarantine == nil {
		setupErr = g.prepare(ctx, t, first)
	}
	g.mu.Lock()
	defer g.mu.Unlock()
	switch t, ok = g.find(id); {
	case !ok:
		return errNoTarget
	case t.quarantine != nil:
		return t.quarantine
	case ctx.Err() != nil:
		return ctx.Err()
	}
	w.switchTo(id)
	if w.setupError = ""; setupErr != nil {
		w.setupError = setupErr.Error()
	}
	w.begun.Store(true)
	g.announce()
	return nil
}

// remember fails softly: all that is lost is where the next window starts.
func (g *Gateway) remember(id string) {
	if err := g.logins.SetLast(id); err != nil {
		g.config.Logger.Warn("the selected workspace will not be restored", "error", err)
	}
}

func (g *Gateway) getActive(ctx context.Context, _ *struct{}) (ActiveServer, error) {
	w := visitOf(ctx).window
	err := g.restore(ctx, w)
	active, _ := g.active(w)
	return active, err
}

func (g *Gateway) setActive(ctx context.Context, in *withBody[Choice]) (ActiveServer, error) {
	return g.activate(ctx, &withBody[Activation]{Activation{in.Body, unasked}})
}

func (g *Gateway) activate(ctx context.Context, in *withBody[Activation]) (ActiveServer, error) {
	w := visitOf(ctx).window
	w.choosing.Lock()
	defer w.choosing.Unlock()
	_ = g.logins.Load() // a machine can be selected without the logins
	if err := g.choose(ctx, w, in.Body.ID, in.Body.ComputerRequest); err != nil {
		return ActiveServer{}, err
	}
	active, _ := g.active(w)
	if active.Target != nil && active.Target.Kind == kindUser {
		g.remember(active.Target.ID)
	}
	return active, nil
}

func (g *Gateway) clearActive(ctx context.Context, _ *struct{}) (ActiveServer, error) {
	w := visitOf(ctx).window
	w.choosing.Lock()
	defer w.choosing.Unlock()
	w.begun.Store(true)
	g.mu.Lock()
	defer g.mu.Unlock()
	w.switchTo("")
	g.announce()
	return ActiveServer{Generation: w.generation}, nil
}
