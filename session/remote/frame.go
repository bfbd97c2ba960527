package remote

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"io"
	"slices"
	"sync"

	"github.com/fxamacker/cbor/v2"
)

// MaxFrame bounds the payload of a frame, before and after decompression.
const MaxFrame = 1 << 20

// Kind is the first byte of a frame. Three more give the length of its payload.
type Kind byte

// A Remote Request, in order. The server sends the envelope and, if the envelope
// says so, a body. The daemon sends accepted, a head and a body. A body is any
// number of data or deep frames and then a status, which the daemon may also send
// in place of any frame to give up.
const (
	kindEnvelope Kind = iota + 1
	kindAccepted
	kindHead
	kindData  // plain bytes
	kindDeep  // their count, then the next blocks of the body's one zstd stream
	kindPiece // an offset, then that part of a striped body's frames
	kindStatus

	// KindSession is the first of the kinds that package session defines.
	KindSession Kind = 0x20

	// packed marks a payload that is a zstd frame of its own.
	packed Kind = 0x80
)

const headerSize = 4

var (
	errFrameTooLarge = Errorf(CodeTooLarge, "A message on the link is over the limit of 1 MiB. Ask for less at a time.")
	errMalformed     = Errorf(CodeProtocol, "The other end sent something that this one cannot read. Run the same version of agentteam on both.")
)

// Paths are strings, and need not be UTF-8.
var (
	encoding, _ = cbor.EncOptions{Time: cbor.TimeRFC3339NanoUTC}.UserBufferEncMode()
	decoding, _ = cbor.DecOptions{UTF8: cbor.UTF8DecodeInvalid}.DecMode()
)

// Encode returns v as the payload of a frame would hold it.
func Encode(v any) (cbor.RawMessage, error) { return encoding.Marshal(v) }

// Decode reads what [Encode] wrote.
func Decode(payload []byte, into any) error {
	if decoding.Unmarshal(payload, into) != nil {
		return errMalformed
	}
	return nil
}

// AppendFrame appends a frame that holds v, or nothing but its kind if v is nil.
func AppendFrame(dst []byte, kind Kind, v any) ([]byte, error) {
	buffer := bytes.NewBuffer(openFrame(dst, kind))
	if v != nil {
		if err := encoding.MarshalToBuffer(v, buffer); err != nil {
			return dst, err
		}
	}
	if buffer.Len()-len(dst)-headerSize > MaxFrame {
		return dst, errFrameTooLarge
	}
	return closeFrame(buffer.Bytes(), len(dst)), nil
}

func openFrame(dst []byte, kind Kind) []byte { return append(dst, byte(kind), 0, 0, 0) }

// closeFrame fills in the length of the frame that runs from start to the end.
func closeFrame(b []byte, start int) []byte {
	binary.BigEndian.PutUint32(b[start:], uint32(b[start])<<24|uint32(len(b)-start-headerSize))
	return b
}

// FrameReader reads the frames of one stream.
type FrameReader struct {
	buffered *bufio.Reader
	large    []byte
	unpacked []byte
}

var frameReaders = sync.Pool{New: func() any { return &FrameReader{buffered: bufio.NewReaderSize(nil, 4608)} }}

// NewFrameReader starts reading r. It may read ahead.
func NewFrameReader(r io.Reader) *FrameReader {
	frames := frameReaders.Get().(*FrameReader)
	frames.buffered.Reset(r)
	return frames
}

// NewQuietFrameReader is for a stream that stays open and mostly waits. It holds little,
// and is not to be released.
func NewQuietFrameReader(r io.Reader) *FrameReader {
	return &FrameReader{buffered: bufio.NewReaderSize(r, 256)}
}

// Release gives up the reader and every payload that it returned.
func (r *FrameReader) Release() {
	r.buffered.Reset(nil)
	frameReaders.Put(r)
}

// Peek returns the kind of the next frame without consuming it.
func (r *FrameReader) Peek() (Kind, error) {
	first, err := r.buffered.Peek(1)
	if err != nil {
		return 0, err
	}
	return Kind(first[0]) &^ packed, nil
}

// Next returns a frame, whose payload is valid until the next call. A frame that
// breaks the rules gives an [Error]; any other error is the stream's.
func (r *FrameReader) Next() (Kind, []byte, error) {
	header, err := r.take(headerSize)
	if err != nil {
		return 0, nil, err
	}
	kind, size := Kind(header[0]), int(binary.BigEndian.Uint32(header)&0xffffff)
	if size > MaxFrame {
		return 0, nil, errFrameTooLarge
	}
	payload, err := r.take(size)
	if err != nil || kind&packed == 0 {
		return kind, payload, err
	}
	r.unpacked, err = unpack(r.unpacked[:0], payload)
	return kind &^ packed, r.unpacked, err
}

// take returns the next n bytes. No stream ends where a frame is expected, so
// even a clean end is unexpected.
func (r *FrameReader) take(n int) (b []byte, err error) {
	if n <= r.buffered.Size() {
		if b, err = r.buffered.Peek(n); err == nil {
			_, err = r.buffered.Discard(n)
		}
	} else {
		r.large = slices.Grow(r.large[:0], n)[:n]
		b = r.large
		_, err = io.ReadFull(r.buffered, b)
	}
	if err == io.EOF {
		err = io.ErrUnexpectedEOF
	}
	return b, err
}

// buffers holds the byte slices in which frames are built.
var buffers = sync.Pool{New: func() any { return new([]byte) }}

func borrow() *[]byte {
	b := buffers.Get().(*[]byte)
	*b = (*b)[:0]
	return b
}
