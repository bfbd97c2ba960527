package dispatcher

import (
	"time"

	"github.com/agentteam/agentteam/daemon/agent"
	"github.com/agentteam/agentteam/daemon/journal"
	"github.com/agentteam/agentteam/daemon/recovery"
)

// conversation is one agent's side of one conversation, while that has work or a
// process.
type conversation struct {
	*member
	id    string
	woken chan struct{}
	done  chan struct{}

	// Under the team's mu. dir is that of the latest launch, until the conversation rests.
	turn *turn
	dir  string

	// The rest belongs to run.
	admitted    bool
	process     *agent.Process
	fingerprint string
	meter       *meter // of the process
	// brokenSkills and amiss are the notices that the last turn had cause for.
	brokenSkills, amiss []string
	// trusted is set once a person has let the process act without asking again.
	trusted bool
	// person began the latest turn.
	person string
	// latest is the newest recovery point, of the directory latestOf, and saving is how
	// long the next should take. A turn lends the three to its first point's goroutine.
	latest   recovery.Point
	latestOf string
	saving   time.Duration
}

func (c *conversation) run() {
	defer close(c.done)
	defer c.rest()
	for c.team.life.Err() == nil {
		if turn := c.next(); turn != nil {
			turn.run()
			c.makeRoom()
		} else if c.retire() {
			return
		} else if c.process != nil {
			c.idle()
		}
	}
}

// next makes the oldest item of the inbox the conversation's turn.
func (c *conversation) next() *turn {
	t := c.team
	select {
	case t.taking <- struct{}{}:
	case <-t.life.Done(): // A command that waits for the disk holds it until its link ends.
		return nil
	}
	defer t.taking.Unlock()
	select {
	case <-c.woken:
	default:
	}
	var item *journal.Item
	var session journal.Session
	err := t.book.View(func(tx *journal.Tx) {
		if item = tx.First(c.key, c.id); item != nil {
			session = tx.Session(c.key, c.id)
		}
	})
	t.mu.Lock()
	defer t.mu.Unlock()
	if c.turn = nil; err != nil {
		t.logger.Error("cannot read an inbox; its next message makes another try", "agent", c.record.Name, "error", err)
	} else if item != nil {
		c.turn = newTurn(c, item, session)
	}
	return c.turn
}

// cancel needs mu. It ends the turn with that ID, or with none, whichever there is.
func (c *conversation) cancel(id string, cause error) {
	if c.turn != nil && (id == "" || id == c.turn.id) {
		c.turn.cancel(cause)
	}
}

// barred needs mu. It says why the conversation's process may not go on, if it may not.
func (c *conversation) barred() error {
	f, err := c.workplace()
	if err == nil && c.dir != "" && c.dir != f.Dir {
		return errMoved
	}
	return err
}

// makeRoom comes between turns, so that a long inbox cannot keep others out.
func (c *conversation) makeRoom() {
	if c.process == nil {
		c.rest()
		return
	}
	select {
	case handed := <-c.team.machine.admission.evictions:
		c.yield(handed)
	default:
	}
}

// retire reports whether the conversation has nothing left, and is forgotten. It
// first ends a process that may no longer run.
func (c *conversation) retire() bool {
	t := c.team
	t.mu.Lock()
	barred := c.barred()
	t.mu.Unlock()
	if barred != nil {
		c.rest()
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	if c.process != nil || len(c.woken) > 0 {
		return false
	}
	delete(c.conversations, c.id)
	return true
}

func (c *conversation) idle() {
	select {
	case <-c.woken:
	case <-c.team.life.Done():
	case handed := <-c.team.machine.admission.evictions:
		c.yield(handed)
	case <-time.After(c.team.machine.config.Idle):
		c.rest()
	case <-c.process.Events(): // Between turns it can only close.
		c.rest()
	}
}

func (c *conversation) endProcess() {
	if c.process != nil {
		c.process.Stop()
		c.process, c.trusted = nil, false
	}
}

// rest ends the process and frees its place. The session resumes with the next turn.
func (c *conversation) rest() {
	c.team.mu.Lock()
	c.dir = ""
	c.team.mu.Unlock()
	if c.endProcess(); c.admitted {
		c.admitted = false
		c.team.machine.admission.leave()
	}
}

func (c *conversation) yield(handed chan struct{}) {
	c.endProcess()
	c.admitted = false
	close(handed)
}
