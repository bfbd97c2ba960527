package quictransport_test

import (
	"errors"
	"io"
	"sync"
	"testing"
	"time"

	"go.uber.org/goleak"

	qt "github.com/agentteam/agentteam/quictransport"
	"github.com/agentteam/agentteam/quictransport/transporttest"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

var hello = qt.Hello{Bearer: "key", Payload: []byte("hello\xff")}

// door accepts the bearer "key", answers with the payload, and keeps the links.
type door struct {
	*transporttest.Site
	conns chan qt.ServerConn
}

func openDoor(t *testing.T, line *transporttest.Line, prepare ...func(*transporttest.Site)) *door {
	d := &door{transporttest.NewSite(t, line), make(chan qt.ServerConn, 100)}
	for _, p := range prepare {
		p(d.Site)
	}
	d.Start(d.judge, d.judge)
	return d
}

func (d *door) judge(offer *qt.Offer) {
	if offer.Bearer != "key" {
		offer.Refuse(&qt.Refusal{Code: "NO", Message: "Not that key."})
	} else if conn, err := offer.Accept(offer.Payload); err == nil {
		d.conns <- conn
	}
}

type dialFunc func(*testing.T, *qt.Dialer, qt.Hello) (*qt.Link, error)

func dialSession(t *testing.T, d *qt.Dialer, h qt.Hello) (*qt.Link, error) {
	link, err := d.DialSession(t.Context(), h, 10*time.Second)
	return closing(t, link), err
}

func dialRequest(t *testing.T, d *qt.Dialer, h qt.Hello) (*qt.Link, error) {
	link, err := d.DialRequest(t.Context(), h, 40*time.Millisecond)
	return closing(t, link), err
}

func closing(t *testing.T, link *qt.Link) *qt.Link {
	if link != nil {
		t.Cleanup(func() { _ = link.Close() })
	}
	return link
}

func serve(t *testing.T, link *qt.Link, handle func(qt.Stream)) {
	var serving sync.WaitGroup
	serving.Go(func() { link.Serve(handle) })
	t.Cleanup(func() {
		_ = link.Close()
		serving.Wait()
	})
}

func echo(s qt.Stream) { _, _ = io.Copy(s, s) }

func open(t *testing.T, conn qt.ServerConn, first string) io.ReadWriteCloser {
	stream := must(conn.OpenStream(t.Context()))
	must(stream.Write([]byte(first)))
	return stream
}

func roundTrip(t *testing.T, conn qt.ServerConn, text string) {
	t.Helper()
	stream := must(conn.OpenStream(t.Context()))
	defer stream.Close()
	go func() { _, _ = stream.Write([]byte(text)) }()
	got := make([]byte, len(text))
	if n, err := io.ReadFull(stream, got); err != nil || string(got) != text {
		t.Errorf("echo of %d bytes gave %d bytes, %v", len(text), n, err)
	}
}

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func wantCause(t *testing.T, err error, want qt.Cause) {
	t.Helper()
	if failure, ok := errors.AsType[*qt.DialError](err); !ok || failure.Cause != want {
		t.Fatalf("got %#v (%v), want the cause %s", err, err, want)
	}
}
