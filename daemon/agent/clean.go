package agent

import (
	"bytes"
	"unicode/utf8"

	"github.com/agentteam/agentteam/api"
)

func cleanEvent(e *api.AgentEvent) {
	for _, text := range e.Texts() {
		*text = api.CleanText(*text)
	}
}

func cleanBytes(text []byte) []byte {
	if utf8.Valid(text) && bytes.IndexByte(text, 0) < 0 {
		return text
	}
	return []byte(api.CleanText(string(text)))
}
