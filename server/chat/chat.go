// Package chat is the server's side of agents and conversations.
//
// A message is stored together with the turns that it asks for and the work that
// will carry them to their machines. Each connected machine has a feed, which sends
// that work and applies the machine's reports, as package command describes. Every
// change publishes an event in its own transaction, and viewers read those back from
// the store. Only a turn's live output passes through memory alone.
//
// Methods act for an [auth.Actor], to whom what they may not reach does not exist.
// A refusal is a *remote.Error that may be shown to the caller.
package chat

import (
	"cmp"
	"context"
	"log/slog"
	"sync"

	"github.com/agentteam/agentteam/server/store"
)

// Config is what a service is made of.
type Config struct {
	Store *store.Store
	// Blobs is the directory under which attachments are kept.
	Blobs string
	// Nodes is nil for a server that is alone.
	Nodes  Nodes
	Logger *slog.Logger
}

// Service is safe for concurrent use.
type Service struct {
	store   *store.Store
	logger  *slog.Logger
	blobs   string
	nodes   Nodes
	viewers viewers
	running sync.WaitGroup

	mu       sync.Mutex
	feeds    map[string]*feed  // by machine ID
	creating map[string]string // machine IDs, by the ID of an agent that is not stored yet
}

// New returns a service, which reaches machines once it is given their links with
// [Service.Listen] and [Service.Connected]. It deletes expired attachments until ctx ends.
func New(ctx context.Context, config Config) (*Service, error) {
	s := &Service{store: config.Store, logger: config.Logger, feeds: map[string]*feed{}, creating: map[string]string{}}
	s.nodes = cmp.Or[Nodes](config.Nodes, alone{})
	s.viewers.byWorkspace, s.viewers.closed = map[string]map[*viewer]struct{}{}, make(chan struct{})
	return s, s.openBlobs(ctx, config.Blobs)
}

// Wait returns when the service has stopped using the store. Every link must have
// ended, and [Service.EndStreams] been called.
func (s *Service) Wait() { s.running.Wait() }

// change is a transaction, and what must hear of it afterwards.
type change struct {
	*store.Tx
	workspace string
	machines  map[string]struct{} // those with new work or changed agents
	expired   bool                // an attachment has
}

func (s *Service) update(ctx context.Context, workspaceID string, work func(*change) error) error {
	c := &change{workspace: workspaceID, machines: map[string]struct{}{}}
	notice := store.Notice{Workspace: workspaceID}
	err := s.store.Update(ctx, workspaceID, func(tx *store.Tx) error {
		c.Tx = tx
		before := tx.Cursor()
		if err := work(c); err != nil {
			return err
		}
		if tx.Cursor() != before {
			notice.Cursor = tx.Cursor()
		}
		// Offering here saves the feed a commit of its own on the way to the agent.
		for machine := range c.machines {
			tx.NoteWork(machine)
			if notice.Machines = append(notice.Machines, machine); s.feed(machine) != nil {
				if err := tx.Offer(machine); err != nil {
					return err
				}
			}
		}
		return nil
	})
	// A commit that reported an error may still have happened.
	if s.isAlone() {
		s.Hear(notice)
	}
	if c.expired {
		s.sweep(ctx)
	}
	return err
}

// Reconfigure runs a transaction, and then has the machines that it names told what
// their agents are now.
func (s *Service) Reconfigure(ctx context.Context, workspaceID string, work func(*store.Tx) (machineIDs []string, err error)) error {
	return s.update(ctx, workspaceID, func(c *change) error {
		machines, err := work(c.Tx)
		for _, machine := range machines {
			if c.machines[machine] = struct{}{}; err == nil {
				err = c.TouchAgents(machine)
			}
		}
		return err
	})
}

// signal wakes one goroutine. Raising it again before that has woken adds nothing.
type signal chan struct{}

func newSignal() signal { return make(signal, 1) }

func (s signal) raise() {
	select {
	case s <- struct{}{}:
	default:
	}
}
