package agent

import (
	"bytes"
	"strings"
	"unicode/utf8"

	"github.com/agentteam/agentteam/api"
)

// cleanText makes text fit for any database: PostgreSQL takes neither NUL nor
// invalid UTF-8.
func cleanText(text string) string {
	return strings.ReplaceAll(strings.ToValidUTF8(text, "\uFFFD"), "\x00", "\uFFFD")
}

func cleanEvent(e *api.AgentEvent) {
	for _, text := range e.Texts() {
		*text = cleanText(*text)
	}
}

func cleanBytes(text []byte) []byte {
	if utf8.Valid(text) && bytes.IndexByte(text, 0) < 0 {
		return text
	}
	return []byte(cleanText(string(text)))
}
