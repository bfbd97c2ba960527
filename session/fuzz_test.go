package session

import (
	"bytes"
	"context"
	"errors"
	"sync/atomic"
	"testing"
	"time"

	"github.com/agentteam/agentteam/quictransport"
	"github.com/agentteam/agentteam/session/remote"
)

func FuzzAGreetingIsAgreedOnOrRefused(f *testing.F) {
	for _, g := range []Greeting{{Protocol: 1, Process: "p", Endpoints: []remote.Scope{{ID: "e", Version: 1}}}, {Protocol: 9, Oldest: 2}} {
		payload, _ := remote.Encode(g)
		f.Add([]byte(payload))
	}
	server := NewServer(ServerConfig{})
	defer server.Close()
	f.Fuzz(func(t *testing.T, payload []byte) {
		greeting, protocol, err := server.agree(payload)
		if refusal, ok := errors.AsType[*quictransport.Refusal](err); err != nil && (!ok || len(refusal.Message) > 1000) {
			t.Errorf("%v is no short refusal", err)
		}
		if err == nil && (protocol < OldestProtocol || protocol > min(Protocol, greeting.Protocol) || protocol < greeting.Oldest) {
			t.Errorf("they agreed on %d after %+v", protocol, greeting)
		}
	})
}

// idleConn has only what a link needs that opens no stream.
type idleConn struct {
	quictransport.ServerConn
	ctx context.Context
}

func (c idleConn) Context() context.Context { return c.ctx }
func (idleConn) Stats() quictransport.Stats { return quictransport.Stats{} }

// Time limits are multiples of the round trip, so no message may take that out of its range.
func FuzzControlMessagesKeepTheRoundTripInRange(f *testing.F) {
	pacer := remote.NewPacer(func(remote.Probe) {})
	for _, seed := range []struct {
		kind remote.Kind
		body any
	}{
		{kindBeat, beat{Line: Line{RoundTrip: -time.Hour}}}, {kindProbe, pacer.Probe()}, {kindEcho, pacer.Answer(pacer.Probe(), 1)},
		{kindCancel, remote.Ticket{}}, {kindGoodbye, errStopping}, {kindMessage, message{Name: "say", Body: []byte("ax")}},
	} {
		frame, _ := remote.AppendFrame(nil, seed.kind, seed.body)
		f.Add(bytes.Repeat(frame, 2))
	}
	executor := remote.NewExecutor(remote.ExecutorConfig{})
	f.Fuzz(func(t *testing.T, stream []byte) {
		link := newLink(Peer{}, Greeting{}, welcome{}, idleConn{ctx: t.Context()}, new(traffic))
		link.crowd = new(atomic.Int64)
		defer link.silence.Stop()
		client := NewClient(ClientConfig{Executor: executor})
		Command[string]{Name: "say"}.Handle(client, func(*Generation, string) {})
		generation := &Generation{client: client}
		client.current.Store(generation)
		for _, handle := range []func(remote.Kind, []byte) error{link.control, generation.handle} {
			frames := remote.NewFrameReader(bytes.NewReader(stream))
			_ = readFrames(frames, handle) // It ends only with an error.
			frames.Release()
		}
		if min(link.RTT(), generation.RTT()) < 0 || max(link.RTT(), generation.RTT()) > maxRoundTrip {
			t.Errorf("the server's is %v and the daemon's %v", link.RTT(), generation.RTT())
		}
	})
}
