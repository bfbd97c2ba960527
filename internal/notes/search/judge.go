package search

import (
	"math"
	"slices"
	"strings"
	"unicode"

	"github.com/agentteam/agentteam/api"
	"github.com/agentteam/agentteam/internal/terms"
)

const (
	// These are BM25's: how soon repeats stop counting, and how much length does.
	saturation   = 1.2
	lengthEffect = 0.5
	// otherSpelling is what a word is worth in any spelling but its closest.
	otherSpelling = 0.5
	// verbatim rewards a chunk that has the query just as it was typed.
	verbatim = 1.5
	// inTitle is how many mentions a heading or a note's name is worth.
	inTitle = 6

	// A snippet has about snippetSize bytes, of which at most snippetLead precede the match.
	snippetSize = 240
	snippetLead = 80
)

// judge scores chunks for one query.
type judge struct {
	query
	// terms are those of all spellings, and counts has a figure for each.
	terms  []string
	counts []float64
	// plain is set for a query of one term, which every match has verbatim.
	plain bool
}

func newJudge(q query) *judge {
	j := &judge{query: q}
	for _, w := range q.words {
		j.terms = append(j.terms, slices.Concat(w.spellings...)...)
	}
	slices.Sort(j.terms)
	j.terms = slices.Compact(j.terms)
	j.counts, j.plain = make([]float64, len(j.terms)), len(j.terms) == 1
	return j
}

// count adds the mentions in a text, and reports whether there was one.
func (j *judge) count(text string, worth float64, counts []float64) (mentioned bool) {
	terms.Scan(text, func(term []byte, _ terms.Kind) {
		for i, wanted := range j.terms {
			if j.loose && len(wanted) >= minPrefix && len(term) > len(wanted) && string(term[:len(wanted)]) == wanted || string(term) == wanted {
				counts[i] += worth
				mentioned = true
			}
		}
	})
	return mentioned
}

// score is BM25 over words, each counted by its best spelling.
func (j *judge) score(counts []float64, length int) (score float64) {
	damping := saturation * (1 - lengthEffect + lengthEffect*float64(length)/softChunk)
	for _, w := range j.words {
		best, worth := 0.0, 1.0
		for _, spelling := range w.spellings {
			mentions := math.MaxFloat64
			for _, term := range spelling {
				i, _ := slices.BinarySearch(j.terms, term)
				mentions = min(mentions, counts[i])
			}
			best, worth = max(best, worth*mentions/(mentions+damping)), otherSpelling
		}
		score += w.weight * best
	}
	return score
}

func (j *judge) hasVerbatim(text string) bool {
	return !j.plain && strings.Contains(strings.ToLower(text), j.text)
}

// hit scores a chunk, and points at its best line.
func (j *judge) hit(path string, c chunk) api.NoteHit {
	hit := api.NoteHit{Path: path, Href: api.Href(path), Line: c.line, Heading: c.trail}
	clear(j.counts)
	j.count(c.title, inTitle, j.counts)
	j.count(path+" "+c.trail, 1, j.counts)
	inLine := make([]float64, len(j.terms))
	at, number, from, best, bonus := 0, c.line, 0, 0.0, 1.0
	for line := range strings.Lines(c.text) {
		if j.count(line, 1, inLine) {
			for i, mentions := range inLine {
				j.counts[i], inLine[i] = j.counts[i]+mentions, min(mentions, 1)
			}
			// The small part tells apart lines that have no whole word.
			score := j.score(inLine, softChunk) + 1e-6
			if j.hasVerbatim(line) {
				score, bonus = score*verbatim, verbatim
			}
			if score > best {
				best, from, hit.Line = score, at, number
			}
			clear(inLine)
		}
		at, number = at+len(line), number+1
	}
	hit.Score = math.Round(1000*bonus*j.score(j.counts, len(c.text))) / 1000
	hit.Snippet = j.snippet(c.text[from:])
	return hit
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
