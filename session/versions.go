package session

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/agentteam/agentteam/quictransport"
	"github.com/agentteam/agentteam/session/remote"
)

// A protocol is the version of everything on a link but the endpoints, which have
// versions of their own. This package speaks those from OldestProtocol to Protocol.
const (
	OldestProtocol = 1
	Protocol       = 1
)

// Protocols is the range that one end speaks. The zero value is this package's.
type Protocols struct{ Oldest, Newest int }

func (p Protocols) orOurs() Protocols { return cmp.Or(p, Protocols{OldestProtocol, Protocol}) }

func (p Protocols) has(protocol int) bool { return p.Oldest <= protocol && protocol <= p.Newest }

func (p Protocols) String() string {
	if p.Oldest == p.Newest {
		return fmt.Sprint("protocol ", p.Newest)
	}
	return fmt.Sprintf("protocols %d to %d", p.Oldest, p.Newest)
}

// preamble is the part of a [Greeting] that no protocol may change.
type preamble struct {
	Newest  int    `cbor:"1,keyasint"`
	Version string `cbor:"2,keyasint"`
	Oldest  int    `cbor:"7,keyasint"`
}

// agree reads a greeting, and picks the newest protocol that both ends speak.
func (s *Server) agree(payload []byte) (greeting Greeting, protocol int, err error) {
	var p preamble
	if remote.Decode(payload, &p) != nil {
		return greeting, 0, errGreeting
	}
	ours, theirs := s.config.Protocols, Protocols{cmp.Or(p.Oldest, p.Newest), p.Newest}
	if protocol = min(ours.Newest, theirs.Newest); !ours.has(protocol) || !theirs.has(protocol) {
		return greeting, 0, protocolMismatch(s.config.Version, ours, p.Version, theirs)
	}
	if remote.Decode(payload, &greeting) != nil {
		return greeting, 0, errGreeting
	}
	return greeting, protocol, nil
}

var errGreeting = &quictransport.Refusal{Code: CodeProtocol, Message: "The server cannot read this daemon's greeting. Run the same version of agentteam on both."}

func protocolMismatch(serverVersion string, server Protocols, daemonVersion string, daemon Protocols) *quictransport.Refusal {
	older := "this machine"
	if daemon.Newest > server.Newest {
		older = "the server"
	}
	return &quictransport.Refusal{Code: CodeProtocol, Message: fmt.Sprintf(
		"The server (version %.40q) speaks link %s, and this daemon (version %.40q) speaks %s. Update agentteam on %s.",
		serverVersion, server, daemonVersion, daemon, older)}
}

// Announce adds a capability to the welcome. It must be called before the server accepts a link.
func (s *Server) Announce(capability string) { s.capabilities = append(s.capabilities, capability) }

// Protocol is the one that the two ends agreed on.
func (g *Generation) Protocol() int { return g.welcome.Protocol }

// Has reports whether the server announced a capability.
func (g *Generation) Has(capability string) bool {
	return slices.Contains(g.welcome.Capabilities, capability)
}

// Protocol is the one that the two ends agreed on.
func (l *Link) Protocol() int { return l.protocol }

// Serves returns nil if the daemon has that version of an endpoint, and otherwise an error
// that says which end to update. A caller that knows several versions asks newest first.
func (l *Link) Serves(wanted remote.Scope) error {
	if slices.Contains(l.Endpoints(), wanted) {
		return nil
	}
	for _, served := range l.Endpoints() {
		if served.ID == wanted.ID && served.Version > wanted.Version {
			return remote.Errorf(remote.CodeUnsupported, "This machine's daemon offers %s, and no longer %s. Update agentteam on the server.", served, wanted)
		}
	}
	return remote.Unsupported(wanted)
}
