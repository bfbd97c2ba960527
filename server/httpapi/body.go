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
	stream := &bodyWriter{w: w, left: length}
	if _, err = stream.Write(lead); err == nil {
		_, err = io.CopyBuffer(stream, body, buffer[:])
	}
	if err != nil || stream.left > 0 {
		abort(w)
	}
	_, _ = w.Write(stream.last[:])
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

// bodyWriter holds back a body's last byte. The machine says only at the end that
// the file did not change under the read, and a client that had all the bytes by
// then would take a torn file for a whole one.
type bodyWriter struct {
	w       http.ResponseWriter
	left    int64
	last    [1]byte
	allowed time.Time // when the write deadline was last moved
}

func (b *bodyWriter) Write(p []byte) (int, error) {
	n := len(p)
	if int64(n) > b.left {
		return 0, errWrongLength
	}
	if b.left -= int64(n); b.left == 0 && n > 0 {
		b.last[0], p = p[n-1], p[:n-1]
	}
	if now := time.Now(); now.Sub(b.allowed) > time.Second {
		b.allowed = now
		allowWrite(b.w, now)
	}
	if _, err := b.w.Write(p); err != nil {
		return 0, err
	}
	return n, nil
}

// abort breaks off an answer that has begun. The deadline keeps a compressor from
// giving the cut body a proper ending on the way out.
func abort(w http.ResponseWriter) {
	_ = http.NewResponseController(w).SetWriteDeadline(time.Unix(1, 0))
	panic(http.ErrAbortHandler)
}
