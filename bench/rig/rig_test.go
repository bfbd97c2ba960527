package rig_test

import (
	"context"
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/agentteam/agentteam/api"
	"github.com/agentteam/agentteam/bench/rig"
)

func TestGetReportsTheRouteOrTheProblem(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") != "Bearer secret" {
			http.Error(w, `{"code":"UNAUTHENTICATED"}`, http.StatusUnauthorized)
			return
		}
		w.Header().Set("Server-Timing", "link;desc=warm, carrier;desc=quic, assign;dur=40.9")
		_, _ = io.WriteString(w, "text")
	}))
	defer server.Close()

	answer, err := rig.NewClient(nil, "secret").Get(t.Context(), server.URL, nil, io.Discard)
	want := rig.Route{Link: "warm", Carrier: "quic", Assign: 40900 * time.Microsecond}
	if err != nil || answer.Bytes != 4 || answer.Route() != want {
		t.Errorf("got %d bytes by %+v, %v", answer.Bytes, answer.Route(), err)
	}
	_, err = rig.NewClient(nil, "").Get(t.Context(), server.URL, nil, io.Discard)
	if problem, ok := errors.AsType[*api.Problem](err); !ok || problem.Code != api.CodeUnauthenticated {
		t.Errorf("without a token: %v", err)
	}
}

func TestAProcessIsLoggedMeasuredAndStopped(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("needs sh and /proc")
	}
	t.Setenv("HTTPS_PROXY", "inherited")
	command := rig.Command{
		Args: []string{"sh", "-c", `trap 'exit 0' TERM; echo "[$HTTPS_PROXY] $GREETING"; sleep 600 & wait`},
		Env:  []string{"GREETING=hello"},
	}
	process, err := command.Start(filepath.Join(t.TempDir(), "sh.log"))
	if err != nil {
		t.Fatal(err)
	}
	defer process.Kill()
	err = rig.Await(t.Context(), func(context.Context) error {
		if log := process.Log(); !strings.HasSuffix(log, "\n") {
			return errors.New("no line yet")
		}
		return nil
	})
	if err != nil || process.Log() != "[] hello\n" {
		t.Fatalf("the log is %q, %v", process.Log(), err)
	}
	if resident, peak, err := process.Memory(); err != nil || resident < 100<<10 || peak < resident {
		t.Errorf("resident %d, peak %d, %v", resident, peak, err)
	}
	if err := process.Stop(); err != nil || !process.Exited() {
		t.Errorf("it did not end gracefully: %v", err)
	}
}
