package dispatcher

import "context"

// admission caps the live processes. When all places are taken, a newcomer gets
// that of the process which has been idle longest, or else waits for the end of a
// turn. Both orders come from channels, which serve their waiters as they came.
type admission struct {
	places chan struct{}
	// evictions has the newcomers. Whoever takes one ends their own process, and then
	// closes the channel to hand over their place.
	evictions chan chan struct{}
}

func newAdmission(places int) *admission {
	return &admission{places: make(chan struct{}, places), evictions: make(chan chan struct{})}
}

// enter calls busy if it has to wait for a turn's end.
func (a *admission) enter(ctx context.Context, busy func()) error {
	select {
	case a.places <- struct{}{}:
		return nil
	default:
	}
	handed := make(chan struct{})
	select {
	case a.evictions <- handed:
	default:
		busy()
		select {
		case a.places <- struct{}{}:
			return nil
		case <-ctx.Done():
			return context.Cause(ctx)
		case a.evictions <- handed:
		}
	}
	<-handed
	return nil
}

func (a *admission) leave() { <-a.places }
