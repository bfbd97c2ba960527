package session

import (
	"time"

	"github.com/agentteam/agentteam/quictransport"
	"github.com/agentteam/agentteam/session/remote"
)

// The daemon dials with its machine key and a Greeting, and the server answers
// with a welcome. The server then opens two streams, each with an empty frame
// that names it. On the control stream:
//
//	daemon: beat, probe, echo, goodbye, message
//	server: probe, echo, cancel, goodbye, message
//
// Beats and probes are echoed. The product stream carries only messages.
const (
	kindControlStream = remote.KindSession + iota
	kindProductStream
	kindBeat
	kindProbe
	kindEcho
	kindCancel
	kindGoodbye
	kindMessage
)

// Greeting is what a daemon says about itself.
type Greeting struct {
	// Protocol is the newest that it speaks, and Oldest the oldest.
	Protocol int `cbor:"1,keyasint"`
	Oldest   int `cbor:"7,keyasint,omitempty"`
	// Version is the daemon's release, for people to read.
	Version string `cbor:"2,keyasint"`
	// Process is random for each run. It tells a daemon that reconnects from a
	// second one with the same key.
	Process      string         `cbor:"3,keyasint"`
	Capabilities []string       `cbor:"4,keyasint"`
	Endpoints    []remote.Scope `cbor:"5,keyasint"`
	// Keeps names a generation whose link the daemon still has. Requests on any
	// other cannot finish, so the server need not wait for them.
	Keeps string `cbor:"6,keyasint,omitempty"`
}

type welcome struct {
	Generation   string   `cbor:"1,keyasint"`
	Protocol     int      `cbor:"2,keyasint"`
	Capabilities []string `cbor:"3,keyasint,omitempty"`
}

// generationLost names a draining link that the daemon no longer has. Its own close
// may never arrive.
var generationLost = Event[string]{Name: "session:lost", Control: true}

// awaitHangUp gives the other end time to read a goodbye and close first, since a
// close of ours could overtake it.
func awaitHangUp(conn quictransport.Conn, roundTrip time.Duration) {
	select {
	case <-conn.Context().Done():
	case <-time.After(200*time.Millisecond + min(2*roundTrip, time.Second)):
	}
}

type beat struct {
	_       struct{} `cbor:",toarray"`
	Probe   remote.Probe
	Line    Line
	Padding []byte
}

// Line is what is known of the path to a machine.
type Line struct {
	// RoundTrip is smoothed.
	RoundTrip time.Duration `cbor:"1,keyasint"`
	// Lossy says that packets have lately been lost with no queue to blame.
	Lossy bool `cbor:"2,keyasint,omitempty"`
	// Jittery says that the delay varies by enough to pass for a queue.
	Jittery bool `cbor:"3,keyasint,omitempty"`
}

// The codes with which a server refuses or ends a link.
const (
	CodeUnknownKey = "MACHINE_KEY_UNKNOWN"
	CodeKeyInUse   = "MACHINE_KEY_IN_USE"
	CodeProtocol   = "PROTOCOL_MISMATCH"
	// CodeStopping and CodeUnavailable pass: the daemon tries again at once.
	CodeStopping    = "STOPPING"
	CodeUnavailable = "UNAVAILABLE"
)

var (
	// ErrUnknownKey is what [ServerConfig.Authenticate] returns to refuse a key.
	ErrUnknownKey = &quictransport.Refusal{Code: CodeUnknownKey, Message: "The server does not know this machine's key, which may have been revoked. Join the server again with a new invite."}

	// ErrKeyInUse refuses a second process while the first one answers.
	ErrKeyInUse = &quictransport.Refusal{Code: CodeKeyInUse, Message: "Another running daemon uses this machine's key, perhaps on a copy of this disk. Stop that one, or join this machine again under a name of its own."}
	errStopping = &quictransport.Refusal{Code: CodeStopping, Message: "The server is stopping."}
	// ErrUnavailable has the daemon try again.
	ErrUnavailable = &quictransport.Refusal{Code: CodeUnavailable, Message: "The server cannot check machine keys just now. Its log says why."}
)
