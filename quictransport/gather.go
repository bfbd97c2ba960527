package quictransport

import (
	"io"
	"sync"
)

// gatherer passes writes straight on, except that it can make one of many.
type gatherer struct {
	to io.Writer

	mu       sync.Mutex
	gathered *[]byte // nil unless gather is running
}

var gatherBuffers = sync.Pool{New: func() any { return new([]byte) }}

func (g *gatherer) Write(p []byte) (int, error) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.gathered == nil {
		return g.to.Write(p)
	}
	*g.gathered = append(*g.gathered, p...)
	return len(p), nil
}

// gather sends as one all that write writes. Calls must not overlap.
func (g *gatherer) gather(write func() error) error {
	buffer := gatherBuffers.Get().(*[]byte)
	defer gatherBuffers.Put(buffer)
	*buffer = (*buffer)[:0]
	g.mu.Lock()
	g.gathered = buffer
	g.mu.Unlock()

	err := write()

	g.mu.Lock()
	defer g.mu.Unlock()
	g.gathered = nil
	if err == nil {
		_, err = g.to.Write(*buffer)
	}
	return err
}
