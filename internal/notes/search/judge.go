package search

import (
	"math"
	"slices"
	"strings"
	"unicode"

	"github.com/agentteam/agentteam/internal/terms"
)

const (
	// otherSpelling is what a word is worth in any spelling but its closest. It is below every grade.
	otherSpelling = 0.25
	// inARow multiplies the score of a chunk that has the query as a phrase.
	inARow = 1.5

	// A snippet has about snippetSize bytes, of which at most snippetLead precede the match.
	snippetSize = 240
	snippetLead = 80
)

// judge scores chunks for one query.
type judge struct {
	query
	// terms are those of all spellings, and counts has a figure for each.
	terms  []string
	counts []int
}

func newJudge(q query) *judge {
	j := &judge{query: q}
	for _, w := range q.words {
		j.terms = append(j.terms, slices.Concat(w.spellings...)...)
	}
	slices.Sort(j.terms)
	j.terms = slices.Compact(j.terms)
	j.counts = make([]int, len(j.terms))
	return j
}

// count adds a term's mention, and reports whether the query has it.
func (j *judge) count(term []byte, worth int) (mentioned bool) {
	for i, wanted := range j.terms {
		if j.loose && len(wanted) >= minPrefix && len(term) > len(wanted) && string(term[:len(wanted)]) == wanted || string(term) == wanted {
			j.counts[i] += worth
			mentioned = true
		}
	}
	return mentioned
}

// score is BM25 over what has been counted, each word by its best spelling.
func (j *judge) score(length int) (score float64) {
	for _, w := range j.words {
		for n, spelling := range w.spellings {
			mentions := math.MaxInt
			for _, term := range spelling {
				i, _ := slices.BinarySearch(j.terms, term)
				mentions = min(mentions, j.counts[i])
			}
			if mentions > 0 && n == 0 {
				score += w.weight * grades[gradeOf(mentions, length)]
				break
			} else if mentions > 0 {
				score += w.weight * otherSpelling
				break
			}
		}
	}
	return score
}

// rounded keeps the order of additions from deciding between equal scores.
func rounded(score float64) float64 { return math.Round(score*1e4) / 1e4 }

// verdict is a chunk's score.
func (j *judge) verdict(path string, c chunk) float64 {
	clear(j.counts)
	has := make([]bool, len(j.pairs))
	for _, part := range c.parts(path) {
		var pairs pairer
		terms.Scan(part.text, func(term []byte, kind terms.Kind) {
			if !j.count(term, part.worth) && kind == terms.Word && !terms.Unspaced(term) {
				pairs = pairer{} // It is in none of the query's.
			} else if p, found := pairs.next(term, kind); found {
				if i := slices.Index(j.pairs, p); i >= 0 {
					has[i] = true
				}
			}
		})
	}
	if len(has) > 0 && !slices.Contains(has, false) {
		return rounded(inARow * j.score(len(c.text)))
	}
	return rounded(j.score(len(c.text)))
}

// point returns the number of a chunk's best line, and a snippet from there.
func (j *judge) point(c chunk) (best int, snippet string) {
	at, number, from, best, most := 0, c.line, 0, c.line, 0.0
	for line := range strings.Lines(c.text) {
		clear(j.counts)
		mentioned := false
		terms.Scan(line, func(term []byte, _ terms.Kind) { mentioned = j.count(term, 1) || mentioned })
		if mentioned {
			for i := range j.counts {
				j.counts[i] = min(j.counts[i], 1)
			}
			// The small part tells apart lines that have no whole word.
			score := j.score(softChunk) + 1e-6
			if len(j.terms) > 1 && strings.Contains(strings.ToLower(line), j.text) {
				score *= inARow
			}
			if score > most {
				most, from, best = score, at, number
			}
		}
		at, number = at+len(line), number+1
	}
	return best, j.snippet(c.text[from:])
}

// snippet gives the start of a text on one line, or the part of a long first line that matches.
func (j *judge) snippet(text string) string {
	before, after := "", ""
	if line, _, _ := strings.Cut(text, "\n"); len(line) > snippetSize-snippetLead {
		lower := strings.ToLower(line)
		at := strings.Index(lower, j.text)
		for _, term := range slices.Concat(j.words[0].spellings...) {
			if at < 0 {
				at = strings.Index(lower, term)
			}
		}
		if at = min(at, len(line)); at > snippetLead {
			before, text = "…", text[runeStart(text, at-snippetLead):]
		}
	}
	if len(text) > snippetSize {
		text, after = text[:runeStart(text, snippetSize)], "…"
	}
	return before + strings.Join(strings.FieldsFunc(text, func(r rune) bool { return unicode.IsSpace(r) || unicode.IsControl(r) }), " ") + after
}
