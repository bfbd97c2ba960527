package server_test

import (
	"net/http"
	"strings"
	"testing"

	"github.com/agentteam/agentteam/api"
	"github.com/agentteam/agentteam/server"
)

func TestANoteIsReplacedOnlyOnItsConditions(t *testing.T) {
	r := start(t, server.Config{})
	must(r.client().CreateMemory(t.Context(), api.NewMemory{Name: "team"}))
	const note = api.Prefix + "/workspaces/default/memories/team/notes/a/b%20c.html"
	put := func(text string, headers ...string) answer {
		return r.do(r.request(http.MethodPut, note, text, headers...))
	}
	put("one", "If-None-Match", "*")
	put("two", "If-None-Match", "*").wantProblem(t, http.StatusPreconditionFailed, api.CodePreconditionFailed)
	first := r.get(note).want(t, http.StatusOK, "one").header.Get("Etag")
	put("three", "If-Match", first)
	put("four", "If-Match", first).wantProblem(t, http.StatusPreconditionFailed, api.CodePreconditionFailed)
	put(strings.Repeat("x", api.MaxNote+1), "Expect", "100-continue").wantProblem(t, http.StatusRequestEntityTooLarge, "TOO_LARGE")
	r.get(note).want(t, http.StatusOK, "three").wantHeader(t, "Content-Disposition", `attachment; filename="b c.html"`)
}
