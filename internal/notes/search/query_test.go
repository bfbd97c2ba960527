package search

import (
	"slices"
	"testing"
)

func FuzzEveryWordOfAQueryHasTerms(f *testing.F) {
	f.Add(`"parse_url" HTTPServer 日本語 -`)
	f.Fuzz(func(t *testing.T, text string) {
		q, _ := parse(text)
		for _, w := range q.words {
			if len(w.spellings) == 0 || slices.ContainsFunc(w.spellings, func(terms []string) bool { return len(terms) == 0 || slices.Contains(terms, "") }) {
				t.Errorf("a word is spelled %q", w.spellings)
			}
		}
	})
}
