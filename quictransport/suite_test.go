package quictransport_test

import (
	"bytes"
	"errors"
	"io"
	"strings"
	"sync"
	"testing"

	qt "github.com/agentteam/agentteam/quictransport"
	"github.com/agentteam/agentteam/quictransport/transporttest"
)

// onEveryLink runs a test on real sockets, for both kinds of link on each carrier.
func onEveryLink(t *testing.T, test func(t *testing.T, d *door, dialer *qt.Dialer, dial dialFunc)) {
	for _, carrier := range transporttest.Carriers {
		for kind, dial := range map[string]dialFunc{"session": dialSession, "request": dialRequest} {
			t.Run(string(carrier)+"/"+kind, func(t *testing.T) {
				d := openDoor(t, nil)
				test(t, d, d.Dialer(carrier), dial)
			})
		}
	}
}

func onEveryOpenLink(t *testing.T, test func(t *testing.T, server qt.ServerConn, client *qt.Link)) {
	onEveryLink(t, func(t *testing.T, d *door, dialer *qt.Dialer, dial dialFunc) {
		client := must(dial(t, dialer, hello))
		test(t, <-d.conns, client)
	})
}

func TestHelloIsAnswered(t *testing.T) {
	onEveryOpenLink(t, func(t *testing.T, server qt.ServerConn, client *qt.Link) {
		if string(client.Answer) != string(hello.Payload) || client.Carrier() != server.Carrier() || !strings.Contains(t.Name(), string(client.Carrier())) {
			t.Errorf("answer %q on %s and %s", client.Answer, client.Carrier(), server.Carrier())
		}
		<-server.Confirmed()
	})
}

func TestRefusalArrivesWhole(t *testing.T) {
	onEveryLink(t, func(t *testing.T, _ *door, dialer *qt.Dialer, dial dialFunc) {
		_, err := dial(t, dialer, qt.Hello{Bearer: "other"})
		if refusal, ok := errors.AsType[*qt.Refusal](err); !ok || *refusal != (qt.Refusal{Code: "NO", Message: "Not that key."}) {
			t.Fatalf("got %v", err)
		}
	})
}

func TestWrongPinIsUntrustedAndSeesNoBearer(t *testing.T) {
	onEveryLink(t, func(t *testing.T, d *door, _ *qt.Dialer, dial dialFunc) {
		config := d.DialerConfig(must(qt.ParseCarrier(strings.Split(t.Name(), "/")[1])))
		config.Pin[0]++
		_, err := dial(t, must(qt.NewDialer(config)), hello)
		wantCause(t, err, qt.CauseUntrusted)
		if len(d.conns) > 0 {
			t.Error("the hello was sent")
		}
	})
}

func TestStreamsOutnumberTheLimitOverTime(t *testing.T) {
	onEveryOpenLink(t, func(t *testing.T, server qt.ServerConn, client *qt.Link) {
		serve(t, client, echo)
		var callers sync.WaitGroup
		for range 10 {
			callers.Go(func() {
				for i := range 50 {
					roundTrip(t, server, strings.Repeat("x", 1+i*100))
				}
			})
		}
		callers.Wait()
	})
}

func TestDuplexStream(t *testing.T) {
	onEveryOpenLink(t, func(t *testing.T, server qt.ServerConn, client *qt.Link) {
		serve(t, client, echo)
		stream := open(t, server, "a")
		defer stream.Close()
		for _, want := range []string{"a", "b", "c"} {
			got := make([]byte, 1)
			if _, err := io.ReadFull(stream, got); err != nil || string(got) != want {
				t.Fatalf("got %q, %v; want %q", got, err, want)
			}
			must(stream.Write([]byte{want[0] + 1}))
		}
	})
}

func TestDaemonAnswersBeforeTheServerHasFinished(t *testing.T) {
	onEveryOpenLink(t, func(t *testing.T, server qt.ServerConn, client *qt.Link) {
		serve(t, client, func(s qt.Stream) {
			_, _ = s.Read(make([]byte, 1))
			_, _ = s.Write([]byte("no"))
		})
		stream := open(t, server, "a")
		written := make(chan struct{})
		go func() {
			defer close(written)
			for err := error(nil); err == nil; {
				_, err = stream.Write(make([]byte, 64<<10))
			}
		}()
		got := make([]byte, 2)
		if _, err := io.ReadFull(stream, got); err != nil || string(got) != "no" {
			t.Errorf("got %q, %v", got, err)
		}
		_ = stream.Close()
		<-written
	})
}

func TestClosingAStreamEndsItOnTheDaemon(t *testing.T) {
	onEveryOpenLink(t, func(t *testing.T, server qt.ServerConn, client *qt.Link) {
		began, ended := make(chan struct{}), make(chan struct{})
		serve(t, client, func(s qt.Stream) {
			close(began)
			<-s.Context().Done()
			close(ended)
		})
		stream := open(t, server, "a")
		<-began
		_ = stream.Close()
		<-ended
		if _, err := stream.Read(make([]byte, 1)); err == nil {
			t.Error("a closed stream can be read")
		}
	})
}

func TestStalledReadersHoldUpNobody(t *testing.T) {
	onEveryOpenLink(t, func(t *testing.T, server qt.ServerConn, client *qt.Link) {
		// Together they hold more than any library's default window for a connection.
		const stalled, each = 40, 500 << 10
		var filled sync.WaitGroup
		filled.Add(stalled)
		serve(t, client, func(s qt.Stream) {
			first := make([]byte, 1)
			if _, _ = s.Read(first); string(first) != "!" {
				_, _ = io.Copy(s, io.MultiReader(bytes.NewReader(first), s))
				return
			}
			_, err := s.Write(make([]byte, each))
			for filled.Done(); err == nil; {
				_, err = s.Write(make([]byte, 32<<10))
			}
		})
		for range stalled {
			defer open(t, server, "!").Close()
		}
		filled.Wait()
		roundTrip(t, server, strings.Repeat("y", 1<<20))
	})
}

func TestEitherEndClosingEndsBoth(t *testing.T) {
	for _, closer := range []string{"server", "client"} {
		t.Run(closer, func(t *testing.T) {
			onEveryOpenLink(t, func(t *testing.T, server qt.ServerConn, client *qt.Link) {
				began := make(chan struct{})
				serve(t, client, func(s qt.Stream) {
					close(began)
					<-s.Context().Done()
				})
				stream := open(t, server, "a")
				defer stream.Close()
				<-began
				_ = map[string]qt.Conn{"server": server, "client": client}[closer].Close()
				<-server.Context().Done()
				<-client.Context().Done()
				if _, err := server.OpenStream(t.Context()); err == nil {
					t.Error("a closed link opened a stream")
				}
			})
		})
	}
}

func TestProbeReachesTheServerWithoutMakingALink(t *testing.T) {
	d := openDoor(t, nil)
	for _, carrier := range transporttest.Carriers {
		if result, err := d.Dialer(qt.Auto).Probe(t.Context(), carrier); err != nil || result.Narrow {
			t.Errorf("%s: %+v, %v", carrier, result, err)
		}
	}
	if len(d.conns) > 0 {
		t.Error("a probe was handed to the judge")
	}
}
