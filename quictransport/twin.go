package quictransport

import (
	"crypto/tls"
	"slices"
)

// alpnTwin is offered over TCP by a server that calls another with the same identity, and is never negotiated.
const alpnTwin = "agentteam-node"

// TwinConfig is for either end of a connection between two servers that share the
// identity. Each end proves that it holds the key, and nothing else will do.
func (id *Identity) TwinConfig() *tls.Config {
	return &tls.Config{
		MinVersion:             tls.VersionTLS13,
		NextProtos:             []string{"h2", alpnTwin},
		Certificates:           []tls.Certificate{id.certificate},
		ClientAuth:             tls.RequireAnyClientCert,
		SessionTicketsDisabled: true,
		// This only replaces the built-in check, which knows nothing of pins, with the one below.
		InsecureSkipVerify: true,
		VerifyConnection: func(state tls.ConnectionState) error {
			if offered := pinOf(state.PeerCertificates[0]); offered != id.Pin() {
				return untrustedError{offered: offered}
			}
			return nil
		},
	}
}

// AdmitTwins makes a listener's config take such connections too. Only they have a client's certificate.
func (id *Identity) AdmitTwins(listener *tls.Config) {
	twin := id.TwinConfig()
	listener.GetConfigForClient = func(hello *tls.ClientHelloInfo) (*tls.Config, error) {
		if slices.Contains(hello.SupportedProtos, alpnTwin) {
			return twin, nil
		}
		return nil, nil
	}
}
