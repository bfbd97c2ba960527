package api_test

import (
	"encoding/json"
	"strings"
	"testing"
	"unicode/utf8"

	"pgregory.net/rapid"

	"github.com/agentteam/agentteam/api"
	"github.com/agentteam/agentteam/session/remote"
)

func TestShortenKeepsToItsLimitAndToWholeCharacters(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		text, limit := rapid.String().Draw(t, "text"), rapid.IntRange(0, 60).Draw(t, "limit")
		if got := api.Shorten(text, limit); len(got) > limit || !utf8.ValidString(got) || len(text) <= limit && got != text {
			t.Fatalf("got %q", got)
		}
	})
}

func TestEventWithinALimitKeepsItsIDAndLeavesTheWholeAlone(t *testing.T) {
	const limit = 16 << 10
	long := strings.Repeat("é", limit)
	request := &api.AgentRequest{ID: "the-request", Command: "start " + long + " end", Diff: long}
	for range 40 {
		request.Questions = append(request.Questions, api.Question{Text: long, Options: make([]api.QuestionOption, 40)})
	}
	whole := api.AgentEvent{Kind: api.AgentAsks, Request: request}
	before, _ := json.Marshal(whole)
	shown, cut := whole.Within(limit)
	after, _ := json.Marshal(whole)
	encoded, _ := remote.Encode(shown)
	if r := shown.Request; !cut || len(encoded) > limit || r.ID != request.ID || !strings.HasSuffix(r.Command, " end") || string(before) != string(after) {
		t.Errorf("cut is %v at %d bytes: %.200v", cut, len(encoded), r)
	}
}
