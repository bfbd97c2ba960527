//go:build e2e && linux

package nodes

import (
	"io"
	"net"
	"net/url"
	"path/filepath"
	"sync"
	"testing"
)

// cable leads from a loopback port to PostgreSQL's socket, and can be pulled.
type cable struct {
	mu     sync.Mutex
	pulled bool
	flows  []net.Conn
}

// newCable also returns the URL that leads through it to a database.
func newCable(t *testing.T, database string) (*cable, string) {
	target, listener, c := must(url.Parse(database)), must(net.Listen("tcp", "127.0.0.1:0")), new(cable)
	socket := filepath.Join(target.Query().Get("host"), ".s.PGSQL.5432")
	t.Cleanup(func() {
		listener.Close()
		c.pull(true)
	})
	go func() {
		for {
			near, err := listener.Accept()
			if err != nil {
				return
			}
			c.carry(near, socket)
		}
	}()
	return c, "postgres://test:" + password + "@" + listener.Addr().String() + target.Path + "?sslmode=disable"
}

func (c *cable) carry(near net.Conn, socket string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.pulled {
		near.Close()
		return
	}
	far := must(net.Dial("unix", socket))
	c.flows = append(c.flows, near, far)
	for _, ends := range [][2]net.Conn{{near, far}, {far, near}} {
		go func() {
			_, _ = io.Copy(ends[0], ends[1])
			ends[0].Close()
		}()
	}
}

// pull ends all connections and takes no more, or with false takes them again.
func (c *cable) pull(pulled bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, flow := range c.flows {
		flow.Close()
	}
	c.pulled, c.flows = pulled, nil
}
