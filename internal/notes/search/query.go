package search

import (
	"slices"
	"strings"

	"github.com/agentteam/agentteam/internal/terms"
	"github.com/agentteam/agentteam/session/remote"
)

const (
	// maxQuery is in bytes.
	maxQuery = 1000
	// minPrefix is the fewest bytes of a word that may stand for longer ones.
	minPrefix = 4
)

// query is what a person or an agent typed. Spaces part its words.
type query struct {
	text  string // in lower case
	words []word
	pairs []pair
	// loose lets a term stand for those that begin with it.
	loose bool
}

// word is in a chunk that has all the terms of one of its spellings. The first is the
// closest: for "parse_url" that is "parseurl", and then come "parse" and "url".
type word struct {
	spellings [][]string
	// weight is its share of the query, by how rare it is.
	weight float64
}

func parse(text string) (query, error) {
	if len(text) > maxQuery {
		return query{}, remote.Errorf(remote.CodeBadRequest, "A query may have %d bytes. Keep its rarer words.", maxQuery)
	}
	fields := strings.Fields(text)
	q := query{text: strings.Trim(strings.ToLower(strings.Join(fields, " ")), `"'`)}
	for _, field := range fields {
		spellings := spellingsOf(field)
		if len(spellings) > 0 && !slices.ContainsFunc(q.words, func(w word) bool { return slices.Equal(w.spellings[0], spellings[0]) }) {
			q.words = append(q.words, word{spellings, 1})
		}
	}
	if len(q.words) == 0 {
		return query{}, remote.Errorf(remote.CodeBadRequest, "The query has no word to look for. Give it letters or digits.")
	}
	var pairs pairer
	terms.Scan(text, func(term []byte, kind terms.Kind) {
		if p, found := pairs.next(term, kind); found && !slices.Contains(q.pairs, p) {
			q.pairs = append(q.pairs, p)
		}
	})
	return q, nil
}

func spellingsOf(field string) [][]string {
	var joined, whole, parts []string
	terms.Scan(field, func(term []byte, kind terms.Kind) {
		text := string(term)
		if kind == terms.Word || kind == terms.Camel {
			whole = append(whole, text)
		}
		if kind == terms.Word || kind == terms.Hump {
			parts = append(parts, text)
		}
		if kind == terms.Joined {
			joined = []string{text}
		}
	})
	if joined != nil && joined[0] != strings.Join(whole, "") {
		joined = nil // It is only a part of the field.
	}
	return slices.CompactFunc(slices.DeleteFunc([][]string{joined, whole, parts}, func(s []string) bool { return s == nil }), slices.Equal)
}

// match is the FTS5 expression for chunks that have every word in some spelling.
func (q query) match() string {
	var all []string
	for _, w := range q.words {
		all = append(all, w.match(q.loose))
	}
	return strings.Join(all, " AND ")
}

func (w word) match(loose bool) string {
	var either []string
	for _, spelling := range w.spellings {
		var all []string
		for _, term := range spelling {
			if quoted := `"` + term + `"`; loose && len(term) >= minPrefix {
				all = append(all, quoted+"*")
			} else {
				all = append(all, quoted)
			}
		}
		either = append(either, strings.Join(all, " "))
	}
	return "(" + strings.Join(either, " OR ") + ")"
}

// phrase is the expression for chunks that may have the words in a row.
func (q query) phrase() string {
	var all []byte
	for _, p := range q.pairs {
		all = append(p.term(append(all, '"')), `" `...)
	}
	return string(all)
}

// at is the expression for chunks in which the word may have a grade. One of its terms
// stands for all, as the word has the lowest of their grades.
func (w word) at(grade int) string {
	closest := w.spellings[0]
	if grade == 0 {
		return `"` + strings.Join(closest, `" "`) + `"`
	}
	return `"` + string(graded(nil, closest[len(closest)-1], grade)) + `"`
}
