package search

import (
	"cmp"
	"context"
	"database/sql"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/agentteam/agentteam/api"
)

// The number of hits that a search gives.
const (
	DefaultHits = 10
	MaxHits     = 100
)

const (
	// every is a limit that is none.
	every = -1
	// sample is how many chunks with a word tell how rare it is.
	sample = 128
)

func (x *Index) find(ctx context.Context, q query, limit int) (api.NoteHits, error) {
	r := ranking{Index: x, judge: newJudge(q), limit: min(cmp.Or(limit, DefaultHits), MaxHits), judged: map[int64]bool{}}
	err := r.exact(ctx)
	if err == nil && len(r.hits) == 0 {
		r.loose = true
		err = r.nearest(ctx)
	}
	found := api.NoteHits{Hits: make([]api.NoteHit, len(r.hits)), Loose: r.loose && len(r.hits) > 0}
	for i, h := range r.hits {
		h.Href, h.Heading = api.Href(h.Path), h.passage.trail
		h.Line, h.Snippet = r.point(h.passage)
		found.Hits[i] = h.NoteHit
	}
	return found, err
}

// matching returns the chunks that were indexed last, of those that match.
func (x *Index) matching(expression string, limit int) (ids []int64, err error) {
	var list sql.NullString
	if err := x.match.QueryRow(expression, limit).Scan(&list); err != nil {
		return nil, err
	}
	for number := range strings.FieldsSeq(list.String) {
		id, _ := strconv.ParseInt(number, 10, 64) // SQLite wrote it.
		ids = append(ids, id)
	}
	return ids, nil
}

// weigh shares a weight of 1 among the words, so that scores compare across indexes.
func (x *Index) weigh(q query) error {
	total := 0.0
	for i := 0; i < len(q.words) && len(q.words) > 1; i++ {
		w := &q.words[i]
		ids, err := x.matching(w.match(q.loose), sample)
		if err != nil {
			return err
		}
		having := float64(len(ids))
		if len(ids) == sample {
			having = max(having, x.chunks*having/(x.newest-float64(ids[sample-1])+1))
		}
		// A word that no note has is more often a filler than the point.
		if w.weight = math.Log(1 + (x.chunks+1)/(having+1)); having == 0 {
			w.weight /= 4
		}
		total += w.weight
	}
	for i := 0; i < len(q.words) && total > 0; i++ {
		q.words[i].weight /= total
	}
	return nil
}

// nearest judges the chunks that have most of the query's weight, and more than half of
// it. That lets a whole question find its answer.
func (r *ranking) nearest(ctx context.Context) error {
	if err := r.weigh(r.query); err != nil {
		return err
	}
	words := slices.SortedStableFunc(slices.Values(r.words), func(a, b word) int { return cmp.Compare(b.weight, a.weight) })
	// Such a chunk has one of the rarest words, so the others are looked up only beside those.
	var rarest []string
	weights, left := map[int64]float64{}, 1.0
	for _, w := range words {
		expression := w.match(true)
		if left > 0.5 {
			rarest, left = append(rarest, expression), left-w.weight
		} else {
			expression += " AND (" + strings.Join(rarest, " OR ") + ")"
		}
		ids, err := r.matching(expression, every)
		if err = cmp.Or(err, ctx.Err()); err != nil {
			return err
		}
		for _, id := range ids {
			weights[id] += w.weight
		}
	}
	maps.DeleteFunc(weights, func(_ int64, weight float64) bool { return rounded(weight) <= 0.5 })
	ids := slices.SortedFunc(maps.Keys(weights), func(a, b int64) int { return cmp.Or(cmp.Compare(weights[b], weights[a]), cmp.Compare(b, a)) })
	return r.take(ids[:min(len(ids), 3*r.limit)]...)
}
