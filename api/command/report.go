package command

import "github.com/agentteam/agentteam/api"

// ReportWindow is how many records a daemon may send beyond the last that
// [Stored] has covered. More would hold up [Live] while the server writes.
const ReportWindow = 256

// Position is a place in a daemon's outbox for one server. As [Stored] it covers
// every record up to Seq.
type Position struct {
	// Outbox is a random ID that lasts as long as the numbering does, so that a
	// daemon that lost its state is not taken to repeat itself.
	Outbox string
	// Seq starts at 1 and grows.
	Seq int64
}

// Record is one thing that happened in a turn. One of its pointers is set. The
// server acknowledges and drops a record of a turn that has ended or is unknown.
type Record struct {
	Position
	// After is the Seq of the record before this one, or 0 if [Stored] has covered
	// that. The server ignores a record that overtook its elders on a new link.
	After int64
	Turn  string

	Started *Started `cbor:",omitempty"`
	Reply   *Reply   `cbor:",omitempty"`
	Asked   *Asked   `cbor:",omitempty"`
	// Dropped closes a request that the runtime no longer waits for. The end of a
	// turn closes all of its own.
	Dropped *Dropped `cbor:",omitempty"`
	Ended   *Ended   `cbor:",omitempty"`
}

// Started says that the runtime is about to see the message.
type Started struct {
	// Before is the recovery point that undoes the turn, if one could be taken.
	Before string
}

// Reply is a message from the agent, for the conversation and thread of its turn.
type Reply struct {
	// Text is at most [api.MaxMessage] bytes.
	Text string
}

// Asked opens a request to a person.
type Asked struct {
	Request api.AgentRequest
	// Cut says that Request was shortened to fit one frame. The trajectory has it whole.
	Cut bool
}

// Dropped names a request.
type Dropped struct{ Request string }

// Ended is a turn's last record. A turn may end without having started.
type Ended struct {
	// Status is one for which [api.TurnStatus.Ended] is true.
	Status api.TurnStatus
	// Code and Detail say why a turn failed or was cut, and what to do. The server
	// puts Detail into the conversation.
	Code, Detail string
	// Before stands in for that of [Started], if it is set.
	Before, After string
	// Files are the first [api.MaxTurnFiles] of the Changed files.
	Files   []api.TurnFile
	Changed int
}
