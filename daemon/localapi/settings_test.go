package localapi

import (
	"encoding/json"
	"net/http"
	"os"
	"strings"
	"testing"

	"github.com/agentteam/agentteam/daemon/profile"
)

func (r *rig) patch(status int, path, body string) Settings {
	r.t.Helper()
	return call[Settings](r, status, http.MethodPatch, path, body)
}

func (r *rig) saved() string {
	text, err := os.ReadFile(profile.Path(r.home))
	must(r.t, err)
	return string(text)
}

func TestSecretsAreNeverReadAndOutliveEditsOfTheRest(t *testing.T) {
	r := newRig(t)
	r.patch(200, "/providers/lab", `{"api": "openai-chat", "url": "https://me:hush1@lab.test/hush2?k=hush3", "key": " hush4\n"}`)
	r.patch(200, "/mcp-servers/wiki", `{"url": "https://wiki.test/hush5", "headers": {"Authorization": "hush6", "X-Old": "hush-gone"}}`)
	r.patch(200, "/mcp-servers/db", `{"command": ["db-mcp", "--password=hush7"], "env": {"KEY": "hush8"}}`)
	r.patch(200, "/runtimes/gemini", `{"command": ["gemini", "hush9"], "env": {"KEY": "hushA"}}`)
	r.patch(200, "/settings", `{"env": {"KEY": "hushB"}, "import_shell_env": false}`)

	r.patch(200, "/providers/LAB", `{"api": "openai-responses"}`)
	r.patch(200, "/mcp-servers/wiki", `{"disabled": true, "headers": {"x-old": null}}`)
	r.patch(200, "/mcp-servers/db", `{"env": {"MORE": "1"}}`)
	r.patch(200, "/runtimes/gemini", `{"model": "pro"}`)
	r.patch(200, "/settings", `{"keep_running": true, "max_trajectory_mib": 5}`)
	for _, n := range "123456789AB" {
		if !strings.Contains(r.saved(), "hush"+string(n)) {
			t.Errorf("secret %c is gone from\n%s", n, r.saved())
		}
	}
	got, _ := json.Marshal(call[Settings](r, 200, http.MethodGet, "/settings", ""))
	want := `{"keep_running":true,"max_processes":8,"max_trajectory_mib":5,"import_shell_env":false,"env":["KEY"],` +
		`"runtimes":[{"name":"gemini","program":"gemini","arguments":1,"env":["KEY"],"model":"pro"}],` +
		`"providers":[{"name":"lab","api":"openai-responses","origin":"https://lab.test","has_key":true}],` +
		`"mcp_servers":[{"name":"wiki","origin":"https://wiki.test","headers":["Authorization"],"arguments":0,"env":[],"disabled":true},` +
		`{"name":"db","headers":[],"program":"db-mcp","arguments":1,"env":["KEY","MORE"],"disabled":false}]}`
	if string(got) != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}

	for _, path := range []string{"/providers/lab", "/mcp-servers/wiki", "/runtimes/Gemini"} {
		call[Settings](r, 200, http.MethodDelete, path, "")
		call[Settings](r, 404, http.MethodDelete, path, "")
	}
}

func TestRefusedChangeLeavesTheProfile(t *testing.T) {
	r := newRig(t)
	r.patch(200, "/providers/lab", `{"api": "anthropic", "url": "https://lab.test", "key": "hush"}`)
	r.patch(200, "/mcp-servers/wiki", `{"url": "https://wiki.test", "headers": {"Authorization": "hush"}}`)
	before := r.saved()
	for _, c := range [][3]string{
		{"/providers/lab", `{"url": "https://other.test"}`, "its key was saved"},
		{"/providers/lab", `{"url": "http://lab.test"}`, "its key was saved"},
		{"/providers/lab", `{"key_env": "KEY"}`, "either a key or a key_env"},
		{"/providers/new", `{"key": "hush"}`, "api is one of"},
		{"/mcp-servers/wiki", `{"url": "https://other.test"}`, "the header Authorization"},
		{"/mcp-servers/wiki", `{"command": ["wiki"]}`, "either a url or a command"},
		{"/mcp-servers/wiki", `{"headers": {"Authorization": "hush\nhush"}}`, "on one line"},
		{"/mcp-servers/agentteam", `{"url": "https://wiki.test"}`, "built-in"},
		{"/runtimes/claude", `{"env": {"A B": "hush"}}`, "NAME: value"},
	} {
		if got := call[struct{ Detail string }](r, 400, http.MethodPatch, c[0], c[1]); !strings.Contains(got.Detail, c[2]) {
			t.Errorf("%s %s: %s", c[0], c[1], got.Detail)
		}
	}
	if r.saved() != before {
		t.Errorf("the profile is now\n%s", r.saved())
	}
	r.patch(200, "/providers/lab", `{"url": "https://lab.test/v2"}`)
	r.patch(200, "/mcp-servers/wiki", `{"url": "https://other.test", "headers": {"authorization": "hush2"}}`)
}

func TestAChangeKeepsWhatWasJustEditedByHand(t *testing.T) {
	r := newRig(t)
	saved, err := profile.Load(r.home)
	must(t, err)
	saved.ShellEnv.Set = map[string]string{"BY_HAND": "hush"}
	must(t, profile.Save(r.home, saved))
	if now := call[Settings](r, http.StatusOK, http.MethodPatch, "/settings", `{"keep_running":true}`); !now.KeepRunning || len(now.Env) != 1 {
		t.Errorf("the settings are %+v", now)
	}
}
