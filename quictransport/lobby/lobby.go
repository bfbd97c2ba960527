// Package lobby bounds the connections that have shown no credential yet.
//
// Each takes a [Seat] until it is admitted or ends. An address may take a seat only
// while it has fewer than are free, and a newcomer gets the seat of one that has
// dawdled. An address that has none gets one more, until there are as many addresses
// as seats, so a few can never lock the others out. Admitted connections are not limited.
package lobby

import (
	"container/list"
	"net"
	"net/netip"
	"sync"
	"time"
)

const (
	// Grace is how long a seat is safe. Without it, a crowd of machines would push each
	// other out and none would finish.
	Grace = 2 * time.Second
	// linger is the least time for which a stranger takes a seat. That makes the bound on
	// seats one on handshakes a second too.
	linger = time.Second
	// MaxBytes is what a stranger may send that the server might have to keep.
	MaxBytes = 512 << 10
)

// Lobby is safe for concurrent use.
type Lobby struct {
	size int

	mu    sync.Mutex
	seats list.List // of *Seat, oldest first
	held  map[netip.Prefix]int
}

// Seat is one stranger's place.
type Seat struct {
	lobby   *Lobby
	network netip.Prefix
	since   time.Time

	// These are under the lobby's lock.
	place  *list.Element // nil once it is free
	hangUp func()
}

// New returns a lobby with that many seats.
func New(size int) *Lobby { return &Lobby{size: size, held: map[netip.Prefix]int{}} }

// NetworkOf joins the IPv6 addresses that one subscriber can choose among.
func NetworkOf(address netip.Addr) netip.Prefix {
	if address = address.Unmap(); address.Is6() {
		return netip.PrefixFrom(address, 56).Masked()
	}
	return netip.PrefixFrom(address, 32)
}

// Enter returns nil if there is no seat for that address.
func (l *Lobby) Enter(from net.Addr) *Seat {
	peer, _ := netip.ParseAddrPort(from.String())
	s := &Seat{lobby: l, network: NetworkOf(peer.Addr())}
	l.mu.Lock()
	defer l.mu.Unlock()
	held := l.held[s.network]
	if held >= l.size-l.seats.Len() && !l.evict(held) && (held > 0 || len(l.held) >= l.size) {
		return nil
	}
	s.since, s.place = time.Now(), l.seats.PushBack(s)
	l.held[s.network]++
	return s
}

// evict frees the oldest seat of a network that has at least so many.
func (l *Lobby) evict(held int) bool {
	due := time.Now().Add(-Grace)
	for e := l.seats.Front(); e != nil && !e.Value.(*Seat).since.After(due); e = e.Next() {
		if s := e.Value.(*Seat); s.hangUp != nil && l.held[s.network] >= held {
			s.free()
			go s.hangUp()
			return true
		}
	}
	return false
}

// Crowded reports whether a quarter of the seats is taken.
func (l *Lobby) Crowded() bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.seats.Len() >= l.size/4
}

// OnEviction says how to end the connection. Until then the seat cannot be taken from it.
func (s *Seat) OnEviction(hangUp func()) {
	s.lobby.mu.Lock()
	defer s.lobby.mu.Unlock()
	s.hangUp = hangUp
}

// Free gives the seat up at once. It can be called again.
func (s *Seat) Free() {
	s.lobby.mu.Lock()
	defer s.lobby.mu.Unlock()
	s.free()
}

// Leave is for a connection that ended without having been admitted.
func (s *Seat) Leave() { time.AfterFunc(linger-time.Since(s.since), s.Free) }

func (s *Seat) free() {
	l := s.lobby
	if s.place == nil {
		return
	}
	l.seats.Remove(s.place)
	s.place = nil
	if l.held[s.network]--; l.held[s.network] == 0 {
		delete(l.held, s.network)
	}
}
