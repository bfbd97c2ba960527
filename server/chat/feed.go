package chat

import (
	"cmp"
	"context"
	"errors"
	"sync"
	"time"

	"github.com/agentteam/agentteam/api"
	"github.com/agentteam/agentteam/api/command"
	"github.com/agentteam/agentteam/server/store"
	"github.com/agentteam/agentteam/session"
)

const (
	// A link that is full is tried again after backlogPause, and a database that
	// fails after faultPause.
	backlogPause = 20 * time.Millisecond
	faultPause   = time.Second
)

// feed is the exchange with one machine, for as long as one link is its current one.
// All that it knows is in the store, so the next link's feed starts afresh.
type feed struct {
	service *Service
	link    *session.Link
	machine store.Machine

	transmitting, receiving errand
	// arrivals holds what the machine sent, so that the link's handlers need not wait
	// for the database, and live output behind it need not either.
	arrivals arrivals
	// guests has the person of each open turn that the owner did not begin, by its ID.
	guests sync.Map

	// These belong to the errand that transmits.
	version int64                    // of the agents that the machine has been told of
	told    map[string]command.Agent // by ID
	sent    int64                    // the Seq of the last work
	// introduced is set while the last roster named an agent. Before that the machine may
	// owe its standing, which it sends only in answer to one.
	introduced bool
}

// Listen takes the events of machines. Call it before the server accepts a link.
func (s *Service) Listen(sessions *session.Server) {
	command.Ack.Handle(sessions, func(link *session.Link, ack command.Work) { s.arrive(link, arrival{ack: &ack}) })
	command.Report.Handle(sessions, func(link *session.Link, record command.Record) { s.arrive(link, arrival{record: &record}) })
	command.Holds.Handle(sessions, func(link *session.Link, held command.Standing) { s.arrive(link, arrival{standing: &held}) })
	command.Live.Handle(sessions, func(link *session.Link, output api.Output) {
		if f := s.feed(link.Peer().Machine); f != nil {
			guest, _ := f.guests.Load(output.Turn)
			heard := live{Workspace: f.machine.WorkspaceID, Owner: f.machine.OwnerID, Output: output}
			heard.Guest, _ = guest.(string)
			s.viewers.relay(heard)
			s.nodes.Relay(heard)
		}
	})
}

// arrive drops what comes on a link that has been replaced: the machine sends it
// again on the new one.
func (s *Service) arrive(link *session.Link, a arrival) {
	if f := s.feed(link.Peer().Machine); f != nil && f.link == link {
		f.arrivals.add(link.Current(), a)
		f.receiving.raise()
	}
}

// Connected starts the exchange on a link, before that has brought any event. A
// second call for the same link does nothing.
func (s *Service) Connected(link *session.Link) {
	ctx, peer := link.Current(), link.Peer()
	f := &feed{
		service: s, link: link, arrivals: arrivals{places: make(chan struct{}, 2*command.ReportWindow)},
		machine: store.Machine{ID: peer.Machine}, version: -1, told: map[string]command.Agent{},
	}
	f.transmitting.job, f.receiving.job = func() { f.persist(f.catchUp) }, f.receive
	found := f.persist(func() error {
		machine, err := s.store.Machine(ctx, peer.Workspace, peer.Machine)
		if err != nil {
			return err
		}
		f.machine = machine
		turns, err := s.store.View(ctx).GuestTurnsOn(machine.ID)
		for _, turn := range turns {
			f.guests.Store(turn.ID, turn.PersonID)
		}
		return err
	})
	s.mu.Lock()
	defer s.mu.Unlock()
	if old := s.feeds[peer.Machine]; !found || ctx.Err() != nil || old != nil && old.link == link {
		return
	}
	if s.feeds[peer.Machine] == nil {
		f.tellPresence(true)
	}
	s.feeds[peer.Machine] = f
	f.transmitting.raise()
	s.running.Add(1)
	context.AfterFunc(ctx, func() {
		defer s.running.Done()
		defer f.receiving.close()
		f.transmitting.close()
		s.mu.Lock()
		defer s.mu.Unlock()
		if s.feeds[peer.Machine] == f {
			delete(s.feeds, peer.Machine)
			f.tellPresence(false)
		}
	})
}

// tellPresence leaves that to [Service.HearPresence] where the machine may have only changed nodes.
func (f *feed) tellPresence(online bool) {
	if f.service.isAlone() {
		var guests []string
		for _, guest := range f.guests.Range {
			guests = append(guests, guest.(string))
		}
		f.service.viewers.tellPresence(f.machine, guests, online)
	}
}

// feed returns nil for a machine that is offline.
func (s *Service) feed(machineID string) *feed {
	s.mu.Lock()
	defer s.mu.Unlock()
	if f := s.feeds[machineID]; f != nil && f.link.Current().Err() == nil {
		return f
	}
	return nil
}

// persist repeats step until it succeeds, which it reports, or the link ends. To
// go on without it would break the order.
func (f *feed) persist(step func() error) bool {
	ctx := f.link.Current()
	for logged := false; ; {
		err, pause := step(), backlogPause
		if err == nil {
			return true
		}
		if ctx.Err() == nil && !errors.Is(err, session.ErrBacklog) && !errors.Is(err, session.ErrOffline) {
			if !logged {
				f.service.logger.Error("the exchange with a machine is held up", "machine", f.machine.ID, "error", err)
			}
			logged, pause = true, faultPause
		}
		select {
		case <-time.After(pause):
		case <-ctx.Done():
			return false
		}
	}
}

func (f *feed) update(work func(*change) error) error {
	ctx := f.link.Current()
	// A transaction is short, and finishing it spares the next link the same work.
	return f.service.update(context.WithoutCancel(ctx), f.machine.WorkspaceID, func(c *change) error {
		// A replaced link must not undo what the new one has done to the tokens or the outbox.
		if err := cmp.Or(ctx.Err(), f.service.nodes.Check(c.View, f.machine.ID)); err != nil {
			return err
		}
		return work(c)
	})
}
