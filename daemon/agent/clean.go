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
	texts := []*string{&e.Text}
	if t := e.Tool; t != nil {
		texts = append(texts, &t.ID, &t.Name, &t.Title, &t.Input, &t.Output)
	}
	if u := e.Usage; u != nil {
		texts = append(texts, &u.Model)
	}
	if r := e.Request; r != nil {
		texts = append(texts, &r.Tool, &r.Title, &r.Command, &r.Diff, &r.Input, &r.Plan)
		for i, q := range r.Questions {
			texts = append(texts, &r.Questions[i].Text)
			for j := range q.Options {
				texts = append(texts, &q.Options[j].Label, &q.Options[j].Description)
			}
		}
	}
	for _, text := range texts {
		*text = cleanText(*text)
	}
}

func cleanBytes(text []byte) []byte {
	if utf8.Valid(text) && bytes.IndexByte(text, 0) < 0 {
		return text
	}
	return []byte(cleanText(string(text)))
}
