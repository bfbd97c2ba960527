package api_test

import (
	"net/url"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/agentteam/agentteam/api"
)

var join = api.Join{URL: "https://[2001:db8::1]:7443", Pin: "sha256//a+b/c=", Token: "ati_secret"}

func TestJoinSurvivesPasting(t *testing.T) {
	s := join.String()
	for _, pasted := range []string{s, " " + s + "\r\n", s[:40] + "\n  " + s[40:], `"` + s + `"`, "\ufeff" + s} {
		if got, err := api.ParseJoin(pasted); got != join || err != nil {
			t.Errorf("ParseJoin(%q) = %v, %v", pasted, got, err)
		}
	}
}

func TestJoinCutAnywhereIsRefused(t *testing.T) {
	s := join.String()
	for n := range len(s) {
		if _, err := api.ParseJoin(s[:n]); err == nil {
			t.Errorf("accepted the first %d characters", n)
		}
	}
}

func FuzzParseJoin(f *testing.F) {
	f.Add(join.String())
	f.Fuzz(func(t *testing.T, text string) {
		parsed, err := api.ParseJoin(text)
		if err != nil {
			return
		}
		if again, err := api.ParseJoin(parsed.String()); again != parsed || err != nil {
			t.Errorf("%v came back as %v, %v", parsed, again, err)
		}
	})
}

func TestHrefKeepsEveryByte(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		path := string(rapid.SliceOf(rapid.Byte()).Draw(t, "path"))
		u, err := url.Parse("https://host/" + api.Href(path))
		if err != nil || strings.TrimPrefix(u.Path, "/") != path {
			t.Fatalf("%q came back as %v, %v", path, u, err)
		}
	})
}
