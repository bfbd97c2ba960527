package remote

import (
	"context"
	"io"
	"sync/atomic"
)

// Exchange is one request as the server reads it from one stream. Call Send,
// then Head, then Next until it fails. An [Error] is the daemon's word, or says
// that it broke the protocol; any other error is a failure of the link.
//
// One goroutine uses an Exchange. Others may call Break and Progress.
type Exchange struct {
	stream     io.ReadWriteCloser
	frames     *FrameReader
	body       sink
	limit      int64
	stopUpload context.CancelFunc
	progress   atomic.Int64
	streams    *Streams
	// given is set by whoever closes the stream or passes it on, and so only once.
	given                      atomic.Bool
	stripes, accepted, settled bool
	opening                    []byte // nil once sent
	startUpload                func() // nil without a body

	gather   atomic.Pointer[gather]
	mainLane chan bool // gives whether the stream's own lane ended with a status
}

// Begin readies an assignment, and sends nothing yet.
func Begin(ctx context.Context, streams *Streams, envelope Envelope, body io.Reader, pacer *Pacer) (*Exchange, error) {
	envelope.HasBody = body != nil
	opening, err := AppendFrame(make([]byte, 0, 128+len(envelope.Input)), kindEnvelope, &envelope)
	if err != nil {
		return nil, err
	}
	stream, err := streams.take(ctx, envelope.TimeLeft)
	if err != nil {
		return nil, err
	}
	x := &Exchange{streams: streams, stream: stream, opening: opening, limit: envelope.Limits.ResponseBody, stripes: envelope.Stripe, stopUpload: func() {}}
	x.frames = NewFrameReader((*countedStream)(x))
	if body != nil {
		var uploading context.Context
		uploading, x.stopUpload = context.WithCancel(ctx)
		x.startUpload = func() {
			x.upload(uploading, &source{body: body, left: UnknownSize, limit: envelope.Limits.RequestBody}, pacer)
		}
	}
	return x, nil
}

// upload always tries to end with a status. It is the daemon's reply that says how
// the request went.
func (x *Exchange) upload(ctx context.Context, body *source, pacer *Pacer) {
	err := body.flow(ctx, pacer).sendTo(ctx, (*countedStream)(x), pacer)
	if err != nil && !IsPublic(err) {
		err = Errorf(CodeBadRequest, "The request's body was cut short. Send it again.")
	}
	_, _ = x.stream.Write(appendStatus(nil, err))
}

type countedStream Exchange

func (x *countedStream) Read(p []byte) (int, error) {
	n, err := x.stream.Read(p)
	x.progress.Add(int64(n))
	return n, err
}

func (x *countedStream) Write(p []byte) (int, error) {
	n, err := x.stream.Write(p)
	x.progress.Add(int64(n))
	return n, err
}

// Progress grows whenever bytes move in either direction.
func (x *Exchange) Progress() int64 { return x.progress.Load() }

// expect reads a frame of one kind, or the status that came in its place.
func (x *Exchange) expect(want Kind) ([]byte, error) {
	kind, payload, err := x.frames.Next()
	if err != nil || kind == want {
		return payload, err
	}
	if kind == kindStatus {
		x.settled = true
		if err := decodeStatus(payload); err != nil {
			return nil, err
		}
	}
	return nil, errMalformed
}

// Send sends the envelope, and waits until the daemon has accepted it. A body follows
// from another goroutine, whose last Read may outlast the exchange.
func (x *Exchange) Send() error {
	if _, err := x.stream.Write(x.opening); err != nil {
		return err
	}
	if x.opening = nil; x.startUpload != nil {
		go x.startUpload()
	}
	_, err := x.expect(kindAccepted)
	x.accepted = err == nil
	return err
}

// Sent reports whether the daemon could have the whole envelope. If not, it has
// certainly run nothing.
func (x *Exchange) Sent() bool { return x.opening == nil }

// Head waits for the answer. If it has no body, the exchange is then over.
func (x *Exchange) Head() (head Head, err error) {
	payload, err := x.expect(kindHead)
	if err == nil {
		err = Decode(payload, &head)
	}
	if err == nil && (head.Length < UnknownSize || head.Striped && (!head.HasBody || !x.stripes)) {
		err = errMalformed
	}
	if err != nil {
		return Head{}, err
	}
	x.body = sink{frames: x.frames, left: head.Length, limit: x.limit}
	if !head.HasBody {
		x.body.left = 0
		if _, err := x.body.next(); err != io.EOF {
			return head, err
		}
	} else if head.Striped {
		g := newGather()
		x.gather.Store(g)
		x.mainLane = make(chan bool, 1)
		x.body.frames = NewFrameReader(&ChunkReader{Next: func() ([]byte, error) {
			x.progress.Add(1)
			return g.next()
		}})
		go func() { x.mainLane <- g.drain(x.frames) }()
	}
	return head, nil
}

// Next returns the next part of the body, valid until the next call. The last part
// of a known length stays valid until [Exchange.Recycle]. That part, and [io.EOF], come
// only after the daemon's word that the body is whole.
func (x *Exchange) Next() ([]byte, error) { return x.body.next() }

// Recycle lets another request use the memory of the last part. It may follow Close.
func (x *Exchange) Recycle() {
	if x.body.held != nil {
		buffers.Put(x.body.held)
		x.body.held = nil
	}
}

// Lane returns the function that reads one more lane of x's striped body, from an
// exchange begun with [Envelope.Lane]. That function may run on any goroutine.
func (x *Exchange) Lane() func(lane *Exchange) {
	g := x.gather.Load()
	return func(lane *Exchange) {
		g.addLane()
		switch err := lane.Send(); {
		case err == nil:
			lane.settled = g.drain(lane.frames)
		case lane.settled || !lane.Sent():
			g.endLane(nil) // it has taken no piece
		default:
			g.endLane(err)
		}
	}
}

// Break interrupts the exchange. The daemon sees a broken stream.
func (x *Exchange) Break() {
	if !x.given.Swap(true) {
		_ = x.stream.Close()
	}
	if g := x.gather.Load(); g != nil {
		g.abort()
	}
}

// Settled reports whether the daemon's status has arrived.
func (x *Exchange) Settled() bool { return x.settled || x.body.settled }

// Close ends the exchange, and reports whether its link is known to be free. After
// a whole striped body it waits for the end of its own lane, or for a Break.
func (x *Exchange) Close() (free bool) {
	x.stopUpload()
	free = x.Settled()
	if x.mainLane != nil {
		if !free {
			x.Break()
		}
		free = <-x.mainLane
		x.body.frames.Release()
	}
	if free && x.accepted && x.startUpload == nil && !x.given.Swap(true) {
		x.streams.keep(x.stream)
	}
	x.Break()
	x.frames.Release()
	return free
}
