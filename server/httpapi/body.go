package httpapi

import (
	"io"
	"net/http"
	"strconv"
	"sync"
	"time"

	"github.com/agentteam/agentteam/session/remote"
)

// leadSize is how much of a body is gathered before the answer starts. A body
// that fits goes out in one write, and its failure can still be a problem document.
const leadSize = 32 << 10

var (
	leads = sync.Pool{New: func() any { return new([leadSize]byte) }}

	errWrongLength = remote.Errorf(remote.CodeProtocol, "The machine sent another length than it announced. Try again.")
)

// sendBody answers with the length bytes of body. It calls head, which sets headers
// and gives the status, only when it is going to answer. An error means that
// nothing was written; a failure after that aborts the answer.
func sendBody(w http.ResponseWriter, body io.Reader, length int64, head func() int) error {
	buffer := leads.Get().(*[leadSize]byte)
	defer leads.Put(buffer)
	lead, ended, err := fill(buffer[:], body)
	if err != nil {
		return err
	}
	if int64(len(lead)) > length || ended && int64(len(lead)) < length {
		return errWrongLength
	}
	w.Header()["Content-Length"] = []string{strconv.FormatInt(length, 10)}
	spareIncompressible(w, lead)
	w.WriteHeader(head())
	if ended {
		_, _ = w.Write(lead) // fails only if the client has gone
		return nil
	}
	stream := &progressWriter{w: w}
	var rest int64
	if _, err = stream.Write(lead); err == nil {
		rest, err = io.CopyBuffer(stream, body, buffer[:]) // a reply hands over its own chunks, uncopied
	}
	if err != nil || int64(len(lead))+rest != length {
		abort(w)
	}
	return nil
}

// fill reads until buffer is full or r ends. Unlike io.ReadFull it does not take
// r's own io.ErrUnexpectedEOF for an end.
func fill(buffer []byte, r io.Reader) (filled []byte, ended bool, err error) {
	n := 0
	for n < len(buffer) && err == nil {
		var read int
		read, err = r.Read(buffer[n:])
		n += read
	}
	if err == io.EOF {
		return buffer[:n], true, nil
	}
	return buffer[:n], false, err
}

// progressWriter moves the write deadline along for as long as the client takes bytes.
type progressWriter struct {
	w     http.ResponseWriter
	moved time.Time
}

func (p *progressWriter) Write(chunk []byte) (int, error) {
	if now := time.Now(); now.Sub(p.moved) > time.Second {
		p.moved = now
		allowWrite(p.w, now)
	}
	return p.w.Write(chunk)
}

// abort breaks off an answer that has begun. The deadline keeps a compressor from
// giving the cut body a proper ending on the way out.
func abort(w http.ResponseWriter) {
	_ = http.NewResponseController(w).SetWriteDeadline(time.Unix(1, 0))
	panic(http.ErrAbortHandler)
}
