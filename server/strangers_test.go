package server_test

import (
	"errors"
	"io"
	"net"
	"testing"
	"time"

	"github.com/agentteam/agentteam/quictransport"
	"github.com/agentteam/agentteam/quictransport/lobby"
	"github.com/agentteam/agentteam/server"
	"github.com/agentteam/agentteam/session"
	"github.com/agentteam/agentteam/session/remote"
)

func TestStrangersOnTCPLockNobodyOut(t *testing.T) {
	t.Parallel()
	r := start(t, server.Config{})
	greeting := must(remote.Encode(session.Greeting{Protocol: session.Protocol}))
	link := func(name string, carrier quictransport.Carrier) *quictransport.Link {
		dialer := must(quictransport.NewDialer(quictransport.DialerConfig{URL: "https://" + r.Addr().String(), Pin: r.data.Pin(), Carrier: carrier}))
		link := must(dialer.DialSession(t.Context(), quictransport.Hello{Bearer: must(r.data.MachineKey(t.Context(), name)), Payload: greeting}, time.Minute))
		t.Cleanup(func() { link.Close() })
		go link.Serve(func(stream quictransport.Stream) { _, _ = io.Copy(io.Discard, stream) })
		return link
	}
	early := link("early", quictransport.WebSocket)

	// One more than an address may have, so one is turned away or takes the seat of another.
	ended := make(chan error, 513)
	for range cap(ended) {
		conn := must(net.Dial("tcp", r.Addr().String()))
		defer conn.Close()
		go func() {
			_ = conn.SetReadDeadline(time.Now().Add(10 * time.Second))
			_, err := conn.Read(make([]byte, 1))
			ended <- err
		}()
	}
	if err := <-ended; !errors.Is(err, io.EOF) {
		t.Fatalf("every stranger was kept: %v", err)
	}
	time.Sleep(lobby.Grace)
	link("late", quictransport.HTTP2)
	if machines, err := r.client().Machines(t.Context()); err != nil || len(machines) != 2 || early.Context().Err() != nil {
		t.Errorf("beside strangers: %v, %v; the early link: %v", machines, err, early.Context().Err())
	}
}
