package httpapi

import (
	"net/http"
	"testing"

	"github.com/agentteam/agentteam/server/auth"
	"github.com/agentteam/agentteam/session/remote"
)

func FuzzSelection(f *testing.F) {
	f.Add("bytes=0-9223372036854775807", `"YQ"`, "a")
	f.Add("bytes=-99999999999999999999", `W/"YQ.gzip", *`, "\xff\",")
	f.Fuzz(func(t *testing.T, byteRange, tags, validator string) {
		r := &http.Request{Header: http.Header{"Range": {byteRange}, "If-None-Match": {tags, etagOf(validator)}}}
		got, ranged := selectionOf(r)
		if got.Length < 0 || got.Offset+got.Length < got.Offset || !ranged && (got.Offset != 0 || got.Length != 0) {
			t.Errorf("%q selects %+v", byteRange, got)
		}
		if validator != "" && got.Unless[len(got.Unless)-1] != validator {
			t.Errorf("%q came back as %q", validator, got.Unless)
		}
	})
}

func TestOriginFollowsTheTokenAndTheHeaderOnlyLowersIt(t *testing.T) {
	const person, background, refused = remote.OriginUserInteractive, remote.OriginBackground, remote.Origin("")
	for claimed, want := range map[string][2]remote.Origin{
		"": {person, background}, "user_interactive": {person, background}, "Background": {background, background},
		"system_internal": {refused, refused}, "batch": {refused, refused},
	} {
		for i, caller := range []auth.Caller{{}, {Service: true}} {
			if got, err := originOf(caller, claimed); got != want[i] || (err != nil) != (want[i] == refused) {
				t.Errorf("%q from %+v gave %q, %v", claimed, caller, got, err)
			}
		}
	}
}

func TestFromLoopback(t *testing.T) {
	for _, c := range []struct {
		peer   string
		header http.Header
		want   bool
	}{
		{"127.0.0.1:1", nil, true},
		{"[::1]:1", http.Header{"X-Forwarded-For": {"::1"}}, true},
		{"192.0.2.1:1", http.Header{"X-Forwarded-For": {"127.0.0.1"}}, false},
		{"127.0.0.1:1", http.Header{"X-Forwarded-For": {"192.0.2.1, 127.0.0.1"}}, false},
		{"127.0.0.1:1", http.Header{"Forwarded": {"for=192.0.2.1"}}, false},
	} {
		if got := fromLoopback(&http.Request{RemoteAddr: c.peer, Header: c.header}); got != c.want {
			t.Errorf("%s with %v: %v", c.peer, c.header, got)
		}
	}
}
