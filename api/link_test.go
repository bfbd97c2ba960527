package api_test

import (
	"strings"
	"testing"

	"github.com/agentteam/agentteam/api"
)

var link = api.Link{URL: "https://[2001:db8::1]:7443", Page: api.InvitePage, Secret: "atl_SECRET", Pin: "sha256//" + strings.Repeat("a+/", 14) + "A="}

func TestLinkSurvivesMail(t *testing.T) {
	text := link.String()
	for _, typed := range []string{text, "<" + text + ">.", "\ufeff'" + text[:30] + "\r\n  " + text[30:] + "'"} {
		if got, err := api.ParseLink(typed); got != link {
			t.Errorf("%q gave %v, %v", typed, got, err)
		}
	}
	if _, err := api.ParseLink(text[:len(text)-1]); err == nil || strings.Contains(err.Error(), "SECRET") {
		t.Errorf("a cut link gave %v", err)
	}
}

func FuzzParseLink(f *testing.F) {
	f.Add(link.String())
	f.Fuzz(func(t *testing.T, text string) {
		if got, err := api.ParseLink(text); err == nil && (got.Secret == "" || strings.Contains(got.URL, "#")) {
			t.Errorf("%q gave %v", text, got)
		}
	})
}
