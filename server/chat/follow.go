package chat

import (
	"context"
	"math"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/agentteam/agentteam/api"
	"github.com/agentteam/agentteam/server/auth"
	"github.com/agentteam/agentteam/server/store"
	"github.com/agentteam/agentteam/session/remote"
)

const (
	eventPage = 32
	// heartbeat is below the time after which proxies and NATs drop a silent connection.
	heartbeat = 15 * time.Second
)

// Follow gives send the events that the actor may see after a cursor, or with a
// negative one from now on: of one conversation, or with "" of all. The first is
// [api.EventReady], and no events at all are a heartbeat. It returns when ctx ends,
// send fails or [Service.EndStreams] is called.
//
// It asks nothing of any machine, so an open stream keeps no link warm.
func (s *Service) Follow(ctx context.Context, actor auth.Actor, ref string, after int64, send func([]store.Event) error) error {
	v := &viewer{member: actor.ID, person: actor.Person, stored: newSignal(), live: newSignal(), announced: math.MaxInt64}
	if ref != "" {
		conversation, err := conversationOf(s.store.View(ctx), actor, ref)
		if err != nil {
			return err
		}
		v.conversation = conversation.ID
	}
	defer s.viewers.add(actor.Workspace, v)()
	head, err := s.store.View(ctx).Head(actor.Workspace)
	if err != nil {
		return err
	}
	switch forgotten, err := s.store.View(ctx).Forgotten(after, head); {
	case err != nil:
		return err
	case after > head || forgotten:
		return remote.Errorf(remote.CodeBadRequest, "This workspace does not know that cursor; the server may have been restored from a backup. Read the history again, and follow from its cursor.")
	case after < 0:
		after = head
	}
	if err := send([]store.Event{encode(api.Event{Type: api.EventReady, Cursor: after})}); err != nil {
		return err
	}

	ctx, stop := context.WithCancel(ctx)
	reader, ctx := errgroup.WithContext(ctx)
	pages := make(chan []store.Event)
	reader.Go(func() error { return s.readEvents(ctx, actor.Workspace, v, after, pages) })
	err = s.forward(ctx, v, pages, send)
	failed := ctx.Err() != nil
	stop()
	if cause := reader.Wait(); failed {
		return cause
	}
	return err
}

// readEvents runs beside forward, so that live output never waits for the database.
func (s *Service) readEvents(ctx context.Context, workspaceID string, v *viewer, after int64, pages chan<- []store.Event) error {
	view := s.store.View(ctx)
	for {
		// What is stored but not yet announced may have live output on its way that came before it.
		announced := v.takeAnnounced()
		head, err := view.Head(workspaceID)
		head = min(head, announced)
		for err == nil && after < head {
			var page []store.Event
			page, err = view.Events(v.member, v.person, workspaceID, v.conversation, after, head, eventPage)
			if after = head; len(page) == eventPage {
				after = page[eventPage-1].Cursor
			}
			if len(page) > 0 {
				select {
				case pages <- page:
				case <-ctx.Done():
				}
			}
		}
		if err != nil && ctx.Err() == nil {
			return err
		}
		select {
		case <-v.stored:
		case <-ctx.Done():
			return nil
		}
	}
}

func (s *Service) forward(ctx context.Context, v *viewer, pages <-chan []store.Event, send func([]store.Event) error) error {
	beat := time.NewTicker(heartbeat)
	defer beat.Stop()
	for {
		var events []store.Event
		select {
		case <-v.live:
			if events = v.take(); len(events) == 0 {
				continue
			}
		case page := <-pages:
			// Output that a stored event followed on the link has arrived by now, and goes first.
			events = append(v.take(), page...)
		case <-beat.C:
		case <-s.viewers.closed:
			return nil
		case <-ctx.Done():
			return nil
		}
		if err := send(events); err != nil {
			return err
		}
	}
}

// EndStreams ends every [Service.Follow], also future ones, so that a shutdown need
// not wait for them. Their clients resume from their cursors.
func (s *Service) EndStreams() { s.viewers.closeOnce.Do(func() { close(s.viewers.closed) }) }

// Ending is closed by [Service.EndStreams], for a caller that is stuck in its send.
func (s *Service) Ending() <-chan struct{} { return s.viewers.closed }
