package server_test

import (
	"io"
	"net/http"
	"testing"

	"github.com/agentteam/agentteam/server"
)

func TestAShutdownEndsEventStreamsInsteadOfCuttingThem(t *testing.T) {
	r := start(t, server.Config{})
	resp := must(r.plain.Do(r.request(http.MethodGet, "/api/v1/workspaces/default/events", ""))) //nolint:bodyclose // the linter does not see through must
	defer resp.Body.Close()
	r.stop()
	if body, err := io.ReadAll(resp.Body); err != nil || string(body) != "id: 0\nevent: ready\ndata: {\"type\":\"ready\"}\n\n" {
		t.Errorf("the stream had %q, and ended with %v", body, err)
	}
}
