package cluster

import (
	"io"
	"log"
	"net/http"
	"net/http/httptrace"
	"net/http/httputil"
	"strings"
	"sync"
	"sync/atomic"
	"time"
)

// stallLimit is how long a client may send or take nothing, as the API allows it.
const stallLimit = 2 * time.Minute

var quiet = log.New(io.Discard, "", 0) // A cut answer is the client's to see.

// forward streams a request to its holder, and the answer back. If it fails it has written
// nothing, and says whether the request can be sent again.
func (n *Node) forward(w http.ResponseWriter, r *http.Request, v *visit) (untouched bool, err error) {
	client := &stallGuard{ResponseWriter: w, connection: http.NewResponseController(w)}
	_, _ = client.connection.SetReadDeadline(time.Time{}), client.connection.SetWriteDeadline(time.Time{})
	var sent atomic.Bool
	r = r.WithContext(httptrace.WithClientTrace(r.Context(), &httptrace.ClientTrace{WroteHeaders: func() { sent.Store(true) }}))
	body, recall := v.body.lend(client.connection)
	r.Body = body
	proxy := httputil.ReverseProxy{
		Transport: n.peers, BufferPool: buffers{}, ErrorLog: quiet,
		Rewrite: func(p *httputil.ProxyRequest) { rewrite(p, v) },
		ModifyResponse: func(response *http.Response) error {
			if response.StatusCode == http.StatusMisdirectedRequest {
				sent.Store(false)
				return errMisdirected
			}
			response.Body = n.resumable(response, v.machine)
			return nil
		},
		ErrorHandler: func(_ http.ResponseWriter, _ *http.Request, cause error) { err = cause },
	}
	proxy.ServeHTTP(client, r)
	return recall() && (!sent.Load() || r.Method == http.MethodGet || r.Method == http.MethodHead), err
}

// rewrite changes nothing that the API looks at.
func rewrite(p *httputil.ProxyRequest, v *visit) {
	p.Out.URL.Scheme, p.Out.URL.Host, _ = strings.Cut(v.holder, "://")
	p.Out.URL.RawQuery = p.In.URL.RawQuery
	for _, name := range []string{"Forwarded", "X-Forwarded-For", "X-Forwarded-Host", "X-Forwarded-Proto"} {
		if values := p.In.Header[name]; values != nil {
			p.Out.Header[name] = values
		}
	}
	// The API takes no such offer, and HTTP/2 cannot carry one.
	p.Out.Header.Del("Upgrade")
	p.Out.Header.Del("Connection")
	scheme := "https"
	if p.In.TLS == nil {
		scheme = "http"
	}
	p.Out.Header.Set(clientHeader, p.In.RemoteAddr+" "+scheme)
	if p.Out.Header.Del("Expect"); v.body.whole {
		// The transport sends it again only if a node that is stopping says that it did not take it.
		p.Out.GetBody = func() (io.ReadCloser, error) { return v.body.replay(nil), nil }
	} else {
		p.Out.Header.Set("Expect", "100-continue")
	}
	if !p.In.ProtoAtLeast(1, 1) {
		p.Out.Header.Del("Accept-Encoding") // Without a length or chunks, a cut answer would look whole.
	}
}

// stallGuard drops a client that takes nothing of a forwarded answer.
type stallGuard struct {
	http.ResponseWriter
	connection *http.ResponseController
}

func (g *stallGuard) WriteHeader(status int) {
	if status >= http.StatusOK { // The client gets its own "continue" when its body is read.
		g.ResponseWriter.WriteHeader(status)
	}
}

func (g *stallGuard) Write(p []byte) (int, error) {
	_ = g.connection.SetWriteDeadline(time.Now().Add(stallLimit)) // If it fails, so does the write.
	return g.ResponseWriter.Write(p)
}

func (g *stallGuard) Unwrap() http.ResponseWriter { return g.ResponseWriter }

const bufferSize = 64 << 10

type buffers struct{}

var bufferPool = sync.Pool{New: func() any { return new([bufferSize]byte) }}

func (buffers) Get() []byte  { return bufferPool.Get().(*[bufferSize]byte)[:] }
func (buffers) Put(b []byte) { bufferPool.Put((*[bufferSize]byte)(b)) }
