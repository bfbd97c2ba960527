package memory

import (
	"context"
	"errors"
	"io"
	"log/slog"
	"path/filepath"
	"runtime/debug"
	"sync"
	"sync/atomic"
	"time"

	"github.com/agentteam/agentteam/api"
	"github.com/agentteam/agentteam/api/command"
	"github.com/agentteam/agentteam/internal/notes"
	"github.com/agentteam/agentteam/internal/notes/search"
)

const (
	// settleTime lets a burst of edits on disk become one commit.
	settleTime = 500 * time.Millisecond
	// A round that fails is tried again after a pause, which doubles between these.
	firstPause, lastPause = time.Second, 5 * time.Minute
	// pollTime is for a directory that cannot be watched.
	pollTime = time.Minute
	// maxRaces is how often one round tries again when others push first.
	maxRaces = 8
	// bulkIndexing is a number of notes after which memory is worth giving back.
	bulkIndexing = 100
)

var (
	errOffline = errors.New("the machine is not connected to the server")
	errUnbound = errors.New("the Memory has been unbound or its access changed, so nothing was done")
)

// clone is one binding at work. Only run talks to the server.
type clone struct {
	set     *Set
	dir     string
	access  api.MemoryAccess
	binding atomic.Pointer[command.Binding]
	index   *search.Index
	logger  *slog.Logger
	life    context.Context
	stop    context.CancelFunc
	// stale is set when the server may have something new.
	stale atomic.Bool
	// started closes once the clone has its directory.
	started chan struct{}

	// working is held for the tree and for seen, and never while the network is waited for.
	working sync.Mutex
	tree    *tree
	// seen has the versions of notes whose whole text a conversation has read or written.
	seen map[sight]bool

	asked chan struct{}
	mu    sync.Mutex
	// next is the round that has been asked for, if any, and latest that or the one before.
	next, latest *round
}

// round is one exchange with the server. err is set when done closes.
type round struct {
	done chan struct{}
	err  error
}

func newClone(s *Set, dir string, b command.Binding) *clone {
	c := &clone{
		set: s, dir: dir, access: b.Access, logger: s.logger.With("memory", b.Name, "agent", b.Agent),
		started: make(chan struct{}), asked: make(chan struct{}, 1), seen: map[sight]bool{},
	}
	c.life, c.stop = context.WithCancel(s.life)
	c.tree = newTree(dir, c.logger)
	c.tree.absence.pause = s.keeper.deletionPause
	c.index = search.New(filepath.Join(dir, indexName), c.tree.repository)
	c.binding.Store(&b)
	c.stale.Store(true)
	return c
}

// ask returns a round that will begin after now.
func (c *clone) ask() *round {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.next == nil {
		c.next = &round{done: make(chan struct{})}
		c.latest = c.next
		c.asked <- struct{}{}
	}
	return c.next
}

func (c *clone) run() {
	c.tree.watcher = watch()
	close(c.started)
	moved := make(chan struct{}, 1)
	var indexing sync.WaitGroup
	indexing.Go(func() { c.keepIndexed(moved) })
	defer func() {
		indexing.Wait()
		c.index.Close()
		// No tool gets past work from now on, so this waits for the last.
		c.working.Lock()
		defer c.working.Unlock()
		c.tree.watcher.close()
	}()
	var again, settled <-chan time.Time
	for pause := firstPause; ; {
		select {
		case <-c.life.Done():
			return
		case <-c.tree.watcher.stirred:
			if settled == nil {
				settled = time.After(settleTime)
			}
		case <-settled:
			settled = nil
			c.ask()
		case <-again:
			c.ask()
		case <-c.asked:
			switch err := c.playRound(); {
			case err != nil && !errors.Is(err, errOffline) && c.life.Err() == nil:
				if pause > firstPause { // One failure is often a token that has just been replaced.
					c.logger.Warn("cannot bring a Memory in line with the server; its notes stay on disk", "directory", c.tree.dir, "error", err)
				}
				again, pause = time.After(pause), min(2*pause, lastPause)
			case c.tree.watcher.blind.Load():
				again, pause = time.After(pollTime), firstPause
			default:
				again, pause = nil, firstPause
			}
			raise(moved)
		}
	}
}

func raise(signal chan<- struct{}) {
	select {
	case signal <- struct{}{}:
	default:
	}
}

func (c *clone) keepIndexed(moved <-chan struct{}) {
	for first := true; ; first = false {
		select {
		case <-c.life.Done():
			return
		case <-moved:
		}
		indexed, err := c.index.Update(c.life)
		if err == nil && indexed > 0 {
			err = c.tree.repository.Tidy(c.life)
		}
		if err != nil && c.life.Err() == nil {
			c.logger.Warn("cannot index or pack a Memory", "error", err)
		}
		if first || indexed >= bulkIndexing { // The first round has read every note.
			debug.FreeOSMemory()
		}
	}
}

func (c *clone) playRound() error {
	c.mu.Lock()
	r := c.next
	c.next = nil
	c.mu.Unlock()
	defer close(r.done)
	for range maxRaces {
		if r.err = c.exchange(c.life); r.err != nil {
			c.stale.Store(true)
		}
		if !errors.Is(r.err, notes.ErrBehind) {
			break
		}
	}
	return r.err
}

// work runs use on a tree that has taken in what is on disk.
func (c *clone) work(ctx context.Context, use func(*tree) error) error {
	select {
	case <-c.started:
	case <-ctx.Done():
		return ctx.Err()
	}
	c.working.Lock()
	defer c.working.Unlock()
	if c.life.Err() != nil {
		return errUnbound
	}
	if err := c.tree.takeIn(c.life, c.access, c.binding.Load().AgentName); err != nil {
		return err
	}
	return use(c.tree)
}

// exchange commits, pulls, merges and pushes, as far as each is needed.
func (c *clone) exchange(ctx context.Context) error {
	var ours, theirs string
	look := func(t *tree) (err error) {
		if t.remade {
			t.remade = false
			c.stale.Store(true)
		}
		ours, theirs, err = t.heads()
		return err
	}
	if err := c.work(ctx, look); err != nil || ours == theirs && !c.stale.Load() {
		return err
	}
	if !c.set.online() {
		return errOffline
	}
	b, repository := c.binding.Load(), c.tree.repository
	server := c.set.server(b.Agent)
	git := func(ctx context.Context, service string, request io.Reader) (io.ReadCloser, error) {
		return server.MemoryGit(ctx, b.Memory, service, request)
	}
	if c.stale.Swap(false) {
		doubted := c.tree.inDoubt()
		m, err := server.Memory(ctx, b.Memory)
		if err == nil {
			err = repository.Pull(ctx, git, m.Head)
		}
		if err != nil {
			return err
		}
		if doubted {
			c.tree.endDoubt()
		}
	}
	err := c.work(ctx, func(t *tree) error {
		if err := t.follow(ctx, c.access, b.AgentName); err != nil {
			return err
		}
		return look(t)
	})
	if err == nil && ours != theirs {
		err = repository.Push(ctx, git, ours)
	}
	return err
}

// await waits for a round as long as a tool should, and says why it has not succeeded.
func (c *clone) await(ctx context.Context, r *round, deadline time.Time) error {
	select {
	case <-r.done:
		return r.err
	default: // The deadline may have passed while the tool waited for another clone.
	}
	select {
	case <-r.done:
		return r.err
	case <-c.life.Done():
		return errUnbound
	case <-ctx.Done():
		return ctx.Err()
	case <-time.After(time.Until(deadline)):
		return errors.New("the exchange with the server is still going on")
	}
}

// catchUp waits for what the server has announced.
func (c *clone) catchUp(ctx context.Context, deadline time.Time) error {
	c.mu.Lock()
	r := c.latest
	c.mu.Unlock()
	if r == nil || c.stale.Load() {
		r = c.ask()
	}
	return c.await(ctx, r, deadline)
}
