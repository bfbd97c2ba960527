package cluster

import (
	"bytes"
	"io"
	"net/http"
	"sync"
	"sync/atomic"
	"time"
)

// maxKept covers a JSON body, which a handler reads before it knows the machine. An
// upload is not read until then.
const maxKept = 8 << 20

// replayable is a request's body that can be read again, as far as the local handler read it.
type replayable struct {
	source io.Reader
	// mu is held during a read, which for an upload is on the transport's goroutine.
	mu   sync.Mutex
	kept []byte
	// whole says that kept is all of it.
	whole bool
	// spilt says that more was read than is kept.
	spilt atomic.Bool
}

type readerFunc func([]byte) (int, error)

func (f readerFunc) Read(p []byte) (int, error) { return f(p) }

func (b *replayable) intact() bool { return !b.spilt.Load() }

// recording returns the body from its start, for the local handler.
func (b *replayable) recording() io.ReadCloser {
	return b.replay(func(p []byte) (int, error) {
		b.mu.Lock()
		defer b.mu.Unlock()
		n, err := b.source.Read(p)
		if b.spilt.Load() || len(b.kept)+n > maxKept {
			b.spilt.Store(true)
			b.kept = nil
		} else {
			b.kept, b.whole = append(b.kept, p[:n]...), err == io.EOF
		}
		return n, err
	})
}

// lend returns the body from its start, for a transport that may go on reading after it
// has failed. Recall reports whether the body can still be read again, and then stops that.
func (b *replayable) lend(connection *http.ResponseController) (body io.ReadCloser, recall func() bool) {
	const unread, read, recalled = 0, 1, 2
	var state atomic.Int32
	return b.replay(func(p []byte) (int, error) {
		if state.CompareAndSwap(unread, read); state.Load() == recalled {
			return 0, io.ErrClosedPipe
		}
		_ = connection.SetReadDeadline(time.Now().Add(stallLimit)) // If it fails, so does the read.
		n, err := b.source.Read(p)
		if err == io.EOF {
			_ = connection.SetReadDeadline(time.Time{})
		}
		return n, err
	}), func() bool { return state.Swap(recalled) == unread }
}

func (b *replayable) replay(rest readerFunc) io.ReadCloser {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.whole {
		return io.NopCloser(bytes.NewReader(b.kept))
	}
	return io.NopCloser(io.MultiReader(bytes.NewReader(b.kept), rest))
}
