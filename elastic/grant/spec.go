// Package grant is the contract by which a server lets a daemon open one Elastic
// Request Link: the command that carries a grant, and the authority that signs
// and redeems it.
package grant

import (
	"time"

	"github.com/agentteam/agentteam/session"
	"github.com/agentteam/agentteam/session/remote"
)

// Capability is what a daemon announces if it can open request links.
const Capability = "elastic_request_link"

// Purpose says why a link is opened.
type Purpose string

// A demand link is dialled for a request that waits; a warm one ahead of any.
const (
	Demand Purpose = "demand"
	Warm   Purpose = "warm"
)

// Spec describes the link that a grant is for.
//
// A grant opens a connection and nothing more. Whoever stole one would get a link
// on which only the server can start anything, once, within seconds. Allowed
// narrows what the server may assign there; it gives the daemon no right to run
// anything, which comes only with each assignment's envelope.
type Spec struct {
	Purpose Purpose        `cbor:"1,keyasint"`
	Profile string         `cbor:"2,keyasint,omitempty"`
	Allowed []remote.Scope `cbor:"3,keyasint"`
	// Primary is the endpoint that a demand link was dialled for, for diagnostics.
	Primary     *remote.Scope `cbor:"4,keyasint,omitempty"`
	DialTimeout time.Duration `cbor:"5,keyasint"`
	IdleTimeout time.Duration `cbor:"6,keyasint"`
	MaxAge      time.Duration `cbor:"7,keyasint"`
}

// Open asks a daemon to dial one link.
type Open struct {
	LinkID string `cbor:"1,keyasint"`
	Token  string `cbor:"2,keyasint"`
	// URL is the node to dial. Empty means the one that the Session Link is on.
	URL      string `cbor:"3,keyasint,omitempty"`
	Registry string `cbor:"4,keyasint"`
	Spec     Spec   `cbor:"5,keyasint"`
}

// Failure tells the server that a link will not come, or is gone, so that nobody
// waits for it.
type Failure struct {
	LinkID string `cbor:"1,keyasint"`
	Reason Reason `cbor:"2,keyasint"`
}

// Hello is what a daemon presents beside the token.
type Hello struct {
	Protocol   int    `cbor:"1,keyasint"`
	Registry   string `cbor:"2,keyasint"`
	Generation string `cbor:"3,keyasint"`
}

// The two messages, on the Session Link's control stream.
var (
	OpenLink   = session.Command[Open]{Name: "link:open", Control: true}
	LinkFailed = session.Event[Failure]{Name: "link:failed", Control: true}
)

// Reason is why a grant did not become a link. It is all that a refused peer is
// told, and the code of its refusal.
type Reason string

// Reasons name no machine, link or token.
const (
	TokenRejected    Reason = "token_rejected"
	NodeMismatch     Reason = "node_mismatch"
	UnknownLink      Reason = "unknown_link"
	ProtocolMismatch Reason = "protocol_mismatch"
	RegistryMismatch Reason = "registry_mismatch"
	DialFailed       Reason = "dial_failed"
	ConnectTimeout   Reason = "connect_timeout"
	SendOpenFailed   Reason = "send_open_failed"
)

func (r Reason) Error() string { return "the link's grant was refused: " + string(r) }
