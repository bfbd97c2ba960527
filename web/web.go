// Package web serves the web application, which "make" builds into dist before it
// compiles this package. Without that build it serves a page that says how to get one.
package web

import (
	"embed"
	"io/fs"
	"net/http"
	"path"
	"strings"
)

//go:embed all:dist
var dist embed.FS

// policy lets a page use only this server's own scripts, styles and images, so
// markup that slipped into one could neither run nor call out.
const policy = "default-src 'none'; script-src 'self'; style-src 'self'; font-src 'self'; img-src 'self' data:; " +
	"media-src 'self'; connect-src 'self'; manifest-src 'self'; worker-src 'self'; " +
	"base-uri 'none'; form-action 'none'; frame-ancestors 'none'"

const notBuilt = `This is an AgentTeam server that was built without its web app.
For the web app, install Node.js 20.19 or later and run "make install" in the source.
The API works, and /api/v1/openapi.json describes it.
`

// App is the built application.
type App struct{ files fs.FS }

// Embedded returns the application that is in this binary.
func Embedded() App {
	files, _ := fs.Sub(dist, "dist/browser") // It fails only for an invalid name.
	return App{files}
}

// Built reports whether there is an application to serve.
func (a App) Built() bool { return a.has("index.html") }

// Owns reports whether a request is for a page or a file of the application.
func (a App) Owns(r *http.Request) bool {
	if r.Method != http.MethodGet && r.Method != http.MethodHead || strings.HasPrefix(r.URL.Path, "/api/") {
		return false
	}
	return isPage(r.URL.Path) || strings.HasPrefix(r.URL.Path, "/assets/") || a.has(r.URL.Path[1:])
}

func isPage(path string) bool {
	return path == "/" || path == "/signin" || path == "/invite" || strings.HasPrefix(path, "/w/")
}

func (a App) has(name string) bool {
	info, err := fs.Stat(a.files, name)
	return err == nil && !info.IsDir()
}

func (a App) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	header := w.Header()
	header.Set("Content-Security-Policy", policy)
	header.Set("X-Content-Type-Options", "nosniff")
	header.Set("Referrer-Policy", "no-referrer")
	header.Set("Cross-Origin-Opener-Policy", "same-origin")
	header.Set("Cache-Control", "no-cache")
	name := r.URL.Path[1:]
	if isPage(r.URL.Path) {
		name = "index.html"
	}
	content, err := fs.ReadFile(a.files, name)
	switch {
	case !a.Built():
		name, content = "not-built", []byte(notBuilt)
	case err != nil:
		http.NotFound(w, r)
		return
	case path.Dir(name) == "assets":
		// Their names hold a hash of their content.
		header.Set("Cache-Control", "public, max-age=31536000, immutable")
	}
	header.Set("Content-Type", mediaTypes[path.Ext(name)])
	_, _ = w.Write(content) // A browser that has gone needs no answer.
}

// mediaTypes does not ask the system, whose table on Windows may call a script plain text.
var mediaTypes = map[string]string{
	"":             "text/plain; charset=utf-8",
	".html":        "text/html; charset=utf-8",
	".js":          "text/javascript; charset=utf-8",
	".css":         "text/css; charset=utf-8",
	".svg":         "image/svg+xml",
	".png":         "image/png",
	".woff2":       "font/woff2",
	".webmanifest": "application/manifest+json",
}
