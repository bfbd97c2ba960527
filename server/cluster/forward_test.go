package cluster

import (
	"io"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strings"
	"testing"

	"github.com/agentteam/agentteam/quictransport"
)

// Over plain HTTP, some clients offer another protocol with every request.
func TestAnOfferToUpgradeIsNotForwarded(t *testing.T) {
	identity, err := quictransport.LoadIdentity(filepath.Join(t.TempDir(), IdentityFile))
	if err != nil {
		t.Fatal(err)
	}
	holder := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.WriteString(w, r.Proto+r.Header.Get("Upgrade"))
	}))
	holder.EnableHTTP2, holder.TLS = true, identity.TwinConfig()
	holder.StartTLS()
	defer holder.Close()
	n := &Node{peers: newTransport(identity)}
	defer n.peers.CloseIdleConnections()
	for _, protocol := range []string{"h2c", "websocket"} {
		r, w := httptest.NewRequestWithContext(t.Context(), http.MethodGet, "/", nil), httptest.NewRecorder()
		r.Header.Set("Connection", "Upgrade")
		r.Header.Set("Upgrade", protocol)
		_, err := n.forward(w, r, &visit{holder: holder.URL, body: &replayable{source: strings.NewReader(""), whole: true}})
		if err != nil || w.Body.String() != "HTTP/2.0" {
			t.Errorf("an offer of %s gives %q, %v", protocol, w.Body, err)
		}
	}
}
