package gateway_test

import (
	"bufio"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/coder/websocket"

	"github.com/agentteam/agentteam/api"
	"github.com/agentteam/agentteam/daemon/gateway"
)

func TestRequestsArriveAsWrittenWithoutTheRenderersHeaders(t *testing.T) {
	s, d, w := entered(t)
	seen := make(chan *http.Request, 1)
	s.handle("/git/a/b c", func(w http.ResponseWriter, r *http.Request) {
		body := must(io.ReadAll(r.Body))
		seen <- r
		w.Header().Set("Server-Timing", "link;desc=warm")
		w.WriteHeader(http.StatusTeapot)
		_, _ = w.Write(body)
	})
	stripped := []string{
		"Cookie", "Referer", "Forwarded", "X-Forwarded-Host", "X-Forwarded-For", "X-Original-Url", "X-Http-Method-Override", "X_Real_Ip",
		"Proxy-Authorization", "Keep-Alive", "Agentteam-Control", "Agentteam-Instance", "Sec-Fetch-Site", "Upgrade", "Private",
	}
	headers := []string{"Connection", "Private, Upgrade, Authorization", "Origin", "app://agentteam", "Idempotency-Key", "once"}
	for _, name := range stripped {
		headers = append(headers, name, "renderer")
	}
	a := w.do(http.MethodPatch, "/git/a%2Fb%20c?z=1;y&accessToken="+w.lease.Bearer+"&a=%ff", strings.NewReader("body"), headers...).want(http.StatusTeapot)
	r := <-seen
	if a.body != "body" || a.header.Get("Server-Timing") != "link;desc=warm" || r.RequestURI != "/git/a%2Fb%20c?z=1;y&a=%ff" || "http://"+r.Host != s.url {
		t.Errorf("%s%s came back as %+v", r.Host, r.RequestURI, a)
	}
	for _, name := range append(stripped, "Origin") {
		if r.Header.Get(name) != "" {
			t.Errorf("%s reached the server", name)
		}
	}
	if r.Header.Get("Idempotency-Key") != "once" || r.Header.Get(api.OriginHeader) != "background" {
		t.Errorf("the server got %v", r.Header)
	}
	w.get("/git/a%2Fb%20c", api.OriginHeader, "user_interactive")
	if origin := (<-seen).Header.Get(api.OriginHeader); origin != "user_interactive" {
		t.Errorf("a person's click arrived as %q", origin)
	}
	if me := as[api.Me](w.get(meRoute)); me.User.Name != "admin" {
		t.Errorf("the gateway calls as %+v", me)
	}
	if strings.Contains(s.arrived.String()+d.log.String(), w.lease.Bearer) {
		t.Error("the UI session was forwarded or logged")
	}
}

func TestAnswersCannotSetPolicyForTheDaemonsOrigin(t *testing.T) {
	s, _, w := entered(t)
	s.handle("/page", func(w http.ResponseWriter, _ *http.Request) {
		for _, name := range []string{"Access-Control-Allow-Origin", "Access-Control-Allow-Credentials", "Set-Cookie", "Clear-Site-Data", "Refresh", "Alt-Svc"} {
			w.Header().Set(name, "upstream=1")
		}
		w.WriteHeader(http.StatusEarlyHints)
		w.Header().Set("Cache-Control", "public, max-age=600")
		_, _ = io.WriteString(w, "<script>")
	})
	h := w.get("/page", "Origin", "app://agentteam").want(http.StatusOK).header
	if strings.Contains(w.heard.String(), "upstream") || h.Get("Access-Control-Allow-Origin") != "app://agentteam" ||
		!strings.HasPrefix(h.Get("Content-Security-Policy"), "sandbox;") || h.Get("Cache-Control") != "private, no-cache" {
		t.Errorf("the renderer got %v", h)
	}
}

func TestEachServerHasItsOwnCookies(t *testing.T) {
	one, _, w := entered(t)
	first, other := w.active().Target.ID, newSite(t) // on the same host, which is all that cookies tell apart
	for name, s := range map[string]*site{"one": one, "other": other} {
		s.handle("/cookie", func(w http.ResponseWriter, r *http.Request) {
			http.SetCookie(w, &http.Cookie{Name: name, Value: "1"})
			_, _ = io.WriteString(w, r.Header.Get("Cookie"))
		})
	}
	got := []string{w.get("/cookie").body, w.get("/cookie").body}
	w.enter(other)
	got = append(got, w.get("/cookie").body, w.get("/cookie").body)
	w.choose(first)
	if got = append(got, w.get("/cookie").body); fmt.Sprintf("%q", got) != `["" "one=1" "" "other=1" "one=1"]` {
		t.Errorf("the servers got the cookies %q", got)
	}
}

func TestRedirectsStayOnTheServer(t *testing.T) {
	s, _, w := entered(t)
	var reached atomic.Bool
	elsewhere := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { reached.Store(true) }))
	defer elsewhere.Close()
	for to, want := range map[string]string{
		"/there?q=1": "/there?q=1", "sibling": "/sibling", s.url + "/a%2Fb": "/a%2Fb", s.url + "//127.0.0.1/": "//127.0.0.1/",
		elsewhere.URL + "/": "", strings.TrimPrefix(elsewhere.URL, "http:") + "/": "", strings.Replace(s.url, "http", "https", 1) + "/": "",
		"/api/internal/onboarding/logout": "", "app://agentteam/": "",
	} {
		s.handle("/moved", func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Location", to)
			w.WriteHeader(http.StatusTemporaryRedirect)
		})
		if a := w.get("/moved"); want == "" {
			a.refused(http.StatusBadGateway, gateway.CodeRedirectRefused)
		} else if a.want(http.StatusTemporaryRedirect).header.Get("Location") != w.base+want {
			t.Errorf("%s became %s", to, a.header.Get("Location"))
		}
	}
	s.handle("/api/v1/auth/password", http.RedirectHandler(elsewhere.URL, http.StatusTemporaryRedirect).ServeHTTP)
	w.post(onboardingRoute+"password", gateway.PasswordSignIn{URL: s.url, Pin: s.data.Pin().String(), Name: "admin", Password: password}).
		refused(http.StatusBadGateway, gateway.CodeRemoteUnreachable)
	if reached.Load() {
		t.Error("a redirect was followed to another port")
	}
}

// Each side goes on only once the other has the last piece, so any buffering would hang.
func TestNothingIsHeldBack(t *testing.T) {
	s, _, w := entered(t)
	for _, header := range [][2]string{{"Content-Type", "text/event-stream"}, {"Content-Type", "text/plain"}, {"Content-Length", "6"}} {
		heard := make(chan struct{}, 3)
		s.handle("/slow", func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set(header[0], header[1])
			for i := range 3 {
				fmt.Fprintln(w, i)
				w.(http.Flusher).Flush()
				<-heard
			}
		})
		lines := bufio.NewScanner(w.follow("/slow"))
		for i := range 3 {
			if !lines.Scan() || lines.Text() != fmt.Sprint(i) {
				t.Errorf("with %v, piece %d is %q: %v", header, i, lines.Text(), lines.Err())
			}
			heard <- struct{}{}
		}
	}
	if line := must(bufio.NewReader(w.follow(eventsRoute)).ReadString('\n')); !strings.HasPrefix(line, "id: ") {
		t.Errorf("the server's own stream begins with %q", line)
	}

	body, upload := io.Pipe()
	s.handle("/upload", func(w http.ResponseWriter, r *http.Request) {
		first := must(bufio.NewReader(r.Body).ReadString('\n'))
		upload.Close()
		_, _ = io.WriteString(w, first)
	})
	go fmt.Fprintln(upload, "first")
	if a := w.do(http.MethodPut, "/upload", body); a.body != "first\n" {
		t.Errorf("the upload gave %+v", a)
	}
}

func TestABodyThatIsCutIsAnError(t *testing.T) {
	s, _, w := entered(t)
	cut := make(chan struct{})
	s.handle("/cut", func(w http.ResponseWriter, _ *http.Request) {
		_, _ = io.WriteString(w, "half")
		w.(http.Flusher).Flush()
		<-cut
		panic(http.ErrAbortHandler)
	})
	body := w.follow("/cut")
	close(cut)
	if text, err := io.ReadAll(body); err == nil {
		t.Errorf("%q passed for the whole", text)
	}
}

// echo answers each message, closes with 4000 on "close", and reports how its peer ended.
func echo(ended chan<- error) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		conn := must(websocket.Accept(w, r, nil))
		defer func() { _ = conn.CloseNow() }()
		for {
			kind, message, err := conn.Read(r.Context())
			switch {
			case err != nil:
				ended <- err
				return
			case string(message) == "close":
				_ = conn.Close(4000, "asked to")
				return
			}
			_ = conn.Write(r.Context(), kind, message)
		}
	}
}

func TestWebSocketsCloseInBothDirections(t *testing.T) {
	s, _, w := entered(t)
	ended := make(chan error, 1)
	s.handle(eventsRoute, echo(ended))
	conn := w.dial(eventsRoute)
	check(t, conn.Write(t.Context(), websocket.MessageText, []byte("hello")))
	if _, message, err := conn.Read(t.Context()); string(message) != "hello" {
		t.Fatalf("got %q, %v", message, err)
	}
	check(t, conn.Close(4001, "done"))
	if err := <-ended; websocket.CloseStatus(err) != 4001 {
		t.Errorf("the server saw %v", err)
	}
	conn = w.dial(eventsRoute)
	check(t, conn.Write(t.Context(), websocket.MessageText, []byte("close")))
	if _, _, err := conn.Read(t.Context()); websocket.CloseStatus(err) != 4000 {
		t.Errorf("the renderer saw %v", err)
	}
	_ = w.dial(eventsRoute).CloseNow()
	<-ended
}

func TestAServerThatIsDownKeepsTheSelection(t *testing.T) {
	s, _, w := entered(t)
	before := w.active()
	s.down.Store(true)
	w.get(meRoute).refused(http.StatusBadGateway, gateway.CodeRemoteUnreachable)
	if now := w.active(); now.Generation != before.Generation || now.Target.State != "unreachable" {
		t.Errorf("the selection is %+v, %+v", now, now.Target)
	}
	s.down.Store(false)
	w.get(meRoute).want(http.StatusOK)
	if state := w.active().Target.State; state != "ready" {
		t.Errorf("the state is %s", state)
	}
}
