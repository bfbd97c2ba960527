package quictransport

import (
	"context"
	"io"
	"net/http"

	"github.com/coder/websocket"
)

func (s *Server) acceptWebSocket(w http.ResponseWriter, r *http.Request) (ServerConn, error) {
	ws, err := websocket.Accept(w, r, nil)
	if err != nil {
		return nil, err
	}
	stream := websocket.NetConn(context.Background(), ws, websocket.MessageBinary)
	return openReverse(WebSocket, newPipe(s.ctx, stream, stream, func() { _ = ws.CloseNow() }))
}

func dialWebSocket(client *http.ClientConn, socket *tcpSocket, url string, hello Hello) (*pipe, []byte, error) {
	upgraded := &upgradedConn{client: client}
	ws, response, err := websocket.Dial(context.Background(), url, &websocket.DialOptions{ //nolint:bodyclose // Dial takes over the body
		HTTPHeader: hello.header(),
		HTTPClient: &http.Client{
			Transport:     upgraded,
			CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
		},
	})
	if response == nil {
		return nil, nil, err
	}
	answer, refused := answerFrom(response)
	if refused != nil {
		return nil, nil, refused
	}
	if err != nil {
		return nil, nil, err
	}
	stream := websocket.NetConn(context.Background(), ws, websocket.MessageBinary)
	// The library masks a client's message in steps of 4 KiB and writes each. Gathered
	// above TLS they make full records, and gathered below it one system call.
	gathering := writerFunc(func(p []byte) (int, error) {
		return len(p), socket.out.gather(func() error {
			return upgraded.gather(func() error { return ws.Write(context.Background(), websocket.MessageBinary, p) })
		})
	})
	return newPipe(context.Background(), stream, gathering, func() {
		_ = socket.Close()
		_ = ws.CloseNow()
	}), answer, nil
}

// upgradedConn puts a gatherer between the WebSocket and its connection.
type upgradedConn struct {
	client *http.ClientConn
	io.ReadCloser
	gatherer
}

func (u *upgradedConn) RoundTrip(request *http.Request) (*http.Response, error) {
	response, err := u.client.RoundTrip(request)
	if err != nil {
		return nil, err
	}
	if conn, ok := response.Body.(io.ReadWriteCloser); ok {
		u.ReadCloser, u.to, response.Body = conn, conn, u
	}
	return response, nil
}
