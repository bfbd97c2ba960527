package quictransport

import (
	"context"
	"io"
	"log/slog"
	"net"
	"net/http"
	"net/url"
)

// Both TCP carriers get streams and flow control from HTTP/2 run backwards over
// a pipe: the daemon serves, the server asks, and each stream is one POST.

// HTTP2Config has the windows that links need. The [http.Server] that mounts a
// [Server] should use it, or the http2 carrier is slow on a long line.
func HTTP2Config() *http.HTTP2Config {
	return &http.HTTP2Config{
		MaxReceiveBufferPerStream:     2 * streamWindow,
		MaxReceiveBufferPerConnection: 4 * streamWindow,
		MaxReadFrameSize:              256 << 10,
	}
}

func reverseHTTP2(maxFrame int) (*http.Protocols, *http.HTTP2Config) {
	protocols := new(http.Protocols)
	protocols.SetUnencryptedHTTP2(true)
	return protocols, &http.HTTP2Config{
		MaxConcurrentStreams:          maxStreams,
		StrictMaxConcurrentRequests:   true,
		MaxReceiveBufferPerStream:     streamWindow,
		MaxReceiveBufferPerConnection: connectionWindow,
		MaxReadFrameSize:              maxFrame,
	}
}

type reverseConn struct {
	carrier Carrier
	pipe    *pipe
}

func (c reverseConn) Carrier() Carrier         { return c.carrier }
func (c reverseConn) Context() context.Context { return c.pipe.ctx }
func (c reverseConn) Stats() Stats             { return Stats{BytesReceived: c.pipe.received.Load()} }
func (c reverseConn) Close() error             { return c.pipe.Close() }

type reverseServerConn struct {
	reverseConn
	client *http.ClientConn
}

func openReverse(carrier Carrier, p *pipe) (ServerConn, error) {
	transport := &http.Transport{
		DisableCompression: true,
		DialContext:        func(context.Context, string, string) (net.Conn, error) { return p, nil },
	}
	transport.Protocols, transport.HTTP2 = reverseHTTP2(512 << 10)
	client, err := transport.NewClientConn(p.ctx, streamURL.Scheme, streamURL.Host)
	if err != nil {
		_ = p.Close()
		return nil, err
	}
	return &reverseServerConn{reverseConn{carrier, p}, client}, nil
}

var (
	streamURL = &url.URL{Scheme: "http", Host: "daemon:80", Path: "/"}
	confirmed = func() chan struct{} { c := make(chan struct{}); close(c); return c }()
)

func (c *reverseServerConn) Confirmed() <-chan struct{} { return confirmed }

func (c *reverseServerConn) OpenStream(context.Context) (io.ReadWriteCloser, error) {
	if err := context.Cause(c.Context()); err != nil {
		return nil, err
	}
	ctx, cancel := context.WithCancel(c.Context())
	body, sent := io.Pipe()
	context.AfterFunc(ctx, func() { _ = sent.CloseWithError(errClosed) })
	stream := &askedStream{Writer: sent, cancel: cancel, answered: make(chan struct{})}
	request := (&http.Request{Method: http.MethodPost, URL: streamURL, Header: http.Header{"User-Agent": nil}, Body: body}).WithContext(ctx)
	go func() {
		defer close(stream.answered)
		stream.response, stream.err = c.client.RoundTrip(request) //nolint:bodyclose // askedStream.Close does
	}()
	return stream, nil
}

// askedStream is the server's end of a POST, usable before its response starts.
type askedStream struct {
	io.Writer
	cancel   context.CancelFunc
	answered chan struct{}
	response *http.Response
	err      error
}

func (s *askedStream) Read(p []byte) (int, error) {
	<-s.answered
	if s.err != nil {
		return 0, s.err
	}
	return s.response.Body.Read(p)
}

func (s *askedStream) Close() error {
	s.cancel()
	// Closing the body gives unread bytes back to the connection's window. It
	// writes to the connection, so on a dead path it could block the caller.
	go func() {
		<-s.answered
		if s.err == nil {
			_ = s.response.Body.Close()
		}
	}()
	return nil
}

type reverseClientConn struct {
	reverseConn
	keepAlive bool
}

func (c *reverseClientConn) Serve(handle func(Stream)) {
	var handlers gate
	server := &http.Server{
		BaseContext: func(net.Listener) context.Context { return c.Context() },
		ErrorLog:    slog.NewLogLogger(slog.DiscardHandler, slog.LevelError),
		Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if !handlers.enter() {
				return
			}
			defer handlers.leave()
			w.Header()["Date"], w.Header()["Content-Type"] = nil, nil
			handle(servedStream{w, r})
		}),
	}
	// The server holds a buffer of one frame for each stream that it may write to.
	server.Protocols, server.HTTP2 = reverseHTTP2(16 << 10)
	if c.keepAlive {
		server.HTTP2.SendPingTimeout = requestLinkKeepAlive
		server.HTTP2.PingTimeout = requestLinkSilence
	}
	_ = server.Serve(&pipeListener{pipe: c.pipe}) // the cause is in the connection's context
	handlers.shut()
}

type servedStream struct {
	w http.ResponseWriter
	r *http.Request
}

func (s servedStream) Context() context.Context   { return s.r.Context() }
func (s servedStream) Read(p []byte) (int, error) { return s.r.Body.Read(p) }

func (s servedStream) Write(p []byte) (int, error) { return writeNow(s.w, p) }

func writeNow(w http.ResponseWriter, p []byte) (int, error) {
	n, err := w.Write(p)
	if err == nil {
		err = http.NewResponseController(w).Flush()
	}
	return n, err
}
