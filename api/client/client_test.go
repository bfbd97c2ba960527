package client_test

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/agentteam/agentteam/api/client"
)

// The calls that succeed are tested against a real server, in packages server and main.
func TestAnswerOfSomethingElseIsNamedAndNeverTakenForData(t *testing.T) {
	for _, status := range []int{http.StatusOK, http.StatusFound, http.StatusBadGateway} {
		portal := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if r.URL.Path == "/login" {
				t.Error("the token followed a redirect")
			}
			w.Header().Set("Location", "/login")
			w.WriteHeader(status)
			_, _ = w.Write([]byte("<html>Sign in</html>"))
		}))
		c := client.New(portal.URL, "token", portal.Client().Transport)
		_, listErr := c.Machines(t.Context())
		_, readErr := c.Open(t.Context(), client.Location{Machine: "m", Folder: "f", Path: "p"}, false)
		for _, err := range []error{listErr, readErr} {
			if err == nil || !strings.Contains(err.Error(), "not as an AgentTeam server") {
				t.Errorf("status %d gave %v", status, err)
			}
		}
		portal.Close()
	}
}
