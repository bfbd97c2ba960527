package main

import (
	"bufio"
	"bytes"
	"crypto/ed25519"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"encoding/hex"
	"encoding/json"
	"encoding/pem"
	"errors"
	"io"
	"log"
	"log/slog"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"sync"
	"testing"
	"time"
)

// command runs this binary with no environment but env.
func command(t *testing.T, env []string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(t.Context(), "agentteam", args...)
	cmd.Env = append([]string{"GORACE=atexit_sleep_ms=0"}, env...)
	return cmd
}

func TestUpExportsMetricsAndATraceFromTheAPIToTheHandler(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("it sends a signal")
	}
	var mu sync.Mutex
	var exported []byte
	collector := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		batch, _ := io.ReadAll(r.Body)
		mu.Lock()
		defer mu.Unlock()
		exported = append(exported, batch...)
	}))
	defer collector.Close()

	home := t.TempDir()
	up := command(t, []string{"AGENTTEAM_HOME=" + home, "OTEL_EXPORTER_OTLP_ENDPOINT=" + collector.URL}, "up", "testdata")
	hints, err := up.StderrPipe()
	if err != nil || up.Start() != nil {
		t.Fatal("cannot start up", err)
	}
	var local string
	for lines := bufio.NewScanner(hints); local == "" && lines.Scan(); {
		local = regexp.MustCompile(`http://[\d.:]+`).FindString(lines.Text())
	}
	var reach access
	if text, err := os.ReadFile(filepath.Join(home, "up", "access.json")); err != nil || json.Unmarshal(text, &reach) != nil {
		t.Fatal("no access file", err)
	}
	const traceID = "0123456789abcdef" // raw, as protobuf carries it
	get := func(route string) string {
		req, _ := http.NewRequestWithContext(t.Context(), http.MethodGet, local+route, nil)
		req.Header.Set("Authorization", "Bearer "+reach.Token)
		if route != "/metrics" {
			req.Header.Set("Traceparent", "00-"+hex.EncodeToString([]byte(traceID))+"-00000000000000a1-01")
		}
		resp, err := http.DefaultClient.Do(req)
		if err != nil {
			t.Fatal(err)
		}
		defer resp.Body.Close()
		body, _ := io.ReadAll(resp.Body)
		return string(body)
	}
	get("/api/v1/workspaces/default/machines/local/folders/testdata/files/up.txtar")
	if page := get("/metrics"); !regexp.MustCompile(`agentteam_requests_total\{.*endpoint="workspace.read".*\} 1`).MatchString(page) {
		t.Errorf("the read is not counted in:\n%s", page)
	}
	if err := errors.Join(up.Process.Signal(os.Interrupt), up.Wait()); err != nil {
		t.Fatal(err)
	}
	mu.Lock()
	defer mu.Unlock()
	if spans := bytes.Count(exported, []byte(traceID)); spans < 3 || bytes.Contains(exported, []byte("up.txtar")) {
		t.Errorf("%d spans of the trace, want the API's, the call's and the handler's, and no file name, in %q", spans, exported)
	}
}

func TestClientCommandsGoThroughAProxyAndTrustACAFile(t *testing.T) {
	api := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		_, _ = io.WriteString(w, `{"machines":[{"name":"behind-the-proxy"}]}`)
	}))
	// Loopback is never proxied, so the server has a name that only the proxy knows.
	const host = "team.invalid"
	public, key, _ := ed25519.GenerateKey(nil)
	template := &x509.Certificate{DNSNames: []string{host}, NotAfter: time.Now().Add(time.Hour)}
	certificate, err := x509.CreateCertificate(rand.Reader, template, template, public, key)
	if err != nil {
		t.Fatal(err)
	}
	api.TLS = &tls.Config{Certificates: []tls.Certificate{{Certificate: [][]byte{certificate}, PrivateKey: key}}}
	api.StartTLS()
	defer api.Close()
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Proxy-Authorization") == "" {
			w.WriteHeader(http.StatusProxyAuthRequired)
			return
		}
		far, err := net.Dial("tcp", api.Listener.Addr().String())
		near, _, hijackErr := http.NewResponseController(w).Hijack()
		if err := errors.Join(err, hijackErr); err != nil {
			t.Error(err)
			return
		}
		defer near.Close()
		_, _ = io.WriteString(near, "HTTP/1.1 200 OK\r\n\r\n")
		go func() { _, _ = io.Copy(far, near); far.Close() }()
		_, _ = io.Copy(near, far)
	}))
	defer proxy.Close()
	caFile := filepath.Join(t.TempDir(), "ca.pem")
	if err := os.WriteFile(caFile, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certificate}), 0o600); err != nil {
		t.Fatal(err)
	}
	withPassword := "HTTPS_PROXY=http://user:secret@" + proxy.Listener.Addr().String()
	for want, env := range map[string][]string{
		"behind-the-proxy":  {withPassword, "AGENTTEAM_CA_FILE=" + caFile},
		"is not trusted":    {withPassword},
		"name and password": {"HTTPS_PROXY=" + proxy.URL},
	} {
		env = append(env, "AGENTTEAM_HOME="+t.TempDir(), "AGENTTEAM_URL=https://"+host, "AGENTTEAM_TOKEN=att_x")
		if output, err := command(t, env, "machines").CombinedOutput(); !strings.Contains(string(output), want) || strings.Contains(string(output), "secret") {
			t.Errorf("got %q, %v; want %q", output, err, want)
		}
	}
}

func TestUDPBufferWarningBecomesOneLineWithAFix(t *testing.T) {
	var out strings.Builder
	log.New(libraryLog{slog.New(slog.NewTextHandler(&out, nil))}, "", 0).Printf(
		"failed to sufficiently increase receive buffer size. See https://github.com/quic-go/quic-go/wiki/UDP-Buffer-Sizes for details.")
	if got := out.String(); strings.Count(got, "\n") != 1 || !strings.Contains(got, "sysctl") {
		t.Errorf("logged %q", got)
	}
}
