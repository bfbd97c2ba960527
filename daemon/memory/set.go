// Package memory keeps a clone of each Memory that an agent is bound to.
//
// A clone is a directory of notes beside a bare repository. Whatever appears in the
// directory, by tool or otherwise, is committed and pushed, and what others push is
// merged into it. The files on disk are the truth: a clone has no other state that a
// crash could lose, and no step deletes or replaces a file that the server lacks.
//
// The dispatcher sees only [Keeper.Tools], [Keeper.Equip] and [Keeper.Notices]. Searching
// belongs to package search, whose index derives from the clone's repository.
package memory

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/agentteam/agentteam/api/client"
	"github.com/agentteam/agentteam/api/command"
	"github.com/agentteam/agentteam/daemon/tools"
	"github.com/agentteam/agentteam/internal/notes"
)

// Keeper has the clones of a machine. It is safe for concurrent use.
type Keeper struct {
	dir  string
	sets sync.Map // those that have heard from their server, by its lasting name

	deletionPause time.Duration
}

// NewKeeper reads nothing and starts nothing.
func NewKeeper(home string) *Keeper {
	return &Keeper{dir: filepath.Join(home, "memory"), deletionPause: deletionPause}
}

// Set has the clones of one server's agents.
type Set struct {
	keeper    *Keeper
	name, dir string
	server    func(agent string) *client.Client
	logger    *slog.Logger
	tools     []tools.Tool
	life      context.Context
	end       context.CancelFunc
	running   sync.WaitGroup

	mu       sync.Mutex
	link     context.Context
	bindings []command.Binding
	allowed  bool
	clones   []*clone // by name
	// busy has, by directory, what closes once the last clone to use it has let it go.
	busy map[string]chan struct{}
}

// Of returns the set of the server with that lasting name, and starts nothing. server
// gives a client that calls it as an agent.
func (k *Keeper) Of(name string, server func(agent string) *client.Client, logger *slog.Logger) *Set {
	s := &Set{keeper: k, name: name, dir: filepath.Join(k.dir, digest(name)), server: server, logger: logger, busy: map[string]chan struct{}{}}
	s.tools = s.define()
	s.life, s.end = context.WithCancel(context.Background())
	return s
}

// digest keeps what a server calls something out of our paths.
func digest(id string) string {
	sum := sha256.Sum256([]byte(id))
	return hex.EncodeToString(sum[:6])
}

// dirOf ends in the agent's digest, by which what it leaves is found once it is unbound.
func (s *Set) dirOf(b command.Binding) string {
	name := digest(b.Memory) + digest(b.Agent)
	if notes.CheckPath(b.Name+"-"+name) == nil && !strings.Contains(b.Name, "/") {
		name = b.Name + "-" + name
	}
	return filepath.Join(s.dir, name)
}

// Bind takes all of the server's bindings, which hold from now on. link lasts as long as
// the connection that brought them. Clones catch up from the next [Set.Sync].
func (s *Set) Bind(link context.Context, bindings []command.Binding) {
	s.mu.Lock()
	defer s.mu.Unlock()
	first, newLink := s.link == nil, s.link != link
	s.link, s.bindings = link, bindings
	s.review(first, newLink)
}

// Allow says whether the server may run agents here. If not, it gets no room on the disk either.
func (s *Set) Allow(allowed bool) {
	s.mu.Lock()
	if allowed != s.allowed {
		if s.allowed = allowed; s.link != nil {
			s.review(false, false)
		}
	}
	s.mu.Unlock()
	s.Sync()
}

// review needs mu. It starts and ends clones.
func (s *Set) review(first, newLink bool) {
	if s.life.Err() != nil {
		return
	}
	s.keeper.sets.Store(s.name, s)
	former, bindings := s.clones, s.bindings
	if s.clones = nil; !s.allowed {
		bindings = nil
	}
	for _, b := range bindings {
		dir := s.dirOf(b)
		at := slices.IndexFunc(former, func(c *clone) bool { return c.dir == dir && c.access == b.Access })
		if at < 0 {
			c := newClone(s, dir, b)
			s.clones = append(s.clones, c)
			s.queue(dir, c.run)
			continue
		}
		c := former[at]
		if newLink || c.binding.Load().Revision != b.Revision {
			c.stale.Store(true)
		}
		c.binding.Store(&b)
		s.clones, former = append(s.clones, c), slices.Delete(slices.Clone(former), at, at+1)
	}
	var unused []string
	for _, c := range former {
		c.stop()
		unused = append(unused, c.dir)
	}
	if first {
		// These lost their bindings while the daemon was not running.
		entries, _ := os.ReadDir(s.dir)
		for _, entry := range entries {
			unused = append(unused, filepath.Join(s.dir, entry.Name()))
		}
	}
	for _, dir := range unused {
		if !slices.ContainsFunc(s.clones, func(c *clone) bool { return c.dir == dir }) {
			s.queue(dir, func() { retire(s.life, dir, s.logger) })
		}
	}
}

// queue needs mu. It runs work once all earlier work on that directory has ended.
func (s *Set) queue(dir string, work func()) {
	earlier, done := s.busy[dir], make(chan struct{})
	s.busy[dir] = done
	s.running.Go(func() {
		defer close(done)
		if earlier != nil {
			<-earlier
		}
		work()
	})
}

// Sync says that the agents have their tokens, and sets going each clone that is behind.
func (s *Set) Sync() {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, c := range s.clones {
		if c.stale.Load() {
			c.ask()
		}
	}
}

func (s *Set) online() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.link.Err() == nil
}

func (s *Set) of(agent string) (clones []*clone) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, c := range s.clones {
		if c.binding.Load().Agent == agent {
			clones = append(clones, c)
		}
	}
	return clones
}

func (k *Keeper) clones(server, agent string) []*clone {
	if s, heard := k.sets.Load(server); heard {
		return s.(*Set).of(agent)
	}
	return nil
}

// Close ends all work. What has not been pushed waits on disk for the next daemon.
func (s *Set) Close() {
	s.mu.Lock()
	s.end()
	s.keeper.sets.CompareAndDelete(s.name, s)
	s.mu.Unlock()
	s.running.Wait()
}
