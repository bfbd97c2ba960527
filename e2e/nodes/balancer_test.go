//go:build e2e && linux

package nodes

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/agentteam/agentteam/bench/rig"
	"github.com/agentteam/agentteam/quictransport"
)

// oddPath must reach a node as the client spelt it.
const oddPath = "/files/a%2Fb%20c//%2e%2e/d?overwrite=true"

// standIn is a node that tells of each request once it has all of it, and then ends as its state says.
func standIn(t *testing.T, state string, got chan<- string) (address string) {
	if state == "down" {
		return must(rig.FreePorts(nil, rig.Loopback))[0]
	}
	node := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		size, err := io.Copy(io.Discard, r.Body)
		if state == "without database" {
			w.WriteHeader(http.StatusServiceUnavailable)
		} else if r.URL.Path != "/healthz" && err == nil {
			if got <- fmt.Sprint(state, " ", r.Method, " ", r.RequestURI, " ", size); state == "dying" {
				panic(http.ErrAbortHandler)
			}
		}
	}))
	t.Cleanup(node.Close)
	return node.Listener.Addr().String()
}

func TestNginxPassesOverANodeButRepeatsNoChange(t *testing.T) {
	t.Parallel()
	manual, identity := string(must(os.ReadFile("../../docs/nodes.md"))), filepath.Join(t.TempDir(), "identity.pem")
	must(quictransport.LoadIdentity(identity))
	for _, c := range []struct {
		first, second, methods string
		status                 int
		reached                []string
	}{
		{"well", "well", "GET PUT DELETE POST PATCH", 200, []string{"well"}},
		{"down", "well", "GET PUT DELETE POST PATCH", 200, []string{"well"}},
		{"without database", "well", "GET PUT DELETE", 200, []string{"well"}},
		{"without database", "well", "POST PATCH", 503, nil},
		{"without database", "down", "PUT DELETE", 500, nil},
		{"dying", "well", "GET", 200, []string{"dying", "well"}},
		{"dying", "well", "PUT DELETE POST PATCH", 502, []string{"dying"}},
	} {
		got, front := make(chan string, 8), must(rig.FreePorts(nil, rig.Loopback))[0]
		nginx := must(rig.StartBalancer(nil, t.TempDir(), manual, front, identity, standIn(t, c.first, got), standIn(t, c.second, got)+" backup"))
		t.Cleanup(nginx.Kill)
		for _, http2 := range []bool{false, true} {
			transport := &http.Transport{TLSClientConfig: trusting(identity), ForceAttemptHTTP2: http2, DisableKeepAlives: true}
			send := func(method, path string, size int) (status int, err error) {
				response, err := transport.RoundTrip(must(http.NewRequestWithContext(t.Context(), method, "https://"+front+path, strings.NewReader(strings.Repeat("x", size)))))
				if err != nil {
					return 0, err
				}
				return response.StatusCode, response.Body.Close()
			}
			check(rig.Await(t.Context(), func(context.Context) error {
				_, err := send("GET", "/healthz", 0)
				return err
			}))
			for method := range strings.FieldsSeq(c.methods) {
				sizes := []int{0}
				if method == "PUT" && c.reached != nil {
					sizes = []int{0, 10, 2 << 20}
				}
				for _, size := range sizes {
					status, err := send(method, oddPath, size)
					var reached, wanted []string
					for len(got) > 0 {
						reached = append(reached, <-got)
					}
					for _, state := range c.reached {
						wanted = append(wanted, fmt.Sprint(state, " ", method, " ", oddPath, " ", size))
					}
					if status != c.status || !slices.Equal(reached, wanted) {
						t.Errorf("%s, %s, HTTP/2 %t: got %d, %v and %q, want %d and %q", c.first, c.second, http2, status, err, reached, c.status, wanted)
					}
				}
			}
		}
	}
}
