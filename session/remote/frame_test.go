package remote

import (
	"bytes"
	"context"
	"errors"
	"io"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/klauspost/compress/zstd"
	"go.uber.org/goleak"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// pacerAt believes in a line of the given rate, and holds nothing back.
func pacerAt(rate float64) *Pacer {
	p := NewPacer(func(Probe) {})
	p.control.capacity = rate
	return p
}

func encodeBody(t testing.TB, plain []byte, rate float64) []byte {
	var wire bytes.Buffer
	pacer := pacerAt(rate)
	body := &source{body: bytes.NewReader(plain), left: int64(len(plain))}
	if err := body.flow(context.Background(), pacer).sendTo(context.Background(), &wire, pacer); err != nil {
		t.Fatal(err)
	}
	return appendStatus(wire.Bytes(), nil)
}

func decodeBody(wire []byte, size int64) ([]byte, error) {
	in := &sink{frames: NewFrameReader(bytes.NewReader(wire)), left: size, limit: 16 << 20}
	return io.ReadAll(&ChunkReader{Next: in.next})
}

func noise(n int) []byte {
	b := make([]byte, n)
	_, _ = rand.NewChaCha8([32]byte{}).Read(b)
	return b
}

func text(n int) []byte {
	words := strings.Fields("func return err nil if for range the a link daemon server stream := { } ( )")
	var b []byte
	for _, pick := range noise(n / 2) {
		b = append(append(b, words[int(pick)%len(words)]...), ' ')
	}
	return b[:n]
}

func TestCompressionSuitsTheLineAndTheData(t *testing.T) {
	mixed := bytes.Join([][]byte{text(300_000), noise(600_000), text(300_000)}, nil)
	for name, c := range map[string]struct {
		plain    []byte
		rate     float64
		first    Kind
		min, max float64
	}{
		"text on a slow line":   {text(1 << 20), 1e3, kindDeep, 0, 0.3},
		"text on a fast line":   {text(1 << 20), 1e10, kindData, 1, 1.001},
		"noise on a slow line":  {noise(1 << 20), 1e3, kindData, 1, 1.001},
		"a mix on a slow line":  {mixed, 1e3, kindDeep, 0.5, 0.7},
		"a little on slow line": {text(100), 1e3, kindData, 1, 1.1},
	} {
		wire := encodeBody(t, c.plain, c.rate)
		ratio := float64(len(wire)) / float64(len(c.plain))
		if got, err := decodeBody(wire, int64(len(c.plain))); err != nil || !bytes.Equal(got, c.plain) || Kind(wire[0]) != c.first || ratio < c.min || ratio > c.max {
			t.Errorf("%s: kind %#x, ratio %.3f, %v", name, wire[0], ratio, err)
		}
	}
}

func TestSecondBodyIsPackedWhileTheDeepEncoderIsTaken(t *testing.T) {
	var holder deepWriter
	holder.acquire()
	defer holder.release()
	plain := text(1 << 20)
	wire := encodeBody(t, plain, 1e3)
	if got, err := decodeBody(wire, UnknownSize); err != nil || !bytes.Equal(got, plain) || Kind(wire[0]) != kindData|packed {
		t.Errorf("kind %#x, %v", wire[0], err)
	}
}

func TestEveryTruncationIsAnError(t *testing.T) {
	plain := text(5000)
	wire := encodeBody(t, plain, 1e3)
	for _, size := range []int64{int64(len(plain)), UnknownSize} {
		for n := range wire {
			if got, err := decodeBody(wire[:n], size); !errors.Is(err, io.ErrUnexpectedEOF) || int64(len(got)) == size {
				t.Fatalf("cut at %d: %d bytes, %v", n, len(got), err)
			}
		}
	}
	for _, size := range []int64{4999, 5001} {
		if _, err := decodeBody(wire, size); CodeOf(err) != CodeProtocol {
			t.Errorf("announced as %d: %v", size, err)
		}
	}
}

func TestOversizedFramesAreRefusedBeforeTheyAreHeld(t *testing.T) {
	bomb := zstd.EncodeTo(nil, make([]byte, 100<<20))
	for name, wire := range map[string][]byte{
		"plain":  {byte(kindData), 0x10, 0, 1},
		"packed": closeFrame(append(openFrame(nil, kindData|packed), bomb...), 0),
	} {
		if _, err := decodeBody(wire, UnknownSize); CodeOf(err) != CodeTooLarge {
			t.Errorf("%s: %v", name, err)
		}
	}
	if _, err := decodeBody(closeFrame(append(append(openFrame(nil, kindDeep), 1), bomb...), 0), UnknownSize); CodeOf(err) != CodeProtocol {
		t.Errorf("deep: %v", err)
	}
}

func TestStringsCarryAnyBytes(t *testing.T) {
	want := "caf\xe9\x00\n%#"
	encoded, err := Encode(want)
	var got string
	if err = errors.Join(err, Decode(encoded, &got)); err != nil || got != want {
		t.Errorf("got %q, %v", got, err)
	}
}

func FuzzBody(f *testing.F) {
	f.Add(encodeBody(f, text(3000), 1e3))
	f.Add(appendStatus(pack(closeFrame(append(openFrame(nil, kindData), text(3000)...), 0), 0, 1), errMalformed))
	f.Add([]byte{byte(kindPiece), 0, 0, 5, 0, byte(kindStatus), 0, 0, 0, byte(kindStatus), 0, 0, 0})
	f.Fuzz(func(t *testing.T, wire []byte) {
		if got, err := decodeBody(wire, 3000); err == nil && len(got) != 3000 {
			t.Errorf("%d bytes passed for 3000", len(got))
		}
		pieces := newGather()
		pieces.drain(NewFrameReader(bytes.NewReader(wire)))
		if got, _ := io.ReadAll(&ChunkReader{Next: pieces.next}); len(got) > len(wire) && !bytes.Contains(wire, []byte{byte(kindPiece | packed)}) {
			t.Errorf("%d bytes from %d", len(got), len(wire))
		}
	})
}

type scriptedStream struct {
	io.Reader
	bytes.Buffer
}

func (s *scriptedStream) Read(p []byte) (int, error) { return s.Reader.Read(p) }
func (s *scriptedStream) Context() context.Context   { return context.Background() }

type anyEndpoint struct{}

func (anyEndpoint) Enter(Scope) error { return nil }
func (anyEndpoint) Leave()            {}

type seekable struct{ *bytes.Reader }

func (seekable) Close() error { return nil }

func fileServer(content []byte) (*Executor, []byte) {
	endpoint := Endpoint[string, string]{Descriptor{ID: "read", Version: 1, Policy: SessionPreferred, SafeRetry: true, Resumable: true}}
	x := NewExecutor(ExecutorConfig{})
	Handle(x, endpoint, func(_ context.Context, name string, _ io.Reader) (Answer[string], error) {
		return Answer[string]{Output: name, Body: seekable{bytes.NewReader(content)}, Size: int64(len(content)), Validator: "v"}, nil
	})
	input, _ := Encode("name")
	opening, _ := AppendFrame(nil, kindEnvelope, Envelope{Endpoint: endpoint.Scope(), TimeLeft: time.Minute, Input: input, Selection: Selection{Offset: 1}})
	return x, opening
}

func serveBytes(x *Executor, opening []byte, pacer *Pacer) *scriptedStream {
	stream := &scriptedStream{Reader: bytes.NewReader(opening)}
	frames := NewFrameReader(stream)
	defer frames.Release()
	x.Serve(stream, frames, anyEndpoint{}, pacer)
	return stream
}

func FuzzExecutor(f *testing.F) {
	x, opening := fileServer(text(2000))
	f.Add(opening)
	f.Add(opening[:9])
	f.Fuzz(func(t *testing.T, opening []byte) {
		var last Kind
		frames := NewFrameReader(&serveBytes(x, opening, pacerAt(1e6)).Buffer)
		for kind, payload, err := frames.Next(); err == nil; kind, payload, err = frames.Next() {
			if last = kind; kind == kindStatus && CodeOf(decodeStatus(payload)) == CodeInternal {
				t.Error("bad input was taken for a fault of ours")
			}
		}
		if last != kindStatus {
			t.Errorf("the reply ends with kind %d", last)
		}
	})
}

func BenchmarkServeSmallRead(b *testing.B) {
	x, opening := fileServer(text(4096))
	pacer := pacerAt(1e10)
	b.ReportAllocs()
	for b.Loop() {
		serveBytes(x, opening, pacer)
	}
}

func BenchmarkBody(b *testing.B) {
	plain := text(8 << 20)
	for name, rate := range map[string]float64{"deep": 1e3, "packed": 10e6, "plain": 1e10} {
		b.Run(name, func(b *testing.B) {
			b.SetBytes(int64(len(plain)))
			for b.Loop() {
				if _, err := decodeBody(encodeBody(b, plain, rate), int64(len(plain))); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
