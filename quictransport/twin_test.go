package quictransport_test

import (
	"crypto/tls"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/agentteam/agentteam/quictransport"
)

func TestTwinsProveTheIdentityToEachOther(t *testing.T) {
	ours, _ := quictransport.NewIdentity()
	theirs, _ := quictransport.NewIdentity()
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { fmt.Fprint(w, len(r.TLS.PeerCertificates)) }))
	server.EnableHTTP2, server.Config.ErrorLog = true, log.New(io.Discard, "", 0)
	server.TLS = &tls.Config{Certificates: ours.TwinConfig().Certificates}
	ours.AdmitTwins(server.TLS)
	server.StartTLS()
	defer server.Close()

	for name, test := range map[string]struct {
		change func(*tls.Config)
		want   string
	}{
		"a twin":               {func(*tls.Config) {}, "1"},
		"an ordinary client":   {func(c *tls.Config) { c.NextProtos = nil }, "0"},
		"no certificate":       {func(c *tls.Config) { c.Certificates = nil }, "refused"},
		"another identity":     {func(c *tls.Config) { c.Certificates = theirs.TwinConfig().Certificates }, "refused"},
		"another server meant": {func(c *tls.Config) { c.VerifyConnection = theirs.TwinConfig().VerifyConnection }, "refused"},
	} {
		transport := &http.Transport{TLSClientConfig: ours.TwinConfig(), ForceAttemptHTTP2: true}
		test.change(transport.TLSClientConfig)
		got := []byte("refused")
		if response, err := (&http.Client{Transport: transport}).Get(server.URL); err == nil {
			got, _ = io.ReadAll(response.Body)
			response.Body.Close()
		}
		if transport.CloseIdleConnections(); string(got) != test.want {
			t.Errorf("%s: got %s, want %s", name, got, test.want)
		}
	}
}
