package gateway

import (
	"net/http"
	"slices"
	"strings"

	"github.com/agentteam/agentteam/api"
)

// appOrigin is where the packaged renderer runs.
const appOrigin = "app://agentteam"

// The whole of what a renderer may send and read, beyond what browsers always allow.
var (
	allowedMethods = []string{http.MethodGet, http.MethodHead, http.MethodPost, http.MethodPut, http.MethodPatch, http.MethodDelete}
	allowedHeaders = []string{
		api.OriginHeader, "Authorization", "Content-Type", "Idempotency-Key", "If-Match", "If-None-Match", "If-Range", "Last-Event-ID", "Range",
	}
	exposedHeaders = []string{api.SizeHeader, "Content-Disposition", "Content-Range", "ETag", "Retry-After", "Server-Timing"}
)

var errForeignOrigin = api.NewProblem(http.StatusForbidden, api.CodeForbidden,
	"Only the desktop app may call the daemon from a page. To develop the app, list this page's origin under desktop.dev_origins in the profile.")

// crossOrigin applies the CORS policy, and reports whether the request may go on.
// A request without an origin, as from an <img> or a program, is granted nothing.
func (g *Gateway) crossOrigin(w http.ResponseWriter, r *http.Request) bool {
	header := w.Header()
	header.Set("Vary", "Origin")
	origins := r.Header["Origin"]
	if len(origins) == 0 {
		return true
	}
	if len(origins) > 1 || origins[0] != appOrigin && !slices.Contains(g.config.Profile.Current().Desktop.DevOrigins, origins[0]) {
		fail(w, errForeignOrigin)
		return false
	}
	header.Set("Access-Control-Allow-Origin", origins[0])
	if r.Method != http.MethodOptions {
		header.Set("Access-Control-Expose-Headers", strings.Join(exposedHeaders, ", "))
		return true
	}
	header.Set("Access-Control-Allow-Methods", strings.Join(allowedMethods, ", "))
	header.Set("Access-Control-Allow-Headers", strings.Join(allowedHeaders, ", "))
	header.Set("Access-Control-Max-Age", "7200") // the most that Chromium keeps
	w.WriteHeader(http.StatusNoContent)
	return false
}
