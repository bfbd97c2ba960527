//go:build e2e

package tools

import (
	"context"
	"errors"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

// The other scenarios are for what the bridge does not offer: prompts, resources,
// logging, completion, sessions, requests to the client, and results other than text.
var scenarios = []string{"server-initialize", "ping", "tools-list", "tools-call-simple-text", "tools-call-error", "dns-rebinding-protection"}

func TestConformance(t *testing.T) {
	installed, err := exec.Command("../../e2e/runtimes.sh").Output()
	if err != nil {
		t.Fatalf("install the suite: %v", err)
	}
	bin, bridge := strings.TrimSpace(string(installed)), serve(t)
	url, secret, _ := strings.Cut(start(t, bridge, "ada", append(Standard(),
		simple("test_simple_text", func(context.Context, *Call) (string, error) {
			return "This is a simple text response for testing.", nil
		}),
		simple("test_error_handling", func(context.Context, *Call) (string, error) { return "", errors.New("it fails on purpose") }),
	)...).mcp, " ")
	// The suite has no way to send a credential.
	web := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		r.Header.Set("Authorization", "Bearer "+secret)
		bridge.ServeHTTP(w, r)
	}))
	t.Cleanup(web.Close)
	for _, scenario := range scenarios {
		t.Run(scenario, func(t *testing.T) {
			t.Parallel()
			cmd := exec.CommandContext(t.Context(), filepath.Join(bin, "conformance"), "server", "--url", web.URL+"/"+path.Base(url), "--scenario", scenario)
			cmd.Dir, cmd.Env = t.TempDir(), []string{"PATH=" + bin + string(os.PathListSeparator) + os.Getenv("PATH")}
			if output, err := cmd.CombinedOutput(); err != nil || !regexp.MustCompile(`Passed: [1-9]\d*/\d+, 0 failed, 0 warnings`).Match(output) {
				t.Errorf("%v\n%s", err, output)
			}
		})
	}
}
