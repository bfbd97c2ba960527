package gateway_test

import (
	"bytes"
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/agentteam/agentteam/api"
	"github.com/agentteam/agentteam/daemon/gateway"
	"github.com/agentteam/agentteam/daemon/userauth"
)

const refreshRoute = "/api/v1/auth/refresh"

// expire makes a route refuse the next access token that it sees, for good, and echo bodies.
func (s *site) expire(path string) {
	var stale atomic.Pointer[string]
	s.handle(path, func(w http.ResponseWriter, r *http.Request) {
		token, body := r.Header.Get("Authorization"), must(io.ReadAll(r.Body))
		if stale.CompareAndSwap(nil, &token); *stale.Load() == token {
			refuse(w, http.StatusUnauthorized, api.CodeUnauthenticated)
		} else {
			_, _ = w.Write(body)
		}
	})
}

func TestManyRefusalsShareOneRefreshAndEachIsRetriedOnce(t *testing.T) {
	s, d, w := entered(t)
	issued := make(chan api.LoginTokens, 100)
	s.handle(refreshRoute, func(w http.ResponseWriter, r *http.Request) {
		recorded := httptest.NewRecorder()
		s.backend.ServeHTTP(recorded, r)
		var tokens api.LoginTokens
		_ = json.Unmarshal(recorded.Body.Bytes(), &tokens)
		issued <- tokens
		w.Header().Set("Content-Type", "application/json")
		_, _ = w.Write(recorded.Body.Bytes())
	})
	s.expire("/echo")
	var requests sync.WaitGroup
	for range 20 {
		requests.Go(func() {
			if a := w.do(http.MethodPost, "/echo", strings.NewReader("again")); a.body != "again" {
				t.Errorf("got %+v", a)
			}
		})
	}
	requests.Wait()
	if len(issued) != 1 {
		t.Fatalf("there were %d refreshes", len(issued))
	}
	tokens := <-issued
	for _, token := range []string{tokens.Access, tokens.Refresh} {
		if strings.Contains(d.authFile()+d.log.String()+w.heard.String(), token) {
			t.Error("a token was saved in clear, logged or given to the renderer")
		}
	}
	if mode := must(os.Stat(userauth.Path(d.home))).Mode(); mode != 0o600 && runtime.GOOS != "windows" {
		t.Errorf("auth.yaml has the mode %v", mode)
	}

	s.handle("/never", func(w http.ResponseWriter, _ *http.Request) {
		refuse(w, http.StatusUnauthorized, api.CodeUnauthenticated)
	})
	w.get("/never").refused(http.StatusUnauthorized, api.CodeUnauthenticated)
	if n := strings.Count(s.arrived.String(), "GET /never"); n != 2 {
		t.Errorf("it was sent %d times", n)
	}

	s.expire("/echo")
	long := make([]byte, 1<<20+1)
	w.do(http.MethodPut, "/echo", bytes.NewReader(long)).refused(http.StatusServiceUnavailable, gateway.CodeLoginUnavailable)
	if a := w.do(http.MethodPut, "/echo", bytes.NewReader(long)); len(a.body) != len(long) {
		t.Errorf("sent again, the upload gave %d with %d bytes", a.status, len(a.body))
	}
	d.restart()
	d.open().get(meRoute).want(http.StatusOK) // so the rotated token was saved
}

func TestOnlyARejectionAsksForANewSignIn(t *testing.T) {
	s, d, w := entered(t)
	before, saved := w.active(), d.authFile()
	s.expire("/echo")
	for _, status := range []int{http.StatusTooManyRequests, http.StatusInternalServerError, http.StatusServiceUnavailable} {
		s.handle(refreshRoute, func(w http.ResponseWriter, _ *http.Request) { refuse(w, status, "BUSY") })
		w.get("/echo").refused(http.StatusServiceUnavailable, gateway.CodeLoginUnavailable)
	}
	for _, broken := range []http.HandlerFunc{
		func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) },
		func(w http.ResponseWriter, _ *http.Request) { http.Error(w, "a portal", http.StatusUnauthorized) },
	} {
		s.handle(refreshRoute, broken)
		w.get("/echo").refused(http.StatusBadGateway, gateway.CodeRemoteUnreachable)
	}
	s.restore(refreshRoute)
	if d.authFile() != saved {
		t.Error("a failure changed the saved login")
	}

	path := userauth.Path(d.home)
	check(t, os.Remove(path))
	check(t, os.Mkdir(path, 0o700)) // which even root cannot replace with a file
	w.get("/echo").refused(http.StatusServiceUnavailable, gateway.CodeLoginUnavailable)
	check(t, os.Remove(path))
	w.get("/echo").want(http.StatusOK)

	s.endLogins()
	w.get(meRoute).refused(http.StatusUnauthorized, gateway.CodeSignInRequired)
	if now := w.active(); now.Generation != before.Generation || now.Target.State != "sign_in_required" || !strings.Contains(d.authFile(), s.url) {
		t.Errorf("after a rejection the selection is %+v, %+v", now, now.Target)
	}
	w.signIn(s)
	w.get(meRoute).want(http.StatusOK)
	if now := w.active(); now.Generation != before.Generation || now.Target.State != "ready" || strings.Count(d.authFile(), s.url) != 1 {
		t.Errorf("signed in again, the selection is %+v, %+v", now, now.Target)
	}
}

func TestADamagedFileAsksForASignInAndIsKept(t *testing.T) {
	s, d, _ := entered(t)
	good, path := d.authFile(), userauth.Path(d.home)
	for name, damaged := range map[string]string{
		"cut short":       good[:strings.Index(good, "encrypted_refresh_token")+40],
		"not YAML":        "accounts: [\x00{",
		"another address": strings.Replace(good, s.url, s.server.LocalURL(), 1),
		"a plain token":   strings.Replace(good, "encrypted_refresh_token", "refresh_token", 1),
	} {
		check(t, os.WriteFile(path, []byte(damaged), 0o600))
		d.restart()
		w := d.open()
		list := as[gateway.AvailableServers](w.get(availableRoute))
		if w.active().Target != nil || len(list.Targets) != 0 || !strings.Contains(list.Problem, "Sign in again") || d.authFile() != damaged {
			t.Fatalf("%s: the list is %+v, and the file:\n%s", name, list, d.authFile())
		}
		w.enter(s)
		kept := must(filepath.Glob(path + ".damaged-*"))
		if len(kept) != 1 || string(must(os.ReadFile(kept[0]))) != damaged || as[gateway.AvailableServers](w.get(availableRoute)).Problem != "" {
			t.Fatalf("%s: after a sign-in there is %v", name, kept)
		}
		check(t, os.Remove(kept[0]))
	}
	check(t, os.WriteFile(path, []byte("\ufeff"+strings.ReplaceAll(d.authFile(), "\n", "\r\n")), 0o600))
	d.restart()
	d.open().get(meRoute).want(http.StatusOK)
}

func TestWithoutItsDeviceKeyNoLoginIsKept(t *testing.T) {
	s, d, _ := entered(t)
	key, saved, link := must(os.ReadFile(d.keyFile())), d.authFile(), gateway.LinkSignIn{Link: s.link()}
	check(t, os.WriteFile(d.keyFile(), key[:10], 0o600))
	d.restart()
	w := d.open()
	w.get(meRoute).refused(http.StatusServiceUnavailable, gateway.CodeLoginUnavailable)
	problem := w.post(onboardingRoute+"link", link).refused(http.StatusServiceUnavailable, gateway.CodeLoginUnavailable)
	if !strings.Contains(problem.Detail, d.keyFile()) || d.authFile() != saved {
		t.Errorf("the problem is %q, and the file:\n%s", problem.Detail, d.authFile())
	}
	check(t, os.WriteFile(d.keyFile(), key, 0o600))
	w.get(meRoute).want(http.StatusOK)

	check(t, os.Remove(d.keyFile()))
	d.restart()
	w = d.open()
	if list := as[gateway.AvailableServers](w.get(availableRoute)); !strings.Contains(list.Problem, "another device key") {
		t.Errorf("the list is %+v", list)
	}
	w.post(onboardingRoute+"link", link).want(http.StatusOK) // The refusal did not spend it.
}
