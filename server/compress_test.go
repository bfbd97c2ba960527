package server_test

import (
	"fmt"
	"io"
	"net"
	"strings"
	"testing"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"

	"github.com/agentteam/agentteam/api"
	"github.com/agentteam/agentteam/server"
)

// farAway is what a reverse proxy says of a client. Nothing is sent to it.
const farAway = "192.0.2.1"

func (r *rig) getFromAfar(route, encoding string, headers ...string) answer {
	return r.get(route, append(headers, "X-Forwarded-For", farAway, "Accept-Encoding", encoding)...)
}

func TestAnswersBeyondLoopbackAreCompressed(t *testing.T) {
	r := start(t, server.Config{})
	content, route := prose(300<<10), filesRoute+"f"
	r.connectLaptop().put("f", content)
	plainTag := r.get(route).header.Get("ETag")
	for encoding, open := range map[string]func(io.Reader) io.ReadCloser{
		"gzip": func(in io.Reader) io.ReadCloser { return must(gzip.NewReader(in)) },
		"zstd": func(in io.Reader) io.ReadCloser { return must(zstd.NewReader(in)).IOReadCloser() },
	} {
		a := r.getFromAfar(route, encoding).wantHeader(t, "Content-Encoding", encoding).wantHeader(t, api.SizeHeader, fmt.Sprint(len(content)))
		decoded := open(strings.NewReader(a.body))
		if string(must(io.ReadAll(decoded))) != content || len(a.body) > len(content)/10 {
			t.Errorf("%s: %d bytes that do not hold the file, or are too many", encoding, len(a.body))
		}
		decoded.Close()
		etag := a.header.Get("ETag")
		if etag == plainTag {
			t.Errorf("%s: other bytes under the same strong ETag", encoding)
		}
		r.getFromAfar(route, encoding, "If-None-Match", etag).want(t, 304, "").wantHeader(t, "ETag", etag)
		if resumed := r.getFromAfar(route, encoding, "Range", "bytes=100-", "If-Range", etag); resumed.status != 200 {
			t.Errorf("%s: a compressed answer was resumed with plain bytes: %d", encoding, resumed.status)
		}
	}
}

func TestWhatIsNotCompressed(t *testing.T) {
	r := start(t, server.Config{})
	l, text, random := r.connectLaptop(), prose(100<<10), noise(100<<10)
	l.put("text", text)
	l.put("random", random)
	r.get(filesRoute+"text", "Accept-Encoding", "gzip").want(t, 200, text)
	r.get(filesRoute+"text", "Accept-Encoding", "gzip", "X-Forwarded-For", "127.0.0.1").want(t, 200, text)
	r.getFromAfar(filesRoute+"text", "gzip", "Range", "bytes=5-").want(t, 206, text[5:])
	r.getFromAfar(filesRoute+"random", "gzip").want(t, 200, random).
		wantHeader(t, "Content-Length", fmt.Sprint(len(random))).wantHeader(t, "No-Gzip-Compression", "")

	old := must(net.Dial("tcp", strings.TrimPrefix(r.LocalURL(), "http://")))
	defer old.Close()
	fmt.Fprintf(old, "GET %stext HTTP/1.0\r\nAuthorization: Bearer %s\r\nX-Forwarded-For: %s\r\nAccept-Encoding: gzip\r\n\r\n", filesRoute, r.token, farAway)
	if !strings.HasSuffix(string(must(io.ReadAll(old))), text) {
		t.Error("an HTTP/1.0 client, which could not tell a cut, got no plain body")
	}
}
