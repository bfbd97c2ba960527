package web

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"testing/fstest"
)

func get(app App, target string) (owned bool, answer *httptest.ResponseRecorder) {
	request, answer := httptest.NewRequest(http.MethodGet, target, nil), httptest.NewRecorder()
	if owned = app.Owns(request); owned {
		app.ServeHTTP(answer, request)
	}
	return owned, answer
}

func TestServing(t *testing.T) {
	app := App{fstest.MapFS{
		"index.html": {Data: []byte("page")}, "assets/main-1.js": {Data: []byte("script")}, "icon.svg": {Data: []byte("icon")},
	}}
	for _, c := range []struct{ target, body, mediaType, cache string }{
		{"/", "page", "text/html", "no-cache"},
		{"/signin", "page", "text/html", "no-cache"},
		{"/w/default/folders/laptop/app/files/site/index.html", "page", "text/html", "no-cache"},
		{"/w/default/folders/laptop/app/files/caf%E9", "page", "text/html", "no-cache"},
		{"/icon.svg", "icon", "image/svg+xml", "no-cache"},
		{"/assets/main-1.js", "script", "text/javascript", "immutable"},
		{"/assets/main-0.js", "not found", "text/plain", "no-cache"},
		{"/assets/", "not found", "text/plain", "no-cache"},
	} {
		_, answer := get(app, c.target)
		header := answer.Header()
		if !strings.Contains(answer.Body.String(), c.body) || !strings.HasPrefix(header.Get("Content-Type"), c.mediaType) ||
			!strings.Contains(header.Get("Cache-Control"), c.cache) || header.Get("Content-Security-Policy") != policy {
			t.Errorf("%s: %q with %v", c.target, answer.Body, header)
		}
	}
	for _, target := range []string{"/api/v1/me", "/healthz", "/metrics", "/assets", "/../web.go"} {
		if owned, _ := get(app, target); owned {
			t.Errorf("the app takes %s", target)
		}
	}
}

func TestWithoutABuildTheFrontPageSaysHowToGetOne(t *testing.T) {
	_, answer := get(App{fstest.MapFS{}}, "/")
	if answer.Code != http.StatusOK || !strings.Contains(answer.Body.String(), "Node.js") {
		t.Errorf("%d %q", answer.Code, answer.Body)
	}
}
