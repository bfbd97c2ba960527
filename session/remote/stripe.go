package remote

import (
	"bytes"
	"context"
	"encoding/binary"
	"io"
	"sync"
)

// QUIC's congestion control takes random loss for congestion, so on a lossy line
// one connection fills only a part of it. A striped body is cut into numbered
// pieces, and each goes to whichever of several links, its lanes, can take it
// first. The pacer still bounds their sum.

const (
	// gatherWindow is how far ahead of its reader a striped body is buffered.
	gatherWindow = 1 << 20
	// pieceCost is what holding a piece takes beside its bytes.
	pieceCost = 128
)

// stripe deals out one body's frames.
type stripe struct {
	ctx    context.Context
	pacer  *Pacer
	turn   chan struct{} // guards the rest, and is held while the source is slow
	flow   *outflow
	offset uint64
	ended  bool
	status error
}

func newStripe(ctx context.Context, flow *outflow, pacer *Pacer) *stripe {
	return &stripe{ctx: ctx, pacer: pacer, flow: flow, turn: make(chan struct{}, 1)}
}

// sendTo makes w a lane until the body's own status has been dealt out.
func (s *stripe) sendTo(w io.Writer) error {
	var piece []byte
	for {
		if piece = s.appendPiece(piece[:0]); piece == nil {
			return nil
		}
		if _, err := w.Write(piece); err != nil {
			return err
		}
	}
}

// result is how the body ended.
func (s *stripe) result() error {
	s.turn <- struct{}{}
	defer func() { <-s.turn }()
	return s.status
}

func (s *stripe) appendPiece(dst []byte) []byte {
	s.turn <- struct{}{}
	defer func() { <-s.turn }()
	if s.ended {
		return nil
	}
	part, err := s.flow.next(s.ctx, s.pacer.quantum())
	if part == nil {
		part, s.ended, s.status = appendStatus(nil, err), true, err
	}
	s.pacer.wait(len(part))
	dst = binary.AppendUvarint(openFrame(dst, kindPiece), s.offset)
	s.offset += uint64(len(part))
	return closeFrame(append(dst, part...), 0)
}

// gather puts pieces back in order. Any lane's failure is the body's.
type gather struct {
	mu       sync.Mutex
	changed  sync.Cond
	pieces   map[uint64][]byte
	buffered int
	offset   uint64
	lanes    int
	err      error
}

func newGather() *gather {
	g := &gather{pieces: map[uint64][]byte{}, lanes: 1}
	g.changed.L = &g.mu
	return g
}

func (g *gather) addLane() {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.lanes++
}

// drain reads one lane to its status, and reports whether that came.
func (g *gather) drain(frames *FrameReader) (settled bool) {
	var err error
	for err == nil && !settled {
		var kind Kind
		var payload []byte
		switch kind, payload, err = frames.Next(); {
		case err != nil:
		case kind == kindStatus:
			settled = true // the body's own status is among the pieces
		case kind == kindPiece:
			err = g.put(payload)
		default:
			err = errMalformed
		}
	}
	g.endLane(err)
	return settled
}

func (g *gather) endLane(err error) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.lanes--; g.err == nil {
		g.err = err
	}
	g.changed.Broadcast()
}

func (g *gather) put(payload []byte) error {
	offset, n := binary.Uvarint(payload)
	if n <= 0 || n == len(payload) {
		return errMalformed
	}
	g.mu.Lock()
	defer g.mu.Unlock()
	// Each lane is in order, so the piece that is due is never behind one that waits.
	for g.err == nil && g.buffered > gatherWindow && (offset != g.offset || g.pieces[offset] != nil) {
		g.changed.Wait()
	}
	if g.err != nil {
		return g.err
	}
	if offset < g.offset || g.pieces[offset] != nil {
		return errMalformed
	}
	g.pieces[offset] = bytes.Clone(payload[n:])
	g.buffered += len(payload) - n + pieceCost
	g.changed.Broadcast()
	return nil
}

func (g *gather) next() ([]byte, error) {
	g.mu.Lock()
	defer g.mu.Unlock()
	for g.pieces[g.offset] == nil {
		if g.err != nil {
			return nil, g.err
		}
		if g.lanes == 0 {
			return nil, io.ErrUnexpectedEOF
		}
		g.changed.Wait()
	}
	piece := g.pieces[g.offset]
	delete(g.pieces, g.offset)
	g.offset += uint64(len(piece))
	g.buffered -= len(piece) + pieceCost
	g.changed.Broadcast()
	return piece, nil
}

func (g *gather) abort() {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.err == nil {
		g.err = io.ErrClosedPipe
	}
	g.changed.Broadcast()
}
