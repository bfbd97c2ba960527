package doctor

import (
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/agentteam/agentteam/daemon/internal/testserver"
	"github.com/agentteam/agentteam/daemon/profile"
	"github.com/agentteam/agentteam/quictransport"
)

var must = testserver.Must

func examine(t *testing.T, server profile.Server, proxy *url.URL) Report {
	roots, err := profile.Roots(server.CAFile)
	must(t, err)
	ctx, cancel := context.WithTimeout(t.Context(), patience)
	defer cancel()
	report, err := Examine(ctx, quictransport.DialerConfig{URL: server.URL, Pin: server.Pin, Roots: roots, Proxy: http.ProxyURL(proxy)})
	must(t, err)
	return report
}

// wantFindings compares the checks that call for action, each of which must say
// what to do, and looks for some words in the report.
func wantFindings(t *testing.T, report Report, want string, words ...string) {
	t.Helper()
	var found []string
	for _, check := range report.Checks {
		if (check.Result == Warning || check.Result == Failed) != (check.Fix != "") {
			t.Errorf("%+v: a fix belongs to each warning and failure, and to nothing else", check)
		}
		if check.Fix != "" {
			found = append(found, check.Name+" "+string(check.Result))
		}
	}
	text := fmt.Sprint(report.Checks)
	if got := strings.Join(found, ", "); got != want {
		t.Errorf("found %q, want %q, in %s", got, want, text)
	}
	for _, word := range words {
		if !strings.Contains(text, word) {
			t.Errorf("%q is not in %s", word, text)
		}
	}
}

// behind puts the server behind a reverse proxy that may answer in its place.
func behind(t *testing.T, answered func(http.ResponseWriter, *http.Request) bool) profile.Server {
	server := testserver.New(t)
	entry := server.Entry("")
	entry.URL, entry.CAFile = testserver.Front(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if !answered(w, r) {
			server.ServeHTTP(w, r)
		}
	}))
	return entry
}

func TestGoodNetworkNeedsNoDaemonAndNoKey(t *testing.T) {
	t.Parallel()
	server, home := testserver.New(t), t.TempDir()
	reports, err := ExamineServers(t.Context(), home, []profile.Server{server.Entry(server.Listen(true))})
	must(t, err)
	wantFindings(t, reports[0], "daemon warning", "{quic ok", "{websocket ok", "{http2 ok", "{udp ok", "{mtu ok", "{clock ok", "pinned key")
	if files, _ := os.ReadDir(home); !reports[0].Healthy() || server.Secrets.Load() > 0 || len(files) > 0 {
		t.Errorf("healthy %v, %d keys sent, files %v", reports[0].Healthy(), server.Secrets.Load(), files)
	}
}

func TestBlockedUDPRefusedUpgradeAndWrongClockAreWarnings(t *testing.T) {
	t.Parallel()
	entry := behind(t, func(w http.ResponseWriter, r *http.Request) bool {
		r.Header.Del("Upgrade")
		w.Header().Set("Date", time.Now().Add(3*time.Hour).UTC().Format(http.TimeFormat))
		return false
	})
	wantFindings(t, examine(t, entry, nil), "udp warning, websocket warning, clock warning", "Upgrade", "behind", "Acme Co")
}

func TestWrongPinIsOneFailure(t *testing.T) {
	t.Parallel()
	server := testserver.New(t)
	entry := server.Entry(server.Listen(true))
	entry.Pin[0]++
	report := examine(t, entry, nil)
	wantFindings(t, report, "trust failed", "does not match the pin")
	if report.Healthy() {
		t.Error("it is called healthy")
	}
}

func TestCaptivePortalIsNamed(t *testing.T) {
	t.Parallel()
	entry := behind(t, func(w http.ResponseWriter, _ *http.Request) bool {
		_, _ = io.WriteString(w, "<html>Welcome to our hotel</html>")
		return true
	})
	wantFindings(t, examine(t, entry, nil), "udp failed, websocket failed", "captive portal")
}

func TestProxyThatRefusesIsNamedWithoutItsPassword(t *testing.T) {
	t.Parallel()
	for status, word := range map[int]string{http.StatusProxyAuthRequired: "refused the user name", http.StatusForbidden: "allows CONNECT"} {
		server := testserver.New(t)
		proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(status) }))
		t.Cleanup(proxy.Close)
		report := examine(t, server.Entry(server.Listen(true)), &url.URL{Scheme: "http", Host: proxy.Listener.Addr().String(), User: url.UserPassword("me", "hunter2")})
		wantFindings(t, report, "proxy failed, udp warning", word)
		if strings.Contains(fmt.Sprint(report), "hunter2") {
			t.Errorf("the password is in %v", report)
		}
	}
}

// Loopback has neither DNS nor an MTU to speak of, so these start from observations.
func TestFailedLookupAndLostLargePacketsAreJudged(t *testing.T) {
	address := &url.URL{Scheme: "https", Host: "work.example"}
	lookup := &net.DNSError{Err: "no such host", Name: address.Host}
	unresolved, narrow := probe{failure: quictransport.Explain(lookup)}, probe{ProbeResult: quictransport.ProbeResult{Narrow: true}}
	for want, o := range map[string]observations{
		"dns failed":  {lookup: lookup, quic: unresolved, websocket: unresolved, http2: unresolved},
		"dns warning": {lookup: lookup, quic: unresolved, proxy: &url.URL{Host: "proxy"}},
		"mtu warning": {websocket: narrow, http2: narrow},
	} {
		o.url = address
		wantFindings(t, Report{Checks: o.judge()}, want)
	}
}
