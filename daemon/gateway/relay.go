package gateway

import (
	"bufio"
	"net/http"
	"sync"
	"time"
)

// TLS hands a body over 16 KiB at a time, and a write to the renderer for each such
// piece would cost more than all else that the gateway does. So the pieces of a body
// of known length are gathered, for a moment at most. Streams are flushed at once.
const (
	gatherSize = 256 << 10
	gatherTime = 5 * time.Millisecond
)

var gatherers = sync.Pool{New: func() any { return bufio.NewWriterSize(nil, gatherSize) }}

// relay is where the proxy writes an answer.
type relay struct {
	http.ResponseWriter
	gathered *bufio.Writer
}

func newRelay(w http.ResponseWriter) relay {
	gathered := gatherers.Get().(*bufio.Writer)
	gathered.Reset(w)
	return relay{w, gathered}
}

// WriteHeader drops interim answers, whose headers nothing has checked.
func (r relay) WriteHeader(status int) {
	if status >= http.StatusOK {
		r.ResponseWriter.WriteHeader(status)
	}
}

func (r relay) Write(data []byte) (int, error) { return r.gathered.Write(data) }

// FlushError is what [http.ResponseController] looks for.
func (r relay) FlushError() error {
	if err := r.gathered.Flush(); err != nil {
		return err
	}
	return http.NewResponseController(r.ResponseWriter).Flush()
}

func (r relay) Unwrap() http.ResponseWriter { return r.ResponseWriter }

func (r relay) finish() {
	_ = r.gathered.Flush() // fails only if the renderer has gone
	r.gathered.Reset(nil)
	gatherers.Put(r.gathered)
}

// copyBuffers spare each request the proxy's own 32 KiB.
type copyBuffers struct{ pool sync.Pool }

func (c *copyBuffers) Get() []byte {
	if buffer, ok := c.pool.Get().(*[64 << 10]byte); ok {
		return buffer[:]
	}
	return make([]byte, 64<<10)
}

func (c *copyBuffers) Put(buffer []byte) { c.pool.Put((*[64 << 10]byte)(buffer)) }
