package server_test

import (
	"io"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"testing"

	"go.uber.org/goleak"

	"github.com/agentteam/agentteam/server"
	"github.com/agentteam/agentteam/server/certs"
	"github.com/agentteam/agentteam/server/store"
)

func TestMain(m *testing.M) {
	// certmagic has no way to stop these two.
	goleak.VerifyTestMain(m,
		goleak.IgnoreAnyFunction("github.com/caddyserver/certmagic.(*RingBufferRateLimiter).loop"),
		goleak.IgnoreAnyFunction("github.com/caddyserver/certmagic.keepLockfileFresh"))
}

func TestBadConfigurationIsNamedAndHoldsNothing(t *testing.T) {
	tcp, udp := must(net.Listen("tcp", "127.0.0.1:0")), must(net.ListenPacket("udp", "127.0.0.1:0"))
	defer tcp.Close()
	defer udp.Close()
	data := must(server.OpenData(t.Context(), t.TempDir()))
	defer data.Close()
	const free = "127.0.0.1:0"
	for want, config := range map[string]server.Config{
		"cannot listen on TCP":    {Listen: tcp.Addr().String()},
		"cannot listen on UDP":    {Listen: free, UDPListen: udp.LocalAddr().String()},
		"give --local-listen":     {Listen: free, LocalListen: tcp.Addr().String()},
		"missing port":            {Listen: "7443"},
		"only a loopback address": {Listen: free, LocalListen: ":0"},
		"--url must be":           {Listen: free, URL: "http://example.com"},
		"nothing after it":        {Listen: free, URL: "https://example.com/team"},
		"together":                {Listen: free, CertFile: "cert.pem"},
		"read the certificate":    {Listen: free, CertFile: "missing", KeyFile: "missing"},
		"--acme needs --url":      {Listen: free, ACME: &certs.ACMEConfig{}},
		"no public authority":     {Listen: free, URL: "https://127.0.0.1", ACME: &certs.ACMEConfig{}},
	} {
		config.Logger = silent
		if _, err := server.Listen(t.Context(), data, config); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestSecondServerOnTheSameDataIsRefused(t *testing.T) {
	r := start(t, server.Config{})
	_, err := server.Listen(t.Context(), r.operator(), server.Config{Listen: "127.0.0.1:0", Logger: silent})
	if err == nil || !strings.Contains(err.Error(), "another server") || must(r.data.URL(t.Context())) != r.URL() {
		t.Errorf("got %v", err)
	}
}

func TestRacingFirstStartsShareOnePrivateState(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "new")
	var pins sync.Map
	var racers sync.WaitGroup
	for range 6 {
		racers.Go(func() {
			data := must(server.OpenData(t.Context(), dir))
			t.Cleanup(func() { data.Close() })
			must(data.Token(t.Context(), store.PersonalToken))
			if first, _ := pins.LoadOrStore("pin", data.Pin()); first != data.Pin() {
				t.Error("two identities")
			}
		})
	}
	racers.Wait()
	for _, entry := range must(os.ReadDir(dir)) {
		if mode := must(entry.Info()).Mode(); mode.Perm()&0o077 != 0 && runtime.GOOS != "windows" {
			t.Errorf("%s has mode %v", entry.Name(), mode)
		}
	}
}

func TestShutdownLetsARunningDownloadFinish(t *testing.T) {
	r := start(t, server.Config{})
	content, release := noise(2<<20), make(chan struct{})
	r.connectLaptop().files.Store("f", file{content: content, at: func(position int64) error {
		if position >= 1<<20 {
			<-release
		}
		return nil
	}})
	resp := must(r.plain.Do(r.request(http.MethodGet, filesRoute+"f", ""))) //nolint:bodyclose // deferred below
	defer resp.Body.Close()
	var stopping sync.WaitGroup
	stopping.Go(r.stop)
	eventually(t, "new requests are turned away", func() bool { return r.get("/healthz").status != http.StatusOK })
	close(release)
	if got, err := io.ReadAll(resp.Body); string(got) != content || err != nil {
		t.Errorf("got %d of %d bytes, %v", len(got), len(content), err)
	}
	stopping.Wait()
}

func TestRequestRightAfterARestartWaitsForItsMachine(t *testing.T) {
	r := start(t, server.Config{})
	r.connectLaptop()
	r.stop()
	r.serve()
	r.get(filesRoute+"digits").want(t, 200, digits)
	if got := r.machine(); !got.Online || got.Version != "1.2.3" || got.Carrier == "" {
		t.Errorf("listed as %+v", got)
	}
}

func TestBrowsersWarnOnlyOfTheBareIdentity(t *testing.T) {
	if !start(t, server.Config{}).BrowsersWarn() {
		t.Error("no warning with only the identity")
	}
	if start(t, server.Config{URL: "https://proxy.example"}).BrowsersWarn() {
		t.Error("a warning behind a reverse proxy")
	}
}
