// Package quictransport connects a daemon behind NAT to a server, and lets the
// server open streams to it.
//
// The daemon dials with a [Dialer]; the server answers with a [Server], on one
// port number for UDP and TCP. Three carriers stand behind the same two
// interfaces, [ServerConn] and [ClientConn]:
//
//   - quic: WebTransport for a Session Link, and a QUIC connection of its own,
//     with 0-RTT, for a request link.
//   - websocket: HTTP/2 in reverse inside a WebSocket.
//   - http2: the same inside one full-duplex POST.
//
// The interfaces offer only what all three can do. Credentials and their answer
// belong to dialling, only the server opens streams, and resets and close codes
// mean nothing.
//
// A daemon trusts the server's [Identity] by its [Pin]. Over TCP it also accepts
// a valid chain for the host, which is what a reverse proxy presents.
package quictransport
