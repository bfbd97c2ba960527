package elastic

import (
	"context"
	"sync"
	"time"

	"github.com/agentteam/agentteam/session/remote"
)

const (
	maxInFlight = 256
	maxQueued   = 256
	queueTime   = time.Second
)

var errBusy = remote.Errorf(remote.CodeMachineBusy, "The machine has %d requests in flight, which is its limit. Try again when some have ended.", maxInFlight)

// admission bounds each machine's requests in flight, across its Session Links.
type admission struct {
	mu       sync.Mutex
	machines map[string]*flight
}

type flight struct {
	slots chan struct{}
	users int // running and queued; under admission.mu
}

func (a *admission) enter(ctx context.Context, machine string) (*flight, error) {
	a.mu.Lock()
	f := a.machines[machine]
	if f == nil {
		f = &flight{slots: make(chan struct{}, maxInFlight)}
		a.machines[machine] = f
	}
	f.users++
	users := f.users
	a.mu.Unlock()

	select {
	case f.slots <- struct{}{}:
		return f, nil
	default:
	}
	err := errBusy
	if users <= maxInFlight+maxQueued {
		select {
		case f.slots <- struct{}{}:
			return f, nil
		case <-time.After(queueTime):
		case <-ctx.Done():
			err = ctx.Err()
		}
	}
	a.forget(machine, f)
	return nil, err
}

func (a *admission) leave(machine string, f *flight) {
	<-f.slots
	a.forget(machine, f)
}

func (a *admission) forget(machine string, f *flight) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if f.users--; f.users == 0 {
		delete(a.machines, machine)
	}
}
