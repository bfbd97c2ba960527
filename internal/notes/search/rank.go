package search

import (
	"cmp"
	"context"
	"slices"

	"github.com/agentteam/agentteam/api"
)

// Up to fewMatches are judged sooner than the index could tell them apart, and that
// grows by morePerWord with each further word.
const fewMatches, morePerWord = 15, 30

// ranking finds the best chunks for one query, and reads as few as it can.
type ranking struct {
	*Index
	*judge
	limit int
	// hits are the best so far, in order.
	hits   []hit
	judged map[int64]bool
}

type hit struct {
	api.NoteHit
	passage chunk
}

// admits reports whether a chunk of that score would be among the hits.
func (r *ranking) admits(score float64) bool {
	return len(r.hits) < r.limit || rounded(score) > r.hits[r.limit-1].Score
}

// take reads and judges chunks.
func (r *ranking) take(ids ...int64) error {
	for _, id := range ids {
		if r.judged[id] {
			continue
		}
		r.judged[id] = true
		var h hit
		var packed []byte
		row := r.chunk.QueryRow(id)
		if err := row.Err(); err != nil {
			return err
		}
		err := row.Scan(&h.Path, &h.passage.line, &h.passage.trail, &h.passage.title, &packed)
		if err == nil {
			packed, err = unpacker().DecodeAll(packed, nil)
		}
		if err != nil {
			return errDamaged
		}
		h.passage.text = string(packed)
		if h.Score = r.verdict(h.Path, h.passage); r.admits(h.Score) {
			r.hits = append(r.hits[:min(len(r.hits), r.limit-1)], h)
			slices.SortStableFunc(r.hits, func(a, b hit) int { return cmp.Compare(b.Score, a.Score) })
		}
	}
	return nil
}

// exact leaves as hits the best of all chunks that have every word. FTS5's own ranking
// would visit each of them, and a common word has tens of thousands.
func (r *ranking) exact(ctx context.Context) error {
	all, few := r.query.match(), fewMatches+morePerWord*(len(r.words)-1)
	ids, err := r.matching(all, few+1)
	if err != nil || len(ids) == 0 {
		return err
	}
	if err := r.weigh(r.query); err != nil {
		return err
	}
	if len(ids) <= few {
		return r.take(ids...)
	}
	if len(r.pairs) > 0 {
		phrases := r.phrase() + "AND " + all
		if ids, err = r.matching(phrases, few+1); err == nil && len(ids) <= few {
			err = r.take(ids...)
		} else if err == nil {
			err = r.descend(ctx, phrases, inARow)
		}
		if err != nil {
			return err
		}
	}
	return r.descend(ctx, all, 1)
}

// descent is what the index has told of some matches, from the highest grades down.
type descent struct {
	words []word
	bonus float64
	// unread is, for each word, the highest grade whose chunks are not known yet.
	unread []int
	// met has the chunks that are known and not judged, with what each word is worth at
	// most in them, or 0 where it is at an unread grade.
	met map[int64][]float64
}

// worthAt also knows the grade below the lowest, which is that of another spelling.
func worthAt(grade int) float64 {
	if grade < 0 {
		return otherSpelling
	}
	return grades[grade]
}

// bound is the most that a chunk can score, given what is known of it. That may be nil.
func (d *descent) bound(known []float64) (score float64) {
	for i, w := range d.words {
		worth := worthAt(d.unread[i])
		if known != nil {
			worth = max(worth, known[i])
		}
		score += w.weight * worth
	}
	return d.bonus * score
}

// steepest is the word whose next grade is most worth reading, or -1 if none is left.
// A word that is everywhere has long lists and little weight, so it comes last.
func (d *descent) steepest() int {
	best, most := -1, 0.0
	for i, w := range d.words {
		lowest := max(-1, 1-len(w.spellings))
		if gain := w.weight * (worthAt(d.unread[i]) - worthAt(lowest)); gain > most {
			best, most = i, gain
		}
	}
	return best
}

// descend reads the matches of an expression grade by grade, until no chunk that it has
// not met could be a hit.
func (r *ranking) descend(ctx context.Context, matches string, bonus float64) error {
	d := descent{r.words, bonus, slices.Repeat([]int{len(grades) - 1}, len(r.words)), map[int64][]float64{}}
	for r.admits(d.bound(nil)) {
		i := d.steepest()
		if i < 0 {
			return r.fill(matches, d.bound(nil))
		}
		ids, err := r.matching(r.words[i].at(d.unread[i])+" AND "+matches, every)
		if err = cmp.Or(err, ctx.Err()); err != nil {
			return err
		}
		for _, id := range ids {
			if d.met[id] == nil {
				d.met[id] = make([]float64, len(r.words))
			}
			d.met[id][i] = max(d.met[id][i], grades[d.unread[i]])
		}
		d.unread[i]--
		if err := r.settle(&d); err != nil {
			return err
		}
	}
	return nil
}

// fill is for matches of which none scores more and nearly all as much, so any will do.
func (r *ranking) fill(matches string, score float64) error {
	for count := len(r.judged) + r.limit; ; count *= 4 {
		ids, err := r.matching(matches, count)
		for i := 0; err == nil && i < len(ids) && r.admits(score); i++ {
			err = r.take(ids[i])
		}
		if err != nil || len(ids) < count || !r.admits(score) {
			return err
		}
	}
}

// settle judges the chunks that have been met, likeliest first. While the descent goes on
// it judges only a few, to learn what a hit must score.
func (r *ranking) settle(d *descent) error {
	type candidate struct {
		id    int64
		bound float64
	}
	var candidates []candidate
	for id, known := range d.met {
		if bound := d.bound(known); r.judged[id] || !r.admits(bound) {
			delete(d.met, id)
		} else {
			candidates = append(candidates, candidate{id, rounded(bound)})
		}
	}
	slices.SortFunc(candidates, func(a, b candidate) int { return cmp.Or(cmp.Compare(b.bound, a.bound), cmp.Compare(b.id, a.id)) })
	// Bounds tighten with each grade that is read, which costs less than judging many.
	last := d.steepest() < 0
	for n, c := range candidates {
		if !r.admits(c.bound) || !last && n >= 2 && len(r.hits) == r.limit && r.admits(d.bound(nil)) {
			break
		}
		if err := r.take(c.id); err != nil {
			return err
		}
	}
	return nil
}
