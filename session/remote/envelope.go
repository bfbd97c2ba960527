package remote

import (
	"crypto/rand"
	"encoding/binary"
	"time"

	"github.com/fxamacker/cbor/v2"
)

// UnknownSize is the size of a body that is made as it is sent.
const UnknownSize = -1

// Ticket names one assignment and holds the right to cancel or join it. The ID
// may be logged; the token may not.
type Ticket struct {
	_     struct{} `cbor:",toarray"`
	ID    uint64
	Token uint64
}

// NewTicket returns a ticket that nobody can guess.
func NewTicket() Ticket {
	var random [16]byte
	_, _ = rand.Read(random[:]) // it never fails
	return Ticket{ID: binary.LittleEndian.Uint64(random[:]), Token: binary.LittleEndian.Uint64(random[8:])}
}

// Envelope is one assignment: the only thing that makes a daemon run an endpoint.
type Envelope struct {
	Ticket   Ticket `cbor:"1,keyasint"`
	Endpoint Scope  `cbor:"2,keyasint"`
	// TimeLeft is the deadline as a duration, so that no clock has to be right.
	TimeLeft  time.Duration   `cbor:"3,keyasint"`
	Limits    Limits          `cbor:"4,keyasint,omitempty"`
	Input     cbor.RawMessage `cbor:"5,keyasint,omitempty"`
	Selection Selection       `cbor:"6,keyasint,omitempty"`
	HasBody   bool            `cbor:"7,keyasint,omitempty"`
	// TraceParent is the W3C header of the server's span.
	TraceParent string `cbor:"8,keyasint,omitempty"`
	// Stripe asks for a bulk body in pieces, so that other links can help.
	Stripe bool `cbor:"9,keyasint,omitempty"`
	// Lane runs nothing: it lends its stream to the assignment that Ticket names.
	Lane bool `cbor:"10,keyasint,omitempty"`
}

// Selection picks what is sent of a response body. Offset and Length count plain
// bytes, and apply to resumable endpoints only.
type Selection struct {
	// Offset counts from the end if it is negative.
	Offset int64 `cbor:"1,keyasint,omitempty"`
	// Length is zero for all the rest.
	Length int64 `cbor:"2,keyasint,omitempty"`
	// Validator, if given, must be the answer's, or the request fails with
	// [CodeChanged].
	Validator string `cbor:"3,keyasint,omitempty"`
	// Unless lists validators for which the caller has the body already. A "*"
	// stands for any.
	Unless   []string `cbor:"4,keyasint,omitempty"`
	HeadOnly bool     `cbor:"5,keyasint,omitempty"`
}

// Head is the daemon's answer but for its body.
type Head struct {
	Output cbor.RawMessage `cbor:"1,keyasint,omitempty"`
	// Size is that of the whole body, and Offset and Length describe the selected
	// part. Both may be [UnknownSize].
	Size      int64  `cbor:"2,keyasint,omitempty"`
	Offset    int64  `cbor:"3,keyasint,omitempty"`
	Length    int64  `cbor:"4,keyasint,omitempty"`
	Validator string `cbor:"5,keyasint,omitempty"`
	Unchanged bool   `cbor:"6,keyasint,omitempty"`
	HasBody   bool   `cbor:"7,keyasint,omitempty"`
	Striped   bool   `cbor:"8,keyasint,omitempty"`
}

// appendStatus ends a body: well if err is nil.
func appendStatus(dst []byte, err error) []byte {
	if err == nil {
		return openFrame(dst, kindStatus)
	}
	public := *Public(err)
	public.Message = public.Message[:min(len(public.Message), 8<<10)]
	dst, _ = AppendFrame(dst, kindStatus, public) // two short strings always fit
	return dst
}

func decodeStatus(payload []byte) error {
	if len(payload) == 0 {
		return nil
	}
	failure := new(Error)
	if err := Decode(payload, failure); err != nil {
		return err
	}
	return failure
}
