//go:build e2e

package server_test

import (
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"fmt"
	"io"
	"log/slog"
	"net"
	"net/http"
	"net/netip"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	benchrig "github.com/agentteam/agentteam/bench/rig"
	"github.com/agentteam/agentteam/server"
	"github.com/agentteam/agentteam/server/certs"
)

// Pebble is Let's Encrypt's test authority. Debian's is too old for profiles.
const pebblePackage = "github.com/letsencrypt/pebble/v2/cmd/pebble@v2.10.1"

func freePort() int {
	return int(netip.MustParseAddrPort(must(benchrig.FreePorts(nil, benchrig.Loopback))[0]).Port())
}

// startPebble returns how to ask it, and the root of what it issues. It really
// validates, on the two given ports in place of 443 and 80.
func startPebble(t *testing.T, binary string, tlsPort, httpPort int) (*certs.ACMEConfig, *x509.CertPool) {
	dir := t.TempDir()
	address, management := fmt.Sprint("127.0.0.1:", freePort()), fmt.Sprint("127.0.0.1:", freePort())
	own := writeCertificate(t, filepath.Join(dir, "cert.pem"), filepath.Join(dir, "key.pem"), "")
	config := must(json.Marshal(map[string]any{"pebble": map[string]any{
		"listenAddress": address, "managementListenAddress": management,
		"certificate": "cert.pem", "privateKey": "key.pem", "tlsPort": tlsPort, "httpPort": httpPort,
		"profiles": map[string]any{
			"default":    map[string]any{"validityPeriod": 90 * 24 * 3600},
			"shortlived": map[string]any{"validityPeriod": 6 * 24 * 3600},
		},
	}}))
	if err := os.WriteFile(filepath.Join(dir, "pebble.json"), config, 0o600); err != nil {
		t.Fatal(err)
	}
	pebble := exec.CommandContext(t.Context(), binary, "-config", "pebble.json")
	pebble.Dir, pebble.Env = dir, []string{"PEBBLE_VA_NOSLEEP=1", "PEBBLE_WFE_NONCEREJECT=0"}
	pebble.Stdout, pebble.Stderr = t.Output(), t.Output()
	if err := pebble.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = pebble.Wait() })

	web := &http.Client{Transport: &http.Transport{TLSClientConfig: &tls.Config{RootCAs: own}, DisableKeepAlives: true}}
	fetch := func(url string) []byte {
		resp, err := web.Get(url)
		if err != nil {
			return nil
		}
		defer resp.Body.Close()
		return must(io.ReadAll(resp.Body))
	}
	directory, issued := "https://"+address+"/dir", x509.NewCertPool()
	eventually(t, "Pebble answers", func() bool {
		return fetch(directory) != nil && issued.AppendCertsFromPEM(fetch("https://"+management+"/roots/0"))
	})
	return &certs.ACMEConfig{Directory: directory, Roots: own, HTTPPort: httpPort}, issued
}

func TestACMEAgainstPebble(t *testing.T) {
	bin := t.TempDir()
	install := exec.CommandContext(t.Context(), "go", "install", pebblePackage)
	install.Env = append(os.Environ(), "GOBIN="+bin)
	if output, err := install.CombinedOutput(); err != nil {
		t.Fatalf("install Pebble: %v\n%s", err, output)
	}
	for _, c := range []struct{ name, host, port string }{
		{"a name on port 443", "localhost", ""},
		{"a name on another port", "localhost", ":7443"},
		{"an address on port 443", "127.0.0.1", ""},
		{"an address on another port", "127.0.0.1", ":7443"},
	} {
		t.Run(c.name, func(t *testing.T) {
			port := freePort()
			acme, roots := startPebble(t, filepath.Join(bin, "pebble"), port, freePort())
			r := start(t, server.Config{
				Listen: fmt.Sprint("127.0.0.1:", port), URL: "https://" + c.host + c.port, ACME: acme,
				Logger: slog.New(slog.NewTextHandler(t.Output(), nil)),
			})
			var leaf *x509.Certificate
			eventually(t, "a certificate is shown", func() bool { leaf = r.shownToBrowsers(c.host, roots); return leaf != nil })
			if lifetime := leaf.NotAfter.Sub(leaf.NotBefore); net.ParseIP(c.host) != nil && lifetime > 7*24*time.Hour {
				t.Errorf("an address got a certificate for %v", lifetime)
			}
			r.enrol("laptop") // by the pin alone

			r.stop()
			r.serve()
			eventually(t, "the same certificate is back after a restart", func() bool { return leaf.Equal(r.shownToBrowsers(c.host, roots)) })
		})
	}
}
