package session_test

import (
	"errors"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	qt "github.com/agentteam/agentteam/quictransport"
	"github.com/agentteam/agentteam/session"
	"github.com/agentteam/agentteam/session/remote"
)

// speak restarts the server with one range, and gives the next daemon another.
func (w *world) speak(server, daemon session.Protocols) {
	w.stop()
	w.serverSpeaks, w.daemonSpeaks = server, daemon
	w.start()
}

func protocols(oldest, newest int) session.Protocols {
	return session.Protocols{Oldest: oldest, Newest: newest}
}

func TestEndsAgreeOnTheNewestProtocolOfBoth(t *testing.T) {
	for _, c := range []struct {
		server, daemon session.Protocols
		want           int
	}{{protocols(1, 3), protocols(2, 5), 3}, {protocols(2, 5), protocols(1, 2), 2}, {protocols(1, 9), session.Protocols{}, session.Protocol}} {
		onEveryCarrier(t, conditions{}, func(w *world, carrier qt.Carrier) {
			w.speak(c.server, c.daemon)
			w.server.Announce("tea")
			ask, heard := session.Command[int]{Name: "ask"}, make(chan *session.Generation, 1)
			_, link := w.connect(carrier, func(c *session.Client) { ask.Handle(c, func(g *session.Generation, _ int) { heard <- g }) })
			if err := ask.Send(link, 0); err != nil {
				w.Fatal(err)
			}
			if g := <-heard; g.Protocol() != c.want || link.Protocol() != c.want || !g.Has("tea") || g.Has("coffee") {
				w.Errorf("%+v: the daemon speaks %d and the server %d; tea is %v", c, g.Protocol(), link.Protocol(), g.Has("tea"))
			}
		})
	}
}

func TestWithoutACommonProtocolTheOlderEndIsNamed(t *testing.T) {
	for want, ends := range map[string][2]session.Protocols{
		`protocols 3 to 4, and this daemon (version "1.2.3") speaks protocols 1 to 2. Update agentteam on this machine.`: {protocols(3, 4), protocols(1, 2)},
		`protocol 1, and this daemon (version "1.2.3") speaks protocols 2 to 3. Update agentteam on the server.`:         {protocols(1, 1), protocols(2, 3)},
	} {
		simulate(t, conditions{}, func(w *world) {
			w.speak(ends[0], ends[1])
			d := w.daemon(w.site.DialerConfig(qt.Auto))
			if time.Sleep(time.Second); !strings.Contains(d.Status().Problem, want) {
				w.Errorf("the daemon is %+v, want %q", d.Status(), want)
			}
			w.speak(protocols(1, 4), ends[1])
			w.next(nil, 10*time.Minute)
		})
	}
}

func TestAGreetingOfAnotherShapeStillLearnsWhatToUpdate(t *testing.T) {
	simulate(t, conditions{}, func(w *world) {
		greeting, _ := remote.Encode(map[int]any{1: 9, 7: 8, 5: "no list"})
		_, err := w.site.Dialer(qt.Auto).DialSession(w.Context(), qt.Hello{Bearer: "key", Payload: greeting}, time.Second)
		if refusal, ok := errors.AsType[*qt.Refusal](err); !ok || refusal.Code != session.CodeProtocol || !strings.Contains(refusal.Message, "on the server") {
			w.Error(err)
		}
	})
}

func TestUnknownMessagesAndFieldsArePassedOver(t *testing.T) {
	type older struct{ Text string }
	type newer struct {
		Added []int
		Text  string
	}
	onEveryCarrier(t, conditions{}, func(w *world, carrier qt.Carrier) {
		var commanded older
		var told newer
		session.Event[newer]{Name: "note"}.Handle(w.server, func(_ *session.Link, v newer) { told = v })
		d, link := w.connect(carrier, func(c *session.Client) {
			session.Command[older]{Name: "note"}.Handle(c, func(_ *session.Generation, v older) { commanded = v })
		})
		err := errors.Join(
			session.Command[int]{Name: "novel"}.Send(link, 1), session.Command[newer]{Name: "note"}.Send(link, newer{[]int{1}, "down"}),
			session.Event[int]{Name: "novel"}.Send(d.Client, 1), session.Event[older]{Name: "note"}.Send(d.Client, older{"up"}))
		time.Sleep(time.Second)
		synctest.Wait()
		if err != nil || commanded.Text != "down" || told.Text != "up" || w.server.Link("m") != link {
			w.Errorf("the daemon got %+v and the server %+v: %v", commanded, told, err)
		}
	})
}

func TestAMissingEndpointVersionNamesTheOlderEnd(t *testing.T) {
	simulate(t, conditions{}, func(w *world) {
		endpoints := []remote.Scope{{ID: "read", Version: 2}, {ID: "read", Version: 3}}
		greeting, _ := remote.Encode(session.Greeting{Protocol: session.Protocol, Endpoints: endpoints})
		conn, err := w.site.Dialer(qt.Auto).DialSession(w.Context(), qt.Hello{Bearer: "key", Payload: greeting}, time.Second)
		if err != nil {
			w.Fatal(err)
		}
		defer conn.Close()
		link := w.next(nil, time.Second)
		for version, want := range map[int]string{1: "on the server", 2: "", 3: "", 4: "Update agentteam on it"} {
			err := link.Serves(remote.Scope{ID: "read", Version: version})
			if (err == nil) != (want == "") || err != nil && (remote.CodeOf(err) != remote.CodeUnsupported || !strings.Contains(err.Error(), want)) {
				w.Errorf("version %d: %v, want %q", version, err, want)
			}
		}
	})
}
