package remote

import (
	"cmp"
	"context"
	"io"
	"sync"
	"sync/atomic"
	"time"
)

// acceptDelay lets a quick handler's answer share a packet with its accepted.
const acceptDelay = time.Millisecond

// assignment is one request as the daemon runs it.
type assignment struct {
	envelope Envelope
	handler  *handler
	frames   *FrameReader
	reply    replyWriter
	pacer    *Pacer
	cancel   context.CancelCauseFunc
	stripe   atomic.Pointer[stripe]
	// done says that the handler has succeeded.
	done bool
}

func (a *assignment) readEnvelope() error {
	kind, payload, err := a.frames.Next()
	if IsPublic(err) {
		return err
	}
	if err != nil || kind != kindEnvelope {
		return errMalformed
	}
	return Decode(payload, &a.envelope)
}

func (a *assignment) requestLimit() int64 {
	return min(a.envelope.Limits.RequestBody, a.handler.descriptor.Limits.RequestBody)
}

func (a *assignment) run(ctx context.Context) error {
	a.reply.accept()
	slow := time.AfterFunc(acceptDelay, func() { _ = a.reply.flush() })
	defer slow.Stop()
	deadline := time.AfterFunc(a.envelope.TimeLeft, func() { a.cancel(ErrDeadline) })
	defer deadline.Stop()

	answer, err := a.handler.run(a.envelope.Selection.tell(ctx), a.envelope.Input, a.requestBody(deadline))
	deadline.Stop()
	slow.Stop()
	closeBody := func() {}
	if answer.Body != nil {
		closeBody = sync.OnceFunc(func() { _ = answer.Body.Close() })
		defer closeBody()
		defer context.AfterFunc(ctx, closeBody)() // its Read may wait for ever
	}
	if err != nil {
		return err
	}
	a.done = true
	head, err := a.handler.head(&a.envelope, answer)
	if err == nil || CodeOf(err) == CodeBadRange {
		if err := a.reply.head(&head, a.pacer); err != nil {
			return err
		}
	}
	if !head.HasBody {
		return err
	}

	body := &source{body: answer.Body, left: head.Length, limit: a.handler.responseLimit(&a.envelope)}
	if head.Length == UnknownSize {
		if err := a.reply.flush(); err != nil {
			return err
		}
	}
	// A small body leaves in one write with its head and status. A larger one
	// that will be compressed is quicker to start sending meanwhile.
	if head.Length <= firstChunk || head.Length <= BulkSize && !quick.keepsUp(a.pacer.lineRate()) {
		if err := a.reply.chunk(body, a.pacer); err == io.EOF {
			return nil
		} else if err != nil {
			return err
		}
	}
	return a.sendFlow(ctx, body, head.Striped, closeBody)
}

// sendFlow leaves nothing reading the body when it returns.
func (a *assignment) sendFlow(ctx context.Context, body *source, striped bool, closeBody func()) error {
	ctx, stop := context.WithCancel(ctx)
	flow := body.flow(ctx, a.pacer)
	defer func() {
		stop()
		closeBody()
		<-flow.ended
	}()
	if striped {
		a.stripe.Store(newStripe(ctx, flow, a.pacer))
	}
	if err := a.reply.flush(); err != nil {
		return err
	}
	if striped {
		return cmp.Or(a.stripe.Load().sendTo(&a.reply), a.stripe.Load().result())
	}
	return flow.sendTo(ctx, &a.reply, a.pacer)
}

// replyWriter gathers the small frames of a reply into as few writes as it can.
type replyWriter struct {
	stream io.Writer

	mu      sync.Mutex
	pending *[]byte // nil once finished
	err     error
}

func (w *replyWriter) accept() { *w.pending = openFrame(*w.pending, kindAccepted) }

func (w *replyWriter) head(head *Head, pacer *Pacer) (err error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	start := len(*w.pending)
	if *w.pending, err = AppendFrame(*w.pending, kindHead, head); err == nil && len(head.Output) >= minPackable {
		*w.pending = pack(*w.pending, start, pacer.lineRate())
	}
	return err
}

func (w *replyWriter) chunk(body *source, pacer *Pacer) (err error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	start := len(*w.pending)
	if *w.pending, err = body.appendChunk(*w.pending, int(max(body.left, firstChunk))); len(*w.pending) > start {
		*w.pending = pack(*w.pending, start, pacer.lineRate())
	}
	return err
}

func (w *replyWriter) flush() error {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.pending != nil && len(*w.pending) > 0 && w.err == nil {
		_, w.err = w.stream.Write(*w.pending)
		*w.pending = (*w.pending)[:0]
	}
	return w.err
}

// Write bypasses the gathering. Nothing may be pending.
func (w *replyWriter) Write(p []byte) (int, error) {
	n, err := w.stream.Write(p)
	if err != nil {
		w.mu.Lock()
		w.err = err
		w.mu.Unlock()
	}
	return n, err
}

func (w *replyWriter) broken() bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.err != nil
}

// finish sends the status, unless the stream has broken.
func (w *replyWriter) finish(status error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if *w.pending = appendStatus(*w.pending, status); w.err == nil {
		_, w.err = w.stream.Write(*w.pending)
	}
	buffers.Put(w.pending)
	w.pending = nil
}
