package quictransport

import (
	"context"
	"crypto/tls"
	"encoding/json"
	"errors"
	"net"
	"net/netip"
	"slices"
	"sync"
	"time"

	"github.com/quic-go/quic-go"
	"github.com/quic-go/quic-go/http3"
	"github.com/quic-go/webtransport-go"
)

// quicClientConn has a socket of its own, bound to no address.
type quicClientConn struct {
	quicConn
	serve       func(handle func(Stream))
	closeSocket func()
}

func (c *quicClientConn) Serve(handle func(Stream)) { c.serve(handle) }

func (c *quicClientConn) Close() error {
	defer c.closeSocket()
	return c.quicConn.Close()
}

// migrate tells the server of this host's new address. The socket has followed by
// itself, but the server learns that only from packets, and an idle link sends none.
// The first makes it check the new path, and one after that check makes it switch.
func (c *quicClientConn) migrate() {
	for range 6 {
		_ = c.conn.SendDatagram([]byte{0}) // in HTTP/3 too, a valid and empty datagram
		time.Sleep(c.conn.ConnectionStats().MinRTT/2 + 5*time.Millisecond)
	}
}

// dialQUIC returns when the handshake is complete or, with a ticket in
// tlsConfig's cache, as soon as 0-RTT data can be sent.
func (d *Dialer) dialQUIC(ctx context.Context, to netip.AddrPort, tlsConfig *tls.Config, config *quic.Config) (*quicClientConn, error) {
	socket, err := d.config.Network.ListenPacket()
	if err != nil {
		return nil, err
	}
	transport := &quic.Transport{Conn: socket}
	c := &quicClientConn{closeSocket: sync.OnceFunc(func() {
		_ = transport.Close()
		_ = socket.Close()
	})}
	tlsConfig.ServerName = d.url.Hostname()
	config.TokenStore = d.addressTokens
	dial := transport.Dial
	if tlsConfig.ClientSessionCache != nil {
		dial = transport.DialEarly
	}
	if c.conn, err = dial(ctx, net.UDPAddrFromAddrPort(to), tlsConfig, config); err != nil {
		c.closeSocket()
		return nil, err
	}
	watchRoute(c.Context(), d.config.Network, to, c.migrate)
	return c, nil
}

// connectWebTransport tries the host's first address of each family.
func (d *Dialer) connectWebTransport(ctx context.Context) (*handshake, error) {
	addresses, err := d.resolve(ctx)
	if err != nil {
		return nil, err
	}
	entrants := make([]entrant[*quicClientConn], len(addresses))
	for i, address := range addresses {
		entrants[i] = entrant[*quicClientConn]{headStart / 2, func(ctx context.Context) (*quicClientConn, error) {
			// No tickets here: an early WebTransport dial hangs if 0-RTT is rejected.
			return d.dialQUIC(ctx, address, d.tlsConfig(nil, false, http3.NextProtoH3), quicConfig())
		}}
	}
	c, winner, errs := race(ctx, entrants, nil)
	if winner < 0 {
		return nil, errors.Join(errs...)
	}
	d.mu.Lock()
	d.udpAddress = addresses[winner]
	d.mu.Unlock()

	return &handshake{c, func(ctx context.Context, hello Hello) (ClientConn, []byte, error) {
		client, err := new(webtransport.Transport).NewClientConn(c.conn)
		if err != nil {
			return nil, nil, err
		}
		response, session, err := client.Dial(ctx, d.url.JoinPath(sessionPath).String(), hello.header()) //nolint:bodyclose // the body is the session's own stream
		if response == nil {
			return nil, nil, err
		}
		answer, refused := answerFrom(response)
		if refused != nil {
			return nil, nil, refused
		}
		c.serve = func(handle func(Stream)) {
			serveStreams[webtransport.StreamErrorCode](c, session.AcceptStream, handle)
		}
		return c, answer, err
	}}, nil
}

func (d *Dialer) connectRawQUIC(ctx context.Context) (*handshake, error) {
	// The Session Link's address is known to work, and saves asking DNS.
	d.mu.Lock()
	address := d.udpAddress
	d.mu.Unlock()
	if !address.IsValid() {
		addresses, err := d.resolve(ctx)
		if err != nil {
			return nil, err
		}
		address = addresses[0]
	}
	config := quicConfig()
	config.KeepAlivePeriod = requestLinkKeepAlive
	config.MaxIdleTimeout = requestLinkSilence
	tlsConfig, opened := d.tlsConfig(d.quicTickets, false, alpnRequestLink), make(chan struct{})
	defer close(opened)
	if _, early := d.quicTickets.Get(d.url.Hostname()); early {
		// In quic-go, opening a stream races with the end of the handshake.
		verify := tlsConfig.VerifyConnection
		tlsConfig.VerifyConnection = func(state tls.ConnectionState) error {
			select {
			case <-opened:
			case <-time.After(2 * headStart): // the ticket had expired, so the dial waits for us
			}
			return verify(state)
		}
	}
	c, err := d.dialQUIC(ctx, address, tlsConfig, config)
	if err != nil {
		return nil, err
	}
	stream, openErr := c.conn.OpenStream()
	c.serve = func(handle func(Stream)) {
		serveStreams[quic.StreamErrorCode](c, func(ctx context.Context) (*quic.Stream, error) {
			stream, err := c.conn.AcceptStream(ctx)
			if err == nil {
				stream.ReleaseStreamCredit()
			}
			return stream, err
		}, handle)
	}
	return &handshake{c, func(ctx context.Context, hello Hello) (ClientConn, []byte, error) {
		var answer []byte
		err := openErr
		if err == nil {
			answer, err = greetRawQUIC(stream, hello)
		}
		if errors.Is(err, quic.Err0RTTRejected) {
			// The server saw nothing of it, so the bearer is still unused.
			if _, err = c.conn.NextConnection(ctx); err == nil {
				stream, err = c.conn.OpenStream()
			}
			if err == nil {
				answer, err = greetRawQUIC(stream, hello)
			}
		}
		return c, answer, err
	}}, nil
}

func greetRawQUIC(stream *quic.Stream, hello Hello) ([]byte, error) {
	if err := json.NewEncoder(stream).Encode(hello); err != nil {
		return nil, err
	}
	_ = stream.Close()
	var v verdict
	if err := readJSON(stream, &v); err != nil {
		return nil, err
	}
	if v.Refusal != nil {
		return nil, v.Refusal
	}
	return v.Answer, nil
}

// resolve returns the server's first address, and the first of the other family.
func (d *Dialer) resolve(ctx context.Context) ([]netip.AddrPort, error) {
	hosts, err := net.DefaultResolver.LookupNetIP(ctx, "ip", d.url.Hostname())
	if err != nil {
		return nil, err
	}
	first := hosts[0].Unmap()
	addresses := []netip.AddrPort{netip.AddrPortFrom(first, d.port)}
	if i := slices.IndexFunc(hosts, func(a netip.Addr) bool { return a.Unmap().Is4() != first.Is4() }); i >= 0 {
		addresses = append(addresses, netip.AddrPortFrom(hosts[i].Unmap(), d.port))
	}
	return addresses, nil
}
