package remote

import (
	"context"
	"fmt"
	"io"
	"runtime/debug"
	"slices"
)

const (
	// BulkSize is the size over which a body yields to other traffic.
	BulkSize   = 256 << 10
	chunkSize  = 128 << 10
	firstChunk = 16 << 10
	maxChunk   = 500 << 10
)

var errBodyShort = Errorf(CodeChanged, "The data ended before its announced size. Ask again.")

func errBodyTooLarge(limit int64) error {
	return Errorf(CodeTooLarge, "The body is over this endpoint's limit of %d bytes.", limit)
}

func panicked(failure any) error { return fmt.Errorf("panic: %v\n%s", failure, debug.Stack()) }

// source cuts a body into data frames.
type source struct {
	body  io.Reader
	left  int64 // or UnknownSize
	limit int64 // zero for none
	sent  int64
}

// nextSize starts small, to get the line going. On a fast line it grows further, as
// each chunk is handed between goroutines, but only for a reader that has kept up:
// one that stalls holds its chunks.
func (s *source) nextSize(lineRate float64) int {
	size := min(firstChunk+s.sent, chunkSize)
	if lineRate > fastLine {
		size = max(size, min(s.sent/64, maxChunk))
	}
	return int(size)
}

// appendChunk appends a data frame of up to n bytes, if there are any. It returns
// io.EOF with the last.
func (s *source) appendChunk(dst []byte, n int) ([]byte, error) {
	if s.left != UnknownSize {
		n = int(min(int64(n), s.left))
	}
	start := len(dst)
	dst = slices.Grow(openFrame(dst, kindData), n)
	chunk := dst[len(dst):][:n]
	filled := 0
	var err error
	// A source of unknown size may trickle, so what it gives is sent as it comes.
	for filled < n && err == nil && (filled == 0 || s.left != UnknownSize) {
		var k int
		k, err = s.body.Read(chunk[filled:])
		filled += k
	}
	if s.sent += int64(filled); s.left != UnknownSize {
		s.left -= int64(filled)
	}
	switch {
	case err != nil && err != io.EOF:
		return dst[:start], err
	case s.limit > 0 && s.sent > s.limit:
		return dst[:start], errBodyTooLarge(s.limit)
	case s.left == 0:
		err = io.EOF
	case err == io.EOF && s.left > 0:
		return dst[:start], errBodyShort
	}
	if filled == 0 {
		return dst[:start], err
	}
	return closeFrame(dst[:len(dst)+filled], start), err
}

// outflow is the frames of a bulk body, made one ahead of the line so that
// reading and compressing overlap with sending.
type outflow struct {
	frames chan *[]byte
	ended  chan struct{} // closed when the source is no longer read
	// free is how many more bytes may go unpaced. A body is bulk by its size.
	free    int
	current *[]byte
	rest    []byte
	// err is how the source ended. It may be read once ended is closed.
	err error
}

func (s *source) flow(ctx context.Context, pacer *Pacer) *outflow {
	o := &outflow{frames: make(chan *[]byte), ended: make(chan struct{})}
	if s.left <= BulkSize {
		o.free = BulkSize / 2 // about what it holds if it compresses at all
	}
	go func() {
		defer close(o.ended)
		var compressor deepWriter
		defer compressor.release()
		defer func() {
			if failure := recover(); failure != nil {
				o.err = panicked(failure)
			}
		}()
		for o.err == nil {
			rate := pacer.lineRate()
			frame := borrow()
			if *frame, o.err = s.appendChunk(*frame, s.nextSize(rate)); len(*frame) == 0 {
				continue
			}
			*frame = compressor.compress(*frame, rate)
			select {
			case o.frames <- frame:
			case <-ctx.Done():
				o.err = ctx.Err()
			}
		}
		if o.err == io.EOF {
			o.err = nil
		}
	}()
	return o
}

// next returns up to n bytes, valid until the next call, or nil at the end.
func (o *outflow) next(ctx context.Context, n int) ([]byte, error) {
	if len(o.rest) == 0 {
		if o.current != nil {
			buffers.Put(o.current)
		}
		o.current = nil
		select {
		case o.current = <-o.frames:
			o.rest = *o.current
		case <-o.ended:
			return nil, o.err
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
	part := o.rest[:min(n, len(o.rest))]
	o.rest = o.rest[len(part):]
	return part, nil
}

// sendTo writes every frame at the pacer's rate. It stops only between frames,
// unless the stream breaks, so a status can always follow.
func (o *outflow) sendTo(ctx context.Context, w io.Writer, pacer *Pacer) error {
	for {
		part, err := o.next(ctx, max(o.free, pacer.quantum()))
		if part == nil {
			return err
		}
		if o.free > 0 {
			o.free -= len(part)
		} else {
			pacer.wait(len(part))
		}
		if _, err := w.Write(part); err != nil {
			return err
		}
	}
}
