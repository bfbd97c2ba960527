package quictransport

import (
	"context"
	"io"
	"net/http"
	"time"
)

func (s *Server) acceptPost(w http.ResponseWriter, r *http.Request) (ServerConn, error) {
	w.Header().Set("Content-Type", "application/octet-stream")
	w.Header().Set("X-Accel-Buffering", "no")
	control := http.NewResponseController(w)
	if err := control.Flush(); err != nil {
		return nil, err
	}
	// The handler may return only when nothing uses its request or response.
	var using gate
	read := readerFunc(func(p []byte) (int, error) {
		if !using.enter() {
			return 0, errClosed
		}
		defer using.leave()
		return r.Body.Read(p)
	})
	write := writerFunc(func(p []byte) (int, error) {
		if !using.enter() {
			return 0, errClosed
		}
		defer using.leave()
		return writeNow(w, p)
	})
	return openReverse(HTTP2, newPipe(s.ctx, read, write, func() {
		past := time.Unix(1, 0)
		_ = control.SetReadDeadline(past)
		_ = control.SetWriteDeadline(past)
		using.shut()
	}))
}

func dialPost(client *http.ClientConn, socket *tcpSocket, url string, hello Hello) (*pipe, []byte, error) {
	body, send := io.Pipe()
	request, err := http.NewRequest(http.MethodPost, url, body)
	if err != nil {
		return nil, nil, err
	}
	request.Header = hello.header()
	request.Header.Set("Accept-Encoding", "identity")
	// A request that is waiting for its own body does not notice a closed socket.
	context.AfterFunc(socket.ctx, func() { _ = send.CloseWithError(errClosed) })
	response, err := client.RoundTrip(request) //nolint:bodyclose // it ends with the socket
	if err != nil {
		return nil, nil, err
	}
	answer, err := answerFrom(response)
	if err != nil {
		return nil, nil, err
	}
	return newPipe(context.Background(), response.Body, send, func() { _ = socket.Close() }), answer, nil
}
