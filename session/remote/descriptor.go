package remote

import (
	"errors"
	"fmt"
	"time"
)

// LinkPolicy says which link carries an endpoint's requests, and what happens
// when that link fails under one.
type LinkPolicy string

const (
	// SessionPreferred always uses the Session Link.
	SessionPreferred LinkPolicy = "session_preferred"
	// ElasticPreferred takes an idle Elastic Request Link if there is one, and
	// otherwise the Session Link. Only a bulk request waits for a dial.
	ElasticPreferred LinkPolicy = "elastic_preferred"
	// ElasticDemand dials a link for the request alone, and uses the Session
	// Link only if nothing was sent. It is for mutations and never repeats one.
	ElasticDemand LinkPolicy = "elastic_demand"
	// ElasticRequired uses an Elastic Request Link or fails.
	ElasticRequired LinkPolicy = "elastic_required"
)

// Safety says what running an endpoint does to the machine.
type Safety string

// Only ReadOnly and Idempotent endpoints can be eligible for a warm profile.
const (
	ReadOnly      Safety = "read_only"
	Idempotent    Safety = "idempotent"
	DemandOnly    Safety = "demand_only"
	NonIdempotent Safety = "non_idempotent"
)

// DefaultProfile names the endpoints that warm links cover.
const DefaultProfile = "user_interactive_read_review_v1"

// DefaultTimeout is the time to the head for a descriptor that names none.
const DefaultTimeout = 30 * time.Second

// WarmMetadata says whether warm links may carry an endpoint, and why.
type WarmMetadata struct {
	Eligible  bool
	Profile   string
	Safety    Safety
	Rationale string
}

// Limits bound the bodies of one request, in plain bytes.
type Limits struct {
	// RequestBody is zero for an endpoint that takes no body.
	RequestBody int64 `cbor:"1,keyasint,omitempty"`
	// ResponseBody is zero for no limit.
	ResponseBody int64 `cbor:"2,keyasint,omitempty"`
}

// Scope names one version of one endpoint.
type Scope struct {
	_       struct{} `cbor:",toarray"`
	ID      string
	Version int
}

func (s Scope) String() string { return fmt.Sprintf("%s@%d", s.ID, s.Version) }

// Descriptor is all that the transport knows about an endpoint.
type Descriptor struct {
	ID      string
	Version int
	Policy  LinkPolicy
	// SafeRetry declares that running a request twice does no harm.
	SafeRetry bool
	// Resumable declares that the response body can be asked for by [Selection],
	// so that it can go on from its last byte over another link.
	Resumable bool
	Warm      WarmMetadata
	// Timeout runs until the head arrives. A body that is moving, in either
	// direction, fails after between one and two such times without progress.
	Timeout time.Duration
	Limits  Limits
}

// Endpoint ties a descriptor to the types of its input and output. Both travel
// as CBOR in one frame each; their strings may hold any bytes.
type Endpoint[In, Out any] struct{ Descriptor }

// Scope returns the descriptor's name and version.
func (d Descriptor) Scope() Scope { return Scope{ID: d.ID, Version: d.Version} }

// Mutates reports whether a request may change something, and so must not be sent twice.
func (d Descriptor) Mutates() bool { return !d.SafeRetry && d.Warm.Safety != ReadOnly }

// validate refuses combinations that would let the router repeat a mutation.
func (d Descriptor) validate() error {
	harmless := d.Warm.Safety == ReadOnly || d.Warm.Safety == Idempotent
	switch d.Policy {
	case SessionPreferred, ElasticPreferred, ElasticDemand, ElasticRequired:
	default:
		return fmt.Errorf("unknown link policy %q", d.Policy)
	}
	switch {
	case d.ID == "" || d.Version < 1:
		return errors.New("it needs an ID and a version from 1")
	case d.SafeRetry && (d.Policy == ElasticDemand || d.Warm.Safety == NonIdempotent):
		return errors.New("a mutation cannot be safe to retry")
	case d.SafeRetry && d.Limits.RequestBody > 0:
		return errors.New("a request body can be read only once, so it cannot be safe to retry")
	case d.Resumable && !d.SafeRetry:
		return errors.New("resuming runs the request again, so it must be safe to retry")
	case d.Warm.Eligible && (!harmless || d.Policy == ElasticDemand || d.Policy == SessionPreferred):
		return errors.New("only a harmless endpoint whose policy takes idle links can be warm")
	case d.Warm.Eligible && (d.Warm.Profile == "" || d.Warm.Rationale == ""):
		return errors.New("a warm endpoint needs a profile and a rationale")
	}
	return nil
}
