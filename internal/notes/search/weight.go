package search

import (
	"hash/crc32"
	"strconv"

	"github.com/agentteam/agentteam/internal/terms"
)

const (
	// These are BM25's: how soon repeats stop counting, and how much length does.
	saturation   = 1.2
	lengthEffect = 0.5
	// inTitle is how many mentions a heading or a note's name is worth.
	inTitle = 6
)

// grades are what a term can be worth in a chunk: BM25's figure, in steps. Above the
// lowest, the term is indexed again with its grade, so the index can name the chunks in
// which a word is worth most.
var grades = [...]float64{0.45, 0.55, 0.62, 0.7, 0.76, 0.82, 0.86, 0.9, 0.93, 0.96}

func gradeOf(mentions, length int) (grade int) {
	damping := saturation * (1 - lengthEffect + lengthEffect*float64(length)/softChunk)
	worth := float64(mentions) / (float64(mentions) + damping)
	for grade+1 < len(grades) && grades[grade+1] <= worth {
		grade++
	}
	return grade
}

// graded is the index's term for another at a grade. NFKC leaves neither its sign nor
// that of a pair in a term.
func graded(list []byte, term string, grade int) []byte {
	return append(append(append(list, term...), "²"...), '0'+byte(grade))
}

// pair is the hash of two words in a row. A chunk with all the pairs of a query has it as
// a phrase, at far less cost than the position of every word.
type pair uint32

// term keeps 15 bits. Pairs that share one only bring a chunk before the judge in vain.
// It is octal because FTS5's hash gives each byte three bits, and more would collide.
func (p pair) term(list []byte) []byte {
	return strconv.AppendUint(append(list, "¹"...), uint64(p&(1<<15-1)), 8)
}

// pairer finds the pairs in a run of terms. Its zero value is at the start of one.
type pairer struct{ last uint32 }

// next skips scripts without spaces, whose terms say what stands in a row already.
func (p *pairer) next(term []byte, kind terms.Kind) (_ pair, found bool) {
	if kind != terms.Word && kind != terms.Hump || terms.Unspaced(term) {
		return 0, false
	}
	last := p.last
	p.last = crc32.ChecksumIEEE(term)
	return pair(last*31 + p.last), last != 0
}

// weigher counts the terms of one chunk after another, in the same memory.
type weigher struct {
	places   map[string]int
	terms    []string
	mentions []int
	list     []byte
}

func (w *weigher) termsOf(file string, c chunk) string {
	if w.places == nil {
		w.places = map[string]int{}
	}
	clear(w.places)
	w.terms, w.mentions, w.list = w.terms[:0], w.mentions[:0], w.list[:0]
	for _, part := range c.parts(file) {
		w.add(part.text, part.worth)
	}
	for i, term := range w.terms {
		w.list = append(append(w.list, term...), ' ')
		if grade := gradeOf(w.mentions[i], len(c.text)); grade > 0 {
			w.list = append(graded(w.list, term, grade), ' ')
		}
	}
	return string(w.list)
}

func (w *weigher) add(text string, worth int) {
	var pairs pairer
	terms.Scan(text, func(term []byte, kind terms.Kind) {
		place, known := w.places[string(term)]
		if !known {
			place = len(w.terms)
			w.terms, w.mentions = append(w.terms, string(term)), append(w.mentions, 0)
			w.places[w.terms[place]] = place
		}
		w.mentions[place] += worth
		if p, found := pairs.next(term, kind); found {
			w.list = append(p.term(w.list), ' ')
		}
	})
}

// part is text in which each mention of a term has the same worth.
type part struct {
	text  string
	worth int
}

// parts are all that a chunk is found by.
func (c chunk) parts(file string) [3]part {
	return [3]part{{c.text, 1}, {c.title, inTitle}, {file + " " + c.trail, 1}}
}
