package dispatcher

import (
	"bytes"
	"context"
	"encoding/json"
	"io"
	"time"

	"github.com/agentteam/agentteam/api"
	"github.com/agentteam/agentteam/api/endpoint"
	"github.com/agentteam/agentteam/session/remote"
)

// Register makes an executor answer the endpoints about agents. Where agents are not
// allowed, it refuses all but the one that removes them.
func (t *Team) Register(x *remote.Executor) {
	remote.Handle(x, endpoint.AgentCreate, ifAllowed(t, bodiless(t.create)))
	remote.Handle(x, endpoint.AgentRemove, bodiless(t.remove))
	remote.Handle(x, endpoint.MachineRuntimes, ifAllowed(t, bodiless(t.runtimes)))
	remote.Handle(x, endpoint.RuntimeUsage, ifAllowed(t, bodiless(t.usage)))
	remote.Handle(x, endpoint.RuntimeLaunches, ifAllowed(t, bodiless(t.launches)))
	remote.Handle(x, endpoint.RuntimeTrajectoryHistory, ifAllowed(t, bodiless(t.history)))
	remote.Handle(x, endpoint.RuntimeTrajectoryEvent, ifAllowed(t, t.event))
}

type handler[In, Out any] = func(context.Context, In, io.Reader) (remote.Answer[Out], error)

func bodiless[In, Out any](answer func(context.Context, In) (Out, error)) handler[In, Out] {
	return func(ctx context.Context, in In, _ io.Reader) (remote.Answer[Out], error) {
		out, err := answer(ctx, in)
		return remote.Answer[Out]{Output: out}, public(err)
	}
}

func ifAllowed[In, Out any](t *Team, handle handler[In, Out]) handler[In, Out] {
	return func(ctx context.Context, in In, body io.Reader) (remote.Answer[Out], error) {
		t.mu.Lock()
		allowed := t.allowed
		t.mu.Unlock()
		if !allowed {
			return remote.Answer[Out]{}, errDisabled
		}
		return handle(ctx, in, body)
	}
}

func (t *Team) runtimes(ctx context.Context, _ struct{}) (endpoint.RuntimesOutput, error) {
	return endpoint.RuntimesOutput{Runtimes: t.machine.config.Runtimes.Detect(ctx)}, ctx.Err()
}

func (t *Team) usage(_ context.Context, in endpoint.UsageInput) (out endpoint.UsageOutput, err error) {
	if _, err := time.Parse(time.DateOnly, in.Since); in.Since != "" && err != nil {
		return out, remote.Errorf(remote.CodeBadRequest, "%.40q is not a day. Write it as 2027-01-31.", in.Since)
	}
	out.Usage, err = t.book.Usage(in)
	return out, err
}

func (t *Team) launches(_ context.Context, in endpoint.LaunchesInput) (api.Launches, error) {
	return t.book.Launches(in)
}

func (t *Team) history(_ context.Context, in endpoint.TrajectoryInput) (api.Trajectory, error) {
	m := t.member(in.Agent)
	if m == nil {
		return api.Trajectory{}, errNoAgent
	}
	return t.book.History(m.key, in)
}

func (t *Team) event(_ context.Context, in endpoint.TrajectoryEventInput, _ io.Reader) (answer remote.Answer[struct{}], err error) {
	m := t.member(in.Agent)
	if m == nil {
		return answer, errNoAgent
	}
	event, err := t.book.Event(m.key, in.Cursor)
	if err != nil {
		return answer, err
	} else if event == nil {
		return answer, remote.Errorf(endpoint.CodeNotFound, "The agent's trajectory has no event with the cursor %d.", in.Cursor)
	}
	text, err := json.Marshal(event)
	return remote.Answer[struct{}]{Body: io.NopCloser(bytes.NewReader(text)), Size: int64(len(text))}, err
}
