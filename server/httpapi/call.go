package httpapi

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"strconv"
	"time"

	"github.com/agentteam/agentteam/elastic"
	"github.com/agentteam/agentteam/server/store"
	"github.com/agentteam/agentteam/session"
	"github.com/agentteam/agentteam/session/remote"
)

// MachineParams are the parts of a route that name a machine.
type MachineParams struct {
	Workspace string `path:"workspace" doc:"Name or ID." example:"default"`
	Machine   string `path:"machine" doc:"Name or ID."`
}

// FolderParams are the parts of a route that name a folder.
type FolderParams struct {
	MachineParams
	Folder string `path:"folder" doc:"The name that it was shared under."`
}

// call runs an endpoint on one of the caller's machines, or in a folder that is open to them.
func call[In, Out any](ctx context.Context, s *service, at MachineParams, endpoint remote.Endpoint[In, Out], in In, options elastic.Options) (elastic.Reply[Out], error) {
	user := exchangeOf(ctx).caller.User
	machine, err := s.Auth.AnyMachine(ctx, user, at.Workspace, at.Machine)
	switch {
	case err != nil:
		return elastic.Reply[Out]{}, err
	case machine.OwnerID != user.ID:
		return callAsGuest(ctx, s, machine, endpoint, in, options)
	}
	return callMachine(ctx, s, machine, endpoint, in, options)
}

// callMachine is the only place that marks a request as a person's. It comes after their
// access is settled, so a refused caller opens no link.
func callMachine[In, Out any](ctx context.Context, s *service, machine store.Machine, endpoint remote.Endpoint[In, Out], in In, options elastic.Options) (elastic.Reply[Out], error) {
	e := exchangeOf(ctx)
	options.Arrived = e.arrived
	if err := s.Hub.Reach(ctx, machine.ID); err != nil {
		return elastic.Reply[Out]{}, err
	}
	reply, err := elastic.Call(remote.WithOrigin(ctx, e.origin, remote.CauseWebAPI), s.Hub.Invoker, machine.ID, endpoint, in, options)
	if errors.Is(err, session.ErrMachineOffline) {
		err = cmp.Or(s.Hub.Reach(ctx, machine.ID), err) // It may have come back on another node.
	}
	if reply.Route.Link != "" {
		e.answer.Header()["Server-Timing"] = []string{serverTiming(reply.Route)}
		s.Hub.Latencies.Record(machine.ID, endpoint.Scope().ID, reply.Route, e.arrived)
	}
	allowWrite(e.answer, time.Now())
	return reply, err
}

func serverTiming(route elastic.Route) string {
	text := make([]byte, 0, 80)
	text = append(append(text, "link;desc="...), route.Link...)
	text = append(append(text, ", carrier;desc="...), route.Carrier...)
	text = strconv.AppendFloat(append(text, ", assign;dur="...), route.Assign.Seconds()*1000, 'f', 2, 64)
	return string(text)
}

// stallLimit is how long a client may take none of an answer. Until then it holds
// a request on the machine, and perhaps a link.
const stallLimit = 2 * time.Minute

func allowWrite(w http.ResponseWriter, now time.Time) {
	// It fails only on a connection that is gone, and then the write fails too.
	_ = http.NewResponseController(w).SetWriteDeadline(now.Add(stallLimit))
}
