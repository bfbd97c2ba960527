package elastic_test

import (
	"context"
	"fmt"
	"io"
	"log"
	"net"
	"strings"

	"github.com/agentteam/agentteam/elastic"
	"github.com/agentteam/agentteam/elastic/desktop"
	"github.com/agentteam/agentteam/quictransport"
	"github.com/agentteam/agentteam/session"
	"github.com/agentteam/agentteam/session/remote"
)

// shout is an endpoint of the program's own. Both ends share its description.
var shout = remote.Endpoint[string, string]{Descriptor: remote.Descriptor{
	ID: "text.shout", Version: 1, Policy: remote.ElasticRequired, SafeRetry: true,
}}

// A server calls a function on a machine that only ever dials out.
func Example() {
	ctx, stop := context.WithCancel(context.Background())
	defer stop()

	// The server. It would mount transport on an HTTPS listener too, for networks
	// that block UDP.
	identity := must(quictransport.NewIdentity())
	sessions := session.NewServer(session.ServerConfig{
		Authenticate: func(_ context.Context, key string) (session.Peer, error) {
			if key != "the laptop's key" {
				return session.Peer{}, session.ErrUnknownKey
			}
			return session.Peer{Machine: "laptop"}, nil
		},
	})
	invoker := must(elastic.NewInvoker(elastic.Config{Sessions: sessions, Registry: must(remote.NewRegistry(shout.Descriptor))}))
	transport := quictransport.NewServer(quictransport.ServerConfig{Identity: identity, Session: sessions.Accept, Request: invoker.Accept})
	socket := must(net.ListenPacket("udp", "127.0.0.1:0"))
	go func() { _ = transport.ServeUDP(socket) }()
	defer socket.Close()
	defer transport.Close()
	defer sessions.Close()
	defer invoker.Close()

	// The daemon.
	executor := remote.NewExecutor(remote.ExecutorConfig{})
	remote.Handle(executor, shout, func(_ context.Context, text string, _ io.Reader) (remote.Answer[string], error) {
		return remote.Answer[string]{Output: strings.ToUpper(text)}, nil
	})
	dialer := must(quictransport.NewDialer(quictransport.DialerConfig{URL: "https://" + socket.LocalAddr().String(), Pin: identity.Pin()}))
	client := session.NewClient(session.ClientConfig{Dialer: dialer, Key: "the laptop's key", Executor: executor})
	desktop.Attach(client)
	go client.Run(ctx)
	_ = client.Await(ctx)

	for range 2 {
		reply := must(elastic.Call(ctx, invoker, "laptop", shout, "hello", elastic.Options{}))
		fmt.Println(reply.Output, "over a", reply.Route.Link, reply.Route.Carrier, "link")
	}
	// Output:
	// HELLO over a demand quic link
	// HELLO over a reused quic link
}

func must[T any](v T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return v
}
