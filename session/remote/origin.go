package remote

import "context"

// Origin says who set a request going.
type Origin string

// Only OriginUserInteractive keeps links warm.
const (
	OriginBackground      Origin = "background"
	OriginUserInteractive Origin = "user_interactive"
	OriginSystemInternal  Origin = "system_internal"
)

// Cause is the kind of entry point that marked a request.
type Cause string

// Causes are few on purpose: they become metric labels.
const (
	CauseUnknown Cause = "unknown"
	CauseWebAPI  Cause = "web_api"
	CauseTask    Cause = "task_scope"
	CauseService Cause = "service_loop"
)

type originKey struct{}

type originMark struct {
	origin Origin
	cause  Cause
	ended  <-chan struct{}
}

// WithOrigin marks the requests made under ctx. Only an entry point that has
// authenticated a person may pass [OriginUserInteractive].
//
// Unmarked work is background because forgetting a mark should cost a round
// trip, not hold links open for ever. Nothing below the entry point guesses from
// an endpoint's name: a scheduled job reads the same files that a person does.
func WithOrigin(ctx context.Context, origin Origin, cause Cause) context.Context {
	return context.WithValue(ctx, originKey{}, originMark{origin, cause, ctx.Done()})
}

// OriginOf returns the mark on ctx. Work that was detached from the marked
// request, as [context.WithoutCancel] does, or that outlived it, is background.
func OriginOf(ctx context.Context) (Origin, Cause) {
	mark, ok := ctx.Value(originKey{}).(originMark)
	if !ok || mark.ended != nil && ctx.Done() == nil {
		return OriginBackground, CauseUnknown
	}
	select {
	case <-mark.ended:
		return OriginBackground, CauseUnknown
	default:
		return mark.origin, mark.cause
	}
}
