package remote

import (
	"bytes"
	"encoding/binary"
	"errors"
	"io"
	"runtime/debug"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/klauspost/compress"
	"github.com/klauspost/compress/zstd"
)

const (
	// deepWindow is how far back a body's zstd stream may refer, and so what its
	// receiver must keep.
	deepWindow = 2 << 20
	// minPackable is about where compression starts to save a packet.
	minPackable = 1000
)

// level is one effort of zstd.
type level struct {
	speed float64 // plain bytes a second, on a quick processor
	// headroom is how much faster than the line it must be to beat the level below,
	// which for text already moves about four plain bytes with each that it sends.
	headroom float64
	encoders sync.Pool
}

func newEncoder(effort zstd.EncoderLevel, window int) *zstd.Encoder {
	// The links have checksums of their own.
	encoder, _ := zstd.NewWriter(nil, zstd.WithEncoderLevel(effort), zstd.WithWindowSize(window),
		zstd.WithEncoderConcurrency(1), zstd.WithEncoderCRC(false), zstd.WithLowerEncoderMem(true))
	return encoder
}

var (
	quick    = &level{250e6, 1.5, sync.Pool{New: func() any { return newEncoder(zstd.SpeedFastest, BulkSize) }}}
	thorough = &level{130e6, 4, sync.Pool{New: func() any { return newEncoder(zstd.SpeedBetterCompression, BulkSize) }}}
	deep     = &level{speed: 35e6, headroom: 6}

	// packers bounds the encoders in use by processors, not by bodies.
	packers = make(chan struct{}, 2)
	// slowdown is how much longer compressing takes here than the levels' speeds say,
	// in hundredths. Whichever level is in use keeps it up to date for all.
	slowdown atomic.Int64
)

func (l *level) keepsUp(lineRate float64) bool {
	return l.speed > l.headroom*lineRate*(1+float64(slowdown.Load())/100)
}

// timed lets one run count for little, since a busy moment says little of the next.
func (l *level) timed(plain int, start time.Time) {
	if plain >= 64<<10 {
		old, seen := slowdown.Load(), int64(100*time.Since(start).Seconds()*l.speed/float64(plain))-100
		slowdown.Store(old + (min(max(seen, 0), 2*old+200)-old)/16)
	}
}

// deepSlot lends the one deep encoder, which is 36 MiB, to one body at a time, and
// gives the memory back when nobody has wanted it for a while.
var deepSlot struct {
	mu      sync.Mutex
	encoder *zstd.Encoder
	taken   bool
	returns int
}

const deepLinger = 20 * time.Second

// compressible judges by a sample from each end and the middle, which costs far
// less than an attempt on data that is compressed already.
func compressible(plain []byte) bool {
	const sample = 2 << 10
	if len(plain) <= 4*sample {
		return len(plain) >= minPackable
	}
	for _, at := range []int{0, len(plain) / 2, len(plain) - sample} {
		if compress.ShannonEntropyBits(plain[at:at+sample]) < sample*8*15/16 {
			return true
		}
	}
	return false
}

// pack compresses, in place, the last frame of b, which begins at start, if that
// makes it arrive sooner on a line of this rate.
func pack(b []byte, start int, lineRate float64) []byte {
	plain := b[start+headerSize:]
	l := thorough
	// On a small payload the better level saves less than waking its tables costs.
	if len(plain) <= chunkSize/2 || !l.keepsUp(lineRate) {
		l = quick
	}
	if !l.keepsUp(lineRate) || !compressible(plain) {
		return b
	}
	scratch := borrow()
	defer buffers.Put(scratch)
	packers <- struct{}{}
	encoder := l.encoders.Get().(*zstd.Encoder)
	began := time.Now()
	out := bytes.NewBuffer(*scratch)
	encoder.ResetContentSize(out, int64(len(plain)))
	_, _ = encoder.Write(plain) // a Buffer takes everything
	_ = encoder.Close()
	*scratch = out.Bytes()
	l.timed(len(plain), began)
	l.encoders.Put(encoder)
	<-packers
	if len(*scratch) >= len(plain) {
		return b
	}
	b[start] |= byte(packed)
	return closeFrame(append(b[:start+headerSize], *scratch...), start)
}

var unpacker, _ = zstd.NewReader(nil, zstd.WithDecoderMaxMemory(MaxFrame), zstd.WithDecoderConcurrency(0))

func unpack(dst, payload []byte) ([]byte, error) {
	dst, err := unpacker.DecodeAll(payload, dst)
	switch {
	case errors.Is(err, zstd.ErrDecoderSizeExceeded), errors.Is(err, zstd.ErrWindowSizeExceeded):
		return nil, errFrameTooLarge
	case err != nil:
		return nil, errMalformed
	}
	return dst, nil
}

// deepWriter compresses the chunks of one bulk body. On a slow line it keeps one
// zstd stream across them, which saves another seventh; otherwise it packs each.
type deepWriter struct {
	encoder *zstd.Encoder
	blocks  bytes.Buffer
}

// compress rewrites b, which is one data frame.
func (w *deepWriter) compress(b []byte, lineRate float64) []byte {
	plain := b[headerSize:]
	if !deep.keepsUp(lineRate) || !compressible(plain) || !w.acquire() {
		return pack(b, 0, lineRate)
	}
	began := time.Now()
	w.blocks.Reset()
	_, _ = w.encoder.Write(plain) // a Buffer takes everything
	_ = w.encoder.Flush()
	deep.timed(len(plain), began)
	b = binary.AppendUvarint(openFrame(b[:0], kindDeep), uint64(len(plain)))
	return closeFrame(append(b, w.blocks.Bytes()...), 0)
}

func (w *deepWriter) acquire() bool {
	deepSlot.mu.Lock()
	defer deepSlot.mu.Unlock()
	if w.encoder == nil && !deepSlot.taken {
		if deepSlot.encoder == nil {
			deepSlot.encoder = newEncoder(zstd.SpeedBestCompression, deepWindow)
		}
		w.encoder, deepSlot.taken = deepSlot.encoder, true
		w.encoder.Reset(&w.blocks)
	}
	return w.encoder != nil
}

func (w *deepWriter) release() {
	if w.encoder == nil {
		return
	}
	deepSlot.mu.Lock()
	defer deepSlot.mu.Unlock()
	deepSlot.taken = false
	deepSlot.returns++
	last := deepSlot.returns
	time.AfterFunc(deepLinger, func() {
		deepSlot.mu.Lock()
		idle := deepSlot.returns == last && !deepSlot.taken
		if idle {
			deepSlot.encoder = nil
		}
		deepSlot.mu.Unlock()
		if idle {
			debug.FreeOSMemory()
		}
	})
}

// deepReader undoes the deep frames of one body.
type deepReader struct {
	decoder *zstd.Decoder
	blocks  bytes.Reader
	plain   []byte
}

func (r *deepReader) expand(payload []byte) ([]byte, error) {
	size, n := binary.Uvarint(payload)
	if n <= 0 || size > MaxFrame {
		return nil, errMalformed
	}
	r.blocks.Reset(payload[n:])
	if r.decoder == nil {
		// With a concurrency of one it starts no goroutine and never reads ahead.
		r.decoder, _ = zstd.NewReader(&r.blocks, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(deepWindow))
	}
	r.plain = slices.Grow(r.plain[:0], int(size))[:size]
	if _, err := io.ReadFull(r.decoder, r.plain); err != nil || r.blocks.Len() > 0 {
		return nil, errMalformed
	}
	return r.plain, nil
}
