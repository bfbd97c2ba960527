package cluster

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/agentteam/agentteam/api/endpoint"
	"github.com/agentteam/agentteam/quictransport"
	"github.com/agentteam/agentteam/server/store"
)

const (
	// IdentityFile is the name of the identity in a node's directory, and among the blobs.
	IdentityFile = "identity.pem"
	stampPrefix  = "stamp-"
	// firstStart is how long a new node waits for the very first, if both start at once.
	firstStart = 3 * time.Second
)

// shared is the path of a file that the nodes keep among the blobs.
func (n *Node) shared(name string) string { return filepath.Join(n.Blobs, "nodes", name) }

func (n *Node) errOtherBlobs(why string) error {
	return fmt.Errorf("%s is not the blobs directory that the nodes on this database share (%s): give every node the same storage with --blobs", n.Blobs, why)
}

// sharedIdentity reads the identity that the first node left among the blobs.
func (n *Node) sharedIdentity() (*quictransport.Identity, error) {
	path := n.shared(IdentityFile)
	if _, err := os.Stat(path); err != nil {
		return nil, fmt.Errorf("%w, or if it is lost, copy a node's %s to %s", n.errOtherBlobs("it lacks their identity"), IdentityFile, path)
	}
	identity, err := quictransport.LoadIdentity(path)
	if err == nil && identity.Pin() != n.Pin {
		err = n.errOtherBlobs("it has another server's identity")
	}
	return identity, err
}

// takeIdentity gives a new node a copy of its own.
func (n *Node) takeIdentity(ctx context.Context) (err error) {
	if n.Identity != nil {
		return nil
	}
	for began := time.Now(); ; {
		if n.Identity, err = n.sharedIdentity(); err == nil {
			return n.Identity.Save(filepath.Join(n.Dir, IdentityFile))
		}
		if time.Since(began) > firstStart || !pause(ctx, 50*time.Millisecond) {
			return err
		}
	}
}

// stampBlobs makes sure that the directory is the one which the others use now, and not a
// copy of it: each has put a file there as it started. Then it does so too.
func (n *Node) stampBlobs(ctx context.Context) (store.Node, error) {
	self := store.Node{URL: n.URL, Stamp: stampPrefix + rand.Text()}
	nodes, err := n.Store.View(ctx).Nodes()
	if err != nil {
		return self, err
	}
	if len(nodes) == 0 {
		err = errors.Join(os.MkdirAll(n.shared(""), 0o700), os.WriteFile(n.shared(endpoint.PrivateMarker), nil, 0o600))
		if err == nil {
			err = n.Identity.Save(n.shared(IdentityFile))
		}
		if err != nil && !errors.Is(err, os.ErrExist) {
			return self, fmt.Errorf("use the blobs directory: %w", err)
		}
	}
	if _, err := n.sharedIdentity(); err != nil {
		return self, err
	}
	for _, node := range nodes {
		if !node.Running {
			continue
		}
		if _, err := os.Stat(n.shared(node.Stamp)); err != nil {
			return self, n.errOtherBlobs("it lacks what " + node.URL + " wrote as it started")
		}
		n.company.Store(true)
	}
	// A node that has only lost the database may be missing from the list, and writes its stamp again.
	stamps, _ := filepath.Glob(n.shared(stampPrefix + "*"))
	for _, path := range stamps {
		if !slices.ContainsFunc(nodes, func(node store.Node) bool { return node.Stamp == filepath.Base(path) }) {
			_ = os.Remove(path)
		}
	}
	return self, n.writeStamp(self)
}

func (n *Node) writeStamp(self store.Node) error {
	return os.WriteFile(n.shared(self.Stamp), nil, 0o600)
}
