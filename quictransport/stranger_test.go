package quictransport_test

import (
	"crypto/tls"
	"net"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/quic-go/quic-go"

	qt "github.com/agentteam/agentteam/quictransport"
	"github.com/agentteam/agentteam/quictransport/transporttest"
)

// stranger shakes hands with the door and says nothing.
func stranger(t *testing.T, d *door, line *transporttest.Line, alpn string) *quic.Conn {
	socket, _ := line.ListenPacket()
	transport := &quic.Transport{Conn: socket}
	t.Cleanup(func() { _, _ = transport.Close(), socket.Close() })
	address, _ := net.ResolveUDPAddr("udp", strings.TrimPrefix(d.URL, "https://"))
	conn, err := transport.Dial(t.Context(), address, &tls.Config{InsecureSkipVerify: true, NextProtos: []string{alpn}}, &quic.Config{KeepAlivePeriod: time.Second})
	if err != nil {
		t.Fatal(err)
	}
	return conn
}

func TestStrangersOnQUICAreBounded(t *testing.T) {
	for _, alpn := range []string{"h3", "agentteam-erl/1"} {
		synctest.Test(t, func(t *testing.T) {
			line := transporttest.NewLine(transporttest.Conditions{RoundTrip: 10 * time.Millisecond})
			d := openDoor(t, line)
			link, err := dialSession(t, d.Dialer(qt.QUIC), hello)
			if err != nil {
				t.Fatal(err)
			}
			silent, loud := stranger(t, d, line, alpn), stranger(t, d, line, alpn)
			// Nothing reads these: they name a session that will never be.
			for range 2 {
				if stream, err := loud.OpenUniStream(); err == nil {
					go func() { _, _ = stream.Write(append([]byte{0x40, 0x54, 4}, make([]byte, 1<<20)...)) }()
				}
			}
			time.Sleep(2 * time.Second)
			if loud.Context().Err() == nil || silent.Context().Err() != nil {
				t.Errorf("%s after 2 s: loud %v, silent %v", alpn, loud.Context().Err(), silent.Context().Err())
			}
			time.Sleep(9 * time.Second)
			if silent.Context().Err() == nil || link.Context().Err() != nil {
				t.Errorf("%s after 11 s: silent %v, the link %v", alpn, silent.Context().Err(), link.Context().Err())
			}
		})
	}
}

func TestAMachineGetsPastStrangersOnQUIC(t *testing.T) {
	defer qt.SetQUICSeats(4)()
	synctest.Test(t, func(t *testing.T) {
		line := transporttest.NewLine(transporttest.Conditions{RoundTrip: 10 * time.Millisecond})
		d := openDoor(t, line)
		first, _ := stranger(t, d, line, "h3"), stranger(t, d, line, "h3")
		_, err := dialSession(t, d.Dialer(qt.QUIC), hello)
		if err == nil || !qt.Explain(err).TurnedAway() {
			t.Fatalf("a third connection from one address: %v", err)
		}
		time.Sleep(2 * time.Second)
		// The later dials find the seats that the earlier ones gave up.
		for _, dial := range []dialFunc{dialSession, dialRequest, dialSession, dialRequest} {
			if _, err := dial(t, d.Dialer(qt.QUIC), hello); err != nil {
				t.Fatal(err)
			}
		}
		if first.Context().Err() == nil {
			t.Error("the oldest stranger kept its connection")
		}
	})
}
