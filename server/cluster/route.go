package cluster

import (
	"cmp"
	"context"
	"net/http"
	"strings"
	"time"

	"github.com/agentteam/agentteam/api"
	"github.com/agentteam/agentteam/quictransport/lobby"
	"github.com/agentteam/agentteam/session"
	"github.com/agentteam/agentteam/session/remote"
)

const (
	// clientHeader is on a forwarded request: the client's address, a space, and the scheme by which it came.
	clientHeader = "Agentteam-Client"
	// lookAgain is the pause while a machine is between nodes.
	lookAgain = 50 * time.Millisecond
)

var (
	errMisdirected = remote.Errorf(api.CodeMisdirected, "Another node of the server holds this machine. Try again.")
	errNoDatabase  = remote.Errorf(api.CodeNoDatabase, "This node of the server cannot reach its database. Try again in a moment.")
	errUnreachable = remote.Errorf(remote.CodeMachineOffline, "The node of the server that holds this machine cannot be reached. Try again; if it lasts, the server's log names the node.")
	errNodeLost    = remote.Errorf(remote.CodeOutcomeUnknown, "The node of the server that holds this machine was lost during the request, which may or may not have been carried out. Look before you repeat it.")
)

// visit is a request's time on this node.
type visit struct {
	// ResponseWriter gets nothing of the local answer once there is a holder.
	http.ResponseWriter
	body *replayable
	// deadline ends the wait for a machine that is between nodes.
	deadline time.Time
	// holder is the URL of the node that is to answer in place of this one, since it has the machine.
	holder, machine string
}

type visitKey struct{}

func (v *visit) WriteHeader(status int) {
	if v.holder == "" {
		v.ResponseWriter.WriteHeader(status)
	}
}

func (v *visit) Write(p []byte) (int, error) {
	if v.holder != "" {
		return len(p), nil
	}
	return v.ResponseWriter.Write(p)
}

func (v *visit) Flush() { _ = v.FlushError() }

func (v *visit) FlushError() error {
	if v.holder != "" {
		return nil
	}
	return http.NewResponseController(v.ResponseWriter).Flush()
}

func (v *visit) Unwrap() http.ResponseWriter { return v.ResponseWriter }

// Trouble returns the refusal that a node without the database gives to all but other nodes.
// Since even a dial of a link gets it as an HTTP status, a load balancer can try another.
func (n *Node) Trouble(r *http.Request) error {
	if n.attending.Load() || FromNode(r.TLS) {
		return nil
	}
	return errNoDatabase
}

// Route has local answer each request, unless that finds with [Node.Reach] that it needs a
// machine on another node. So no list says which routes are forwarded, and access is
// settled before any is. Refuse writes an error as the API does.
func (n *Node) Route(local http.Handler, refuse func(http.ResponseWriter, error)) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if !FromNode(r.TLS) {
			if err := n.serve(w, r, local); err != nil {
				refuse(w, err)
			}
			return
		}
		lobby.Admit(r.Context())
		switch client := r.Header.Get(clientHeader); {
		case client == "":
			n.answer(w, r)
		case n.draining.Load() || !n.attending.Load():
			refuse(w, errMisdirected)
		default:
			local.ServeHTTP(w, asFrom(client, r))
		}
	})
}

// asFrom makes a forwarded request look as it did to the first node. Its own token or cookie
// says who calls, and that and its headers what its origin is, so both come out the same.
func asFrom(client string, forwarded *http.Request) *http.Request {
	r := forwarded.WithContext(forwarded.Context())
	address, scheme, _ := strings.Cut(client, " ")
	if r.RemoteAddr = address; scheme == "http" {
		r.TLS = nil
	}
	return r
}

// serve goes round again only if the holder has done nothing with the request.
func (n *Node) serve(w http.ResponseWriter, r *http.Request, local http.Handler) error {
	v := &visit{ResponseWriter: w, body: &replayable{source: r.Body, whole: r.ContentLength == 0}, deadline: time.Now().Add(vacancy)}
	ctx := context.WithValue(r.Context(), visitKey{}, v)
	for {
		attempt := r.WithContext(ctx)
		if v.holder = ""; r.ContentLength != 0 {
			attempt.Body = v.body.recording()
		}
		if local.ServeHTTP(v, attempt); v.holder == "" {
			return nil
		}
		clear(w.Header())
		untouched, err := n.forward(w, r, v)
		switch {
		case err == nil || ctx.Err() != nil:
			return nil
		case !untouched:
			return errNodeLost
		case time.Now().After(v.deadline) || !pause(ctx, lookAgain):
			n.Logger.Warn("cannot forward a request", "node", v.holder, "error", err)
			return errUnreachable
		}
	}
}

// Reach fails if another node is to answer the request of ctx, because it has or last had
// the machine. A request that was forwarded goes no further: its first node looks again.
func (n *Node) Reach(ctx context.Context, machineID string) error {
	v, first := ctx.Value(visitKey{}).(*visit)
	for {
		seat, err := n.Store.View(ctx).Seat(machineID)
		between := seat.Node == "" && seat.Online
		switch {
		case err != nil:
			return err
		case seat.Node == n.URL || n.Hub.Sessions.Link(machineID) != nil:
			return nil
		case seat.Node == "" && !between:
			return nil
		case !first:
			return errMisdirected
		case !v.body.intact():
			return session.ErrMachineOffline
		case !between:
			v.holder, v.machine = seat.Node, machineID
			return errMisdirected
		case time.Now().After(v.deadline) || !pause(ctx, lookAgain):
			return cmp.Or(ctx.Err(), session.ErrMachineOffline)
		}
	}
}
