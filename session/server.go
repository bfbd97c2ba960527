package session

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"github.com/agentteam/agentteam/quictransport"
	"github.com/agentteam/agentteam/session/remote"
)

// gap is how long requests wait for a machine whose link broke without a goodbye.
const gap = 8 * time.Second

// ErrMachineOffline is the error of a request for a machine that has no link.
var ErrMachineOffline = remote.Errorf(remote.CodeMachineOffline, "The machine is offline. Check that it is awake and that `agentteam daemon` runs on it.")

// ServerConfig connects a [Server] to whoever knows the machines.
type ServerConfig struct {
	// Authenticate says whose a machine key is. A [*quictransport.Refusal], such as
	// [ErrUnknownKey], goes to the daemon; any other error only to the log.
	Authenticate func(ctx context.Context, key string) (Peer, error)
	// Claim, if set, is asked last before a link is accepted, by a server that shares its
	// machines with others. It fails as Authenticate does, or with [ErrKeyInUse].
	Claim func(ctx context.Context, key string, peer Peer, process string) error
	// Changed, if set, is called after a machine connects or loses its link. Calls
	// can overlap, so it should ask [Server.Link] for the present state.
	Changed func(Peer)
	// Version is the server's release, for refusals to name.
	Version   string
	Protocols Protocols
	Logger    *slog.Logger
}

// Server holds the links of all machines.
type Server struct {
	config       ServerConfig
	events       handlers[*Link]
	capabilities []string
	ctx          context.Context
	stop         context.CancelCauseFunc
	links        sync.WaitGroup
	crowd        atomic.Int64 // how many there are

	mu       sync.RWMutex
	machines map[string]*seat
	// disconnects counts the calls of Disconnect.
	disconnects atomic.Uint64
}

// seat is one machine's place. Its fields are under Server.mu.
type seat struct {
	link     *Link
	draining map[*Link]bool
	// expected is when requests stop waiting for the next link.
	expected time.Time
	// barred numbers the last Disconnect, which also stops a greeting under way.
	barred uint64
	// released says that the next link is another server's.
	released bool
	changed  chan struct{}
	// turn is held through each greeting.
	turn    chan struct{}
	traffic *traffic
}

func (s *seat) announce() {
	close(s.changed)
	s.changed = make(chan struct{})
}

// NewServer returns a server with no links. Give its [Server.Accept] to a
// [quictransport.Server].
func NewServer(config ServerConfig) *Server {
	config.Logger = cmp.Or(config.Logger, slog.New(slog.DiscardHandler))
	config.Protocols = config.Protocols.orOurs()
	if config.Changed == nil {
		config.Changed = func(Peer) {}
	}
	s := &Server{config: config, events: handlers[*Link]{}, machines: map[string]*seat{}}
	s.ctx, s.stop = context.WithCancelCause(context.Background())
	generationLost.Handle(s, s.endDraining)
	return s
}

// seat must be called with mu held for writing.
func (s *Server) seat(machine string) *seat {
	if s.machines[machine] == nil {
		s.machines[machine] = &seat{draining: map[*Link]bool{}, changed: make(chan struct{}), turn: make(chan struct{}, 1), traffic: new(traffic)}
	}
	return s.machines[machine]
}

// Link returns a machine's current link, or nil.
func (s *Server) Link(machine string) *Link {
	s.mu.RLock()
	defer s.mu.RUnlock()
	if seat := s.machines[machine]; seat != nil && seat.link != nil && seat.link.current.Err() == nil {
		return seat.link
	}
	return nil
}

// Await returns a machine's current link, or [ErrMachineOffline]. It waits for the
// next, until the deadline at most, if the last one broke moments ago or the caller
// is patient.
func (s *Server) Await(ctx context.Context, machine string, deadline time.Time, patient bool) (*Link, error) {
	for {
		s.mu.RLock()
		var place seat
		if found := s.machines[machine]; found != nil {
			place = *found
		}
		s.mu.RUnlock()
		if place.link != nil && place.link.current.Err() == nil {
			return place.link, nil
		}
		// A link that is still seated has only just ended, and the seat does not yet say how.
		wait := time.Until(deadline)
		if !patient && place.link == nil {
			wait = min(wait, time.Until(place.expected))
		}
		if wait <= 0 || place.released {
			return nil, ErrMachineOffline
		}
		select {
		case <-place.changed:
		case <-time.After(wait):
		case <-s.ctx.Done():
			return nil, ErrMachineOffline
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
}

// Expect makes requests wait a little for a machine that is probably on its way,
// as one is that was connected when the server last stopped.
func (s *Server) Expect(machine string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.seat(machine).expected = time.Now().Add(gap)
}

// Disconnect ends all of a machine's links, and tells its daemon why.
func (s *Server) Disconnect(machine string, why *quictransport.Refusal) {
	s.mu.Lock()
	defer s.mu.Unlock()
	seat := s.seat(machine)
	seat.barred = s.disconnects.Add(1)
	seat.expected = time.Time{}
	if seat.link != nil {
		seat.link.end(why)
	}
	for link := range seat.draining {
		link.end(why)
	}
	seat.announce()
}

// Close tells every daemon to come back later, and waits for their links to end.
func (s *Server) Close() {
	s.mu.Lock()
	s.stop(errStopping)
	s.mu.Unlock()
	s.links.Wait()
}

func (s *Server) seatLink(seat *seat, link *Link, began uint64) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.ctx.Err() != nil || seat.barred > began {
		link.silence.Stop()
		go link.conn.Close() // the daemon's next greeting is told why
		return
	}
	if old := seat.link; old != nil {
		seat.draining[old] = true
		old.drain(errReplaced)
	}
	for old := range seat.draining {
		if link.greeting.Keeps == "" || old == seat.link && old.generation != link.greeting.Keeps {
			old.end(errReplaced)
		}
	}
	seat.link, link.crowd = link, &s.crowd
	seat.announce()

	unhook := context.AfterFunc(s.ctx, func() { link.end(errStopping) })
	s.links.Add(1)
	s.crowd.Add(1)
	go func() {
		s.config.Logger.Info("machine connected", "machine", link.peer.Machine, "carrier", link.Carrier())
		s.config.Changed(link.peer)
		link.start(s.events)
		// No goroutine waits for the end: the collector would scan one for each idle machine.
		context.AfterFunc(link.ctx, func() {
			s.links.Go(func() { s.unseat(seat, link) })
			link.close()
			unhook()
			s.crowd.Add(-1)
			s.links.Done()
		})
	}()
}

func (s *Server) endDraining(from *Link, generation string) {
	s.mu.RLock()
	defer s.mu.RUnlock()
	for old := range s.machines[from.peer.Machine].draining {
		if old.generation == generation {
			old.end(errReplaced)
		}
	}
}

// unseat touches the seat only if it still holds this link.
func (s *Server) unseat(seat *seat, link *Link) {
	s.mu.Lock()
	delete(seat.draining, link)
	if seat.link != link {
		s.mu.Unlock()
		return
	}
	cause := context.Cause(link.ctx)
	seat.link, seat.expected = nil, time.Time{}
	if _, told := errors.AsType[*quictransport.Refusal](cause); !told && !errors.Is(cause, errLeft) {
		seat.expected = time.Now().Add(gap)
	}
	seat.announce()
	s.mu.Unlock()
	s.config.Logger.Info("machine disconnected", "machine", link.peer.Machine, "reason", cause.Error())
	s.config.Changed(link.peer)
}
