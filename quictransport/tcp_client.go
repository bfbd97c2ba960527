package quictransport

import (
	"context"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"time"
)

// HTTPTransport returns a transport for calls to the server's HTTP API, with the
// trust and the proxy that links use.
func (d *Dialer) HTTPTransport() *http.Transport {
	transport := d.httpTransport(func(ctx context.Context, address string) (net.Conn, error) {
		return d.config.Network.DialTCP(ctx, address, d.remembered().narrow)
	})
	transport.Protocols.SetHTTP1(true)
	transport.Protocols.SetHTTP2(true)
	transport.TLSHandshakeTimeout = attemptTimeout
	transport.IdleConnTimeout = 30 * time.Second
	return transport
}

// Explaining is a transport whose failures are [DialError]s, which name their cause and
// the way out.
type Explaining struct {
	Transport http.RoundTripper
	// Reword, if set, is for a caller that knows a better way out.
	Reword func(*http.Request, *DialError) error
}

// RoundTrip implements [http.RoundTripper].
func (e Explaining) RoundTrip(request *http.Request) (*http.Response, error) {
	response, err := e.Transport.RoundTrip(request)
	switch {
	case err == nil:
		return response, nil
	case e.Reword != nil:
		return nil, e.Reword(request, Explain(err))
	}
	return nil, Explain(err)
}

func (d *Dialer) httpTransport(dial func(ctx context.Context, address string) (net.Conn, error)) *http.Transport {
	alpn := []string{"http/1.1"} // net/http adds h2, or swaps it in, as Protocols says
	if d.config.Pin != (Pin{}) {
		alpn = append(alpn, alpnPinned)
	}
	return &http.Transport{
		Protocols:       new(http.Protocols),
		HTTP2:           HTTP2Config(),
		TLSClientConfig: d.tlsConfig(d.tcpTickets, true, alpn...),
		Proxy:           http.ProxyURL(d.proxy),
		OnProxyConnectResponse: func(_ context.Context, _ *url.URL, _ *http.Request, response *http.Response) error {
			if response.StatusCode != http.StatusOK {
				return proxyAnswerError(response.StatusCode)
			}
			return nil
		},
		DialContext: func(ctx context.Context, _, address string) (net.Conn, error) {
			ctx, cancel := context.WithTimeout(ctx, attemptTimeout)
			defer cancel()
			return dial(ctx, address)
		},
	}
}

// connectTCP gets as far as a TLS connection to the server, through the proxy if
// there is one.
func (d *Dialer) connectTCP(ctx context.Context, way way, path string) (*handshake, error) {
	var socket *tcpSocket
	transport := d.httpTransport(func(ctx context.Context, address string) (net.Conn, error) {
		conn, err := d.config.Network.DialTCP(ctx, address, way.narrow)
		if err != nil {
			return nil, err
		}
		socket = &tcpSocket{Conn: conn, out: gatherer{to: conn}}
		socket.ctx, socket.end = context.WithCancel(context.Background())
		return socket, nil
	})
	upgrade := dialWebSocket
	if way.carrier == HTTP2 {
		upgrade = dialPost
		transport.Protocols.SetHTTP2(true)
		transport.Protocols.SetUnencryptedHTTP2(true)
	} else {
		transport.Protocols.SetHTTP1(true)
	}
	client, err := transport.NewClientConn(ctx, d.url.Scheme, d.hostPort())
	if err != nil {
		return nil, err
	}
	return &handshake{socket, func(_ context.Context, hello Hello) (ClientConn, []byte, error) {
		pipe, answer, err := upgrade(client, socket, d.url.JoinPath(path).String(), hello)
		if err != nil {
			return nil, nil, err
		}
		conn := &reverseClientConn{reverseConn{way.carrier, pipe}, path == requestPath}
		if peer, err := netip.ParseAddrPort(socket.RemoteAddr().String()); err == nil {
			watchRoute(conn.Context(), d.config.Network, peer, func() { pipe.fail(ErrMoved) })
		}
		return conn, answer, nil
	}}, nil
}

// tcpSocket lies under TLS.
type tcpSocket struct {
	net.Conn
	out gatherer
	ctx context.Context // ends when the socket is closed
	end context.CancelFunc
}

func (s *tcpSocket) Write(p []byte) (int, error) { return s.out.Write(p) }

func (s *tcpSocket) Close() error {
	s.end()
	return s.Conn.Close()
}
