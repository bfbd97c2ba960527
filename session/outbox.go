package session

import (
	"errors"
	"io"
	"sync"

	"github.com/agentteam/agentteam/session/remote"
)

const maxBacklog = 4 * remote.MaxFrame

var (
	// ErrOffline says that a message had no link to go on.
	ErrOffline = errors.New("the link is down")
	// ErrBacklog says that the other end is not keeping up with messages.
	ErrBacklog = errors.New("too many messages are waiting on the link")
)

// outbox sends frames in order and never makes a sender wait, so a dead path
// cannot block whoever would find out that it is dead. Frames may be sent before
// the stream is attached. It has a goroutine only while it has something to write.
type outbox struct {
	mu      sync.Mutex
	stream  io.Writer
	queue   []byte
	writing bool
	closed  bool
	writer  sync.WaitGroup
}

func (o *outbox) attach(stream io.Writer) {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.stream = stream
	o.kick()
}

func (o *outbox) send(kind remote.Kind, v any) (err error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.closed {
		return ErrOffline
	}
	if len(o.queue) > maxBacklog {
		return ErrBacklog
	}
	o.queue, err = remote.AppendFrame(o.queue, kind, v)
	o.kick()
	return err
}

func (o *outbox) kick() {
	if o.stream != nil && len(o.queue) > 0 && !o.writing && !o.closed {
		o.writing = true
		o.writer.Go(o.flush)
	}
}

func (o *outbox) flush() {
	o.mu.Lock()
	defer o.mu.Unlock()
	for len(o.queue) > 0 && !o.closed {
		batch := o.queue
		o.queue = nil
		o.mu.Unlock()
		_, err := o.stream.Write(batch)
		o.mu.Lock()
		o.closed = o.closed || err != nil
	}
	o.writing = false
}

// close waits for a write in progress, so the stream must have been broken.
func (o *outbox) close() {
	o.mu.Lock()
	o.closed = true
	o.mu.Unlock()
	o.writer.Wait()
}

// outboxes are the sending halves of a link's two lasting streams.
type outboxes struct{ control, product outbox }
