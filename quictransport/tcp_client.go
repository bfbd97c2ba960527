package quictransport

import (
	"context"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"sync"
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
		socket = &tcpSocket{Conn: conn}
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

// tcpSocket lies under TLS. It can gather many small records
// into one system call.
type tcpSocket struct {
	net.Conn
	ctx context.Context // ends when the socket is closed
	end context.CancelFunc

	mu       sync.Mutex
	gathered *[]byte // nil unless gather is running
}

var gatherBuffers = sync.Pool{New: func() any { return new([]byte) }}

func (s *tcpSocket) Close() error {
	s.end()
	return s.Conn.Close()
}

func (s *tcpSocket) Write(p []byte) (int, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.gathered == nil {
		return s.Conn.Write(p)
	}
	*s.gathered = append(*s.gathered, p...)
	return len(p), nil
}

// gather sends as one all that write writes. Calls must not overlap.
func (s *tcpSocket) gather(write func() error) error {
	buffer := gatherBuffers.Get().(*[]byte)
	defer gatherBuffers.Put(buffer)
	*buffer = (*buffer)[:0]
	s.mu.Lock()
	s.gathered = buffer
	s.mu.Unlock()

	err := write()

	s.mu.Lock()
	defer s.mu.Unlock()
	s.gathered = nil
	if err == nil {
		_, err = s.Conn.Write(*buffer)
	}
	return err
}
