package acp

import (
	"testing"

	sdk "github.com/coder/acp-go-sdk"

	"github.com/agentteam/agentteam/api"
)

func TestNoTokenIsCountedTwice(t *testing.T) {
	// All of these mean 70 new tokens and 30 cached ones in, and 15 out, 5 of them thought.
	for _, told := range [][2]int64{{70, 10}, {70, 15}, {100, 10}, {100, 15}} {
		got := (&session{model: "m"}).usage(sdk.Usage{
			InputTokens: told[0], OutputTokens: told[1], CachedReadTokens: new(int64(30)), ThoughtTokens: new(int64(5)), TotalTokens: 115,
		})
		if want := (api.TokenUsage{Model: "m", Input: 70, Cached: 30, Output: 15}); got != want {
			t.Errorf("%v: got %+v", told, got)
		}
	}
}
