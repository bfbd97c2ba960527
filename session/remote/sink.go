package remote

import (
	"io"
)

// sink turns the frames of a body back into its bytes.
type sink struct {
	frames *FrameReader
	deep   deepReader
	left   int64 // or UnknownSize
	limit  int64 // zero for none
	got    int64
	// settled is set once the sender's status has arrived.
	settled bool
	err     error
	held    *[]byte // borrowed
}

// next returns some bytes, valid until the next call, or io.EOF after a good
// status. The last bytes of a known length are held back until that status, so
// nobody can take a failed body for a whole one.
func (s *sink) next() ([]byte, error) {
	if s.err != nil {
		return nil, s.err
	}
	chunk, err := s.nextFrame()
	if s.err = err; err != nil || s.left != 0 {
		return chunk, err
	}
	s.held = borrow()
	*s.held = append(*s.held, chunk...)
	if _, s.err = s.nextFrame(); s.err != io.EOF {
		return nil, s.err
	}
	return *s.held, nil
}

func (s *sink) nextFrame() ([]byte, error) {
	kind, chunk, err := s.frames.Next()
	if err == nil && kind == kindDeep {
		chunk, err = s.deep.expand(chunk)
	}
	switch {
	case err != nil:
		return nil, err
	case kind == kindStatus:
		s.settled = true
		if err := decodeStatus(chunk); err != nil {
			return nil, err
		}
		if s.left > 0 {
			return nil, errMalformed
		}
		return nil, io.EOF
	case kind != kindData && kind != kindDeep, len(chunk) == 0, s.left != UnknownSize && int64(len(chunk)) > s.left:
		return nil, errMalformed
	}
	if s.got += int64(len(chunk)); s.limit > 0 && s.got > s.limit {
		return nil, errBodyTooLarge(s.limit)
	}
	if s.left != UnknownSize {
		s.left -= int64(len(chunk))
	}
	return chunk, nil
}

// ChunkReader makes an [io.Reader] and an [io.WriterTo] of a function that returns
// one chunk after another, each valid until the next.
type ChunkReader struct {
	Next func() ([]byte, error)
	rest []byte
}

func (r *ChunkReader) Read(p []byte) (n int, err error) {
	if len(r.rest) == 0 {
		r.rest, err = r.Next()
	}
	n = copy(p, r.rest)
	r.rest = r.rest[n:]
	return n, err
}

// WriteTo hands each chunk to w without copying it.
func (r *ChunkReader) WriteTo(w io.Writer) (written int64, err error) {
	for err == nil {
		if len(r.rest) == 0 {
			if r.rest, err = r.Next(); err == io.EOF {
				return written, nil
			}
			continue
		}
		var n int
		n, err = w.Write(r.rest)
		written += int64(n)
		r.rest = r.rest[n:]
	}
	return written, err
}
