// Package cluster makes one server of several nodes on a PostgreSQL database.
//
// The database says which nodes run and which of them holds each machine, and carries
// notices between them. An API request that turns out to need a machine on another node
// is forwarded there, over TLS on which both ends show the shared identity. Links,
// grants and assignments never leave their node.
//
// The rest of the server sees this package only as [hub.Nodes] and [chat.Nodes].
package cluster

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"sync"
	"sync/atomic"
	"time"

	"github.com/agentteam/agentteam/quictransport"
	"github.com/agentteam/agentteam/server/chat"
	"github.com/agentteam/agentteam/server/hub"
	"github.com/agentteam/agentteam/server/store"
)

// Config is what a node is made of.
type Config struct {
	Store *store.Store
	// URL leads to this node alone, and is its name.
	URL string
	// Dir is the node's own directory, and Blobs the one that all share.
	Dir, Blobs string
	// Identity may be nil for a new node, which takes the one with that Pin from the others.
	Identity *quictransport.Identity
	Pin      quictransport.Pin
	Logger   *slog.Logger
}

// Parts are what a node passes notices to.
type Parts struct {
	Hub  *hub.Hub
	Chat *chat.Service
	// Reschedule has the schedules looked at, and ForgetMemory drops the index of one that was deleted.
	Reschedule   func()
	ForgetMemory func(id string) error
}

// Node is this process among the others. It is safe for concurrent use.
type Node struct {
	Config
	Parts
	self store.Node
	// first is the attendance from Join, until Start takes it over.
	first  *store.Attendance
	peers  *http.Transport
	relay  relay
	upkeep chan struct{}
	stop   context.CancelFunc
	tasks  sync.WaitGroup

	// attending is false while the database is lost, and company true while another node runs.
	attending, company, draining atomic.Bool
	// These are what the upkeep has yet to do.
	seatsInDoubt, keysInDoubt atomic.Bool

	// saving keeps an older view of the links from being written over a newer one.
	saving sync.Mutex

	mu     sync.Mutex
	claims map[string]claim // by machine ID
	// elsewhere has the answers of [Node.Elsewhere] since asked.
	elsewhere map[string]bool
	asked     time.Time
}

// Join checks that a node has what all must share, and makes it count as running.
// Call [Node.Start] next, and [Node.Close] in any case.
func Join(ctx context.Context, config Config) (*Node, error) {
	n := &Node{Config: config, stop: func() {}, upkeep: make(chan struct{}, 1), claims: map[string]claim{}}
	n.relay.wake = make(chan struct{}, 1)
	if err := n.takeIdentity(ctx); err != nil {
		return nil, err
	}
	err := n.Store.Alone(ctx, func() (err error) {
		if n.self, err = n.stampBlobs(ctx); err == nil {
			n.first, err = n.Store.Attend(ctx, n.self)
		}
		return err
	})
	if errors.Is(err, store.ErrNodeRuns) {
		err = fmt.Errorf("another running node has the URL %s: give each a --node-url that leads to it alone", n.URL)
	}
	if err != nil {
		return nil, err
	}
	n.peers = newTransport(n.Identity)
	n.attending.Store(true)
	return n, nil
}

// HasCompany reports whether another node runs.
func (n *Node) HasCompany() bool { return n.company.Load() }

// Start has the node follow the database until it is closed.
func (n *Node) Start(parts Parts) {
	ctx, stop := context.WithCancel(context.Background())
	n.Parts, n.stop = parts, stop
	notices := make(chan *store.Notice, 256)
	n.tasks.Go(func() { n.keepAttending(ctx, notices) })
	n.tasks.Go(func() {
		for notice := range notices {
			n.hear(ctx, notice)
		}
	})
	n.tasks.Go(func() { n.keepUp(ctx) })
	n.tasks.Go(func() { n.keepRelaying(ctx) })
}

// Drain sends the node's daemons to the others, each as soon as its running requests have
// ended. If no other node runs they stay to the last, having nowhere to go.
func (n *Node) Drain() {
	if n.draining.Store(true); !n.company.Load() {
		return
	}
	ctx, cancel := context.WithTimeout(context.Background(), time.Second)
	defer cancel()
	// If this fails, the others do it when the node has gone.
	_ = n.Store.Change(ctx, func(tx *store.Tx) error { return tx.VacateSeats(n.URL) })
	n.Logger.Info("sending the machines to the other nodes", "machines", n.dismissAll())
}

// Close makes the node count as gone.
func (n *Node) Close() {
	n.stop()
	n.tasks.Wait()
	n.first.Close()
	n.peers.CloseIdleConnections()
}

func raise(signal chan<- struct{}) {
	select {
	case signal <- struct{}{}:
	default:
	}
}

// pause reports whether the time passed before ctx ended.
func pause(ctx context.Context, length time.Duration) bool {
	select {
	case <-time.After(length):
		return true
	case <-ctx.Done():
		return false
	}
}
