package main

import (
	"slices"
	"strings"
	"testing"

	"github.com/agentteam/agentteam/api"
)

func TestAnAnswerIsOptionsOrThePersonsOwnWords(t *testing.T) {
	options := []api.QuestionOption{{Label: "Red"}, {Label: "1"}, {Label: "a, b"}}
	for typed, want := range map[string][]string{
		" red ": {"Red"}, "1": {"1"}, "3": {"a, b"}, "a, b": {"a, b"}, "red,3": {"Red", "a, b"}, "4": {"4"}, "red, but darker": {"red, but darker"},
	} {
		if got := readAnswer(api.Question{Options: options, Multiple: true}, typed); !slices.Equal(got, want) {
			t.Errorf("%q is %q, want %q", typed, got, want)
		}
	}
	if got := readAnswer(api.Question{Options: options}, "red,3"); len(got) != 1 {
		t.Errorf("a question with one answer got %q", got)
	}
}

func TestProseKeepsWritingAndARequestHidesNothing(t *testing.T) {
	const writing = "a\tb\n👩\u200d💻 می\u200cروم"
	if got := prose(writing + "\r\n\x1b[2J\u202e\r"); got != writing+"\n"+`\x1b[2J\u202e\r` {
		t.Errorf("got %q", got)
	}
	var shown strings.Builder
	printRequest(&shown, false, api.Approval{Request: api.AgentRequest{Command: "rm\u200d -rf ~\rls\nAllow?"}})
	if want := requestMargin + `rm\u200d -rf ~\rls` + "\n" + requestMargin + "Allow?\n"; !strings.HasSuffix(shown.String(), want) {
		t.Errorf("got %q", shown.String())
	}
}
