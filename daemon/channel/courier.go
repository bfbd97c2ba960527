package channel

import (
	"context"
	"errors"
	"log/slog"
	"sync"
	"time"

	"github.com/agentteam/agentteam/api/command"
	"github.com/agentteam/agentteam/session"
)

const (
	// batch bounds the records in memory, each of which may fill a frame.
	batch = 16
	// retryPause is the wait for a link that is full, or a journal that cannot be read.
	retryPause = 50 * time.Millisecond
	drainLimit = time.Second
)

// Outbox holds the records that a server has yet to store.
type Outbox interface {
	// Standing names no outbox until the numbering of records has begun.
	Standing() (command.Standing, error)
	// Unsent returns the first records after seq, and a channel that closes when there
	// are new ones.
	Unsent(seq int64, limit int) ([]command.Record, <-chan struct{}, error)
	// Stored drops records.
	Stored(upTo command.Position) error
}

// courier sends the whole outbox on each link, in order. It sends on that link alone:
// were it to go on where the last one broke, the server would see a gap.
type courier struct {
	outbox Outbox
	logger *slog.Logger

	mu     sync.Mutex
	links  map[*session.Generation]chan struct{} // each is signalled when stored moves
	stored command.Position
	told   *session.Generation // the last link that has had the standing
}

// introduce tells a link what the machine holds, unless it has.
func (c *courier) introduce(g *session.Generation) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.told == g {
		return
	}
	standing, err := c.outbox.Standing()
	if err == nil && standing.Stored.Outbox != "" {
		c.told, err = g, command.Holds.SendOn(g, standing)
	}
	if err != nil && g.Context().Err() == nil {
		c.logger.Warn("cannot tell the server which turns this machine holds", "error", err)
	}
}

// serve begins to send on a link, unless it has.
func (c *courier) serve(client *session.Client, g *session.Generation) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.links[g] != nil {
		return
	}
	moved := make(chan struct{}, 1)
	c.links[g] = moved
	client.Go(func() {
		c.run(g.Context(), moved, func(record command.Record) error { return command.Report.SendOn(g, record) })
		c.mu.Lock()
		defer c.mu.Unlock()
		delete(c.links, g)
	})
}

// acknowledge leaves the disk to run, so that the next command does not wait for it.
func (c *courier) acknowledge(upTo command.Position) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.stored = upTo
	for _, moved := range c.links {
		select {
		case moved <- struct{}{}:
		default:
		}
	}
}

// drain gives the server a moment to store what is left.
func (c *courier) drain() {
	for end := time.Now().Add(drainLimit); time.Now().Before(end); time.Sleep(retryPause) {
		if left, _, _ := c.outbox.Unsent(0, 1); len(left) == 0 {
			return
		}
	}
}

func (c *courier) run(ctx context.Context, moved <-chan struct{}, send func(command.Record) error) {
	var sent command.Position
	var stored int64
	for logged := false; ctx.Err() == nil; {
		records, grown, err := c.outbox.Unsent(sent.Seq, batch)
		for _, record := range records {
			if sent.Seq == 0 {
				stored = record.Seq - 1 // What is gone from the outbox was stored.
			}
			if record.Seq > stored+command.ReportWindow {
				break
			}
			record.After = sent.Seq
			if err = send(record); err != nil {
				break
			}
			sent = record.Position
		}
		var retry <-chan time.Time
		switch {
		case err != nil:
			if retry = time.After(retryPause); !logged && !errors.Is(err, session.ErrBacklog) && !errors.Is(err, session.ErrOffline) {
				logged = true
				c.logger.Error("cannot send the agents' reports; will keep trying", "error", err)
			}
		case len(records) == batch && sent == records[batch-1].Position:
			continue
		}
		select {
		case <-ctx.Done():
		case <-grown:
		case <-retry:
		case <-moved:
			c.mu.Lock()
			upTo := c.stored
			c.mu.Unlock()
			if upTo.Outbox == sent.Outbox && upTo.Seq > stored {
				stored = upTo.Seq
				_ = c.outbox.Stored(upTo) // They would only be sent again.
			}
		}
	}
}
