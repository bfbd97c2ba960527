package cluster

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"time"
)

var errNoRest = errors.New("the rest of the answer cannot be had")

// download is the body of a forwarded file, from however many holders it takes.
type download struct {
	io.ReadCloser
	node    *Node
	machine string
	request *http.Request
	etag    string
	// next is the first byte that has not been read, and end the one after the last.
	next, end int64
	// deadline ends the search for a holder. It is zero while bytes come.
	deadline time.Time
}

// resumable returns an answer's body, which outlives its holder if a range can name the rest.
// None can for a compressed one, whose offsets are not the file's.
func (n *Node) resumable(response *http.Response, machineID string) io.ReadCloser {
	header := response.Header
	if response.Request.Method != http.MethodGet || response.ContentLength <= 0 || header.Get("Accept-Ranges") != "bytes" ||
		header.Get("Content-Encoding") != "" || !strings.HasPrefix(header.Get("Etag"), `"`) {
		return response.Body
	}
	first := firstByte(response)
	return &download{ReadCloser: response.Body, node: n, machine: machineID, request: response.Request, etag: header.Get("Etag"), next: first, end: first + response.ContentLength}
}

func firstByte(response *http.Response) (offset int64) {
	_, _ = fmt.Sscanf(response.Header.Get("Content-Range"), "bytes %d-", &offset) // A whole file has none.
	return offset
}

func (d *download) Read(p []byte) (int, error) {
	for {
		n, err := d.ReadCloser.Read(p)
		if d.next += int64(n); d.next == d.end {
			return n, io.EOF
		} else if n > 0 || err == nil {
			d.deadline = time.Time{}
			return n, nil // A body that has failed says so again.
		}
		if err := d.resume(); err != nil {
			return 0, err
		}
	}
}

// resume waits for the machine as a new request would. Its holder checks the caller again.
func (d *download) resume() error {
	if d.deadline.IsZero() {
		d.deadline = time.Now().Add(vacancy)
	}
	for ctx := d.request.Context(); time.Now().Before(d.deadline) && pause(ctx, lookAgain); {
		// If the machine has come to this node, that is asked like any other.
		v := &visit{body: new(replayable), deadline: d.deadline, holder: d.node.URL}
		if err := d.node.Reach(context.WithValue(ctx, visitKey{}, v), d.machine); err != nil && !errors.Is(err, errMisdirected) {
			return err
		}
		rest, err := d.node.peers.RoundTrip(d.restFrom(v.holder))
		if err != nil {
			continue
		}
		if rest.StatusCode == http.StatusPartialContent && rest.Header.Get("Etag") == d.etag && firstByte(rest) == d.next && rest.ContentLength == d.end-d.next {
			_ = d.Close()
			d.ReadCloser = rest.Body
			return nil
		}
		if _ = rest.Body.Close(); rest.StatusCode != http.StatusMisdirectedRequest {
			break
		}
	}
	return errNoRest
}

func (d *download) restFrom(holder string) *http.Request {
	r := d.request.Clone(d.request.Context())
	r.URL.Scheme, r.URL.Host, _ = strings.Cut(holder, "://")
	r.Header.Del("Accept-Encoding")
	r.Header.Set("If-Match", d.etag)
	r.Header.Set("Range", fmt.Sprintf("bytes=%d-%d", d.next, d.end-1))
	return r
}
