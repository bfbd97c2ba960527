package search

import (
	"cmp"
	"encoding/json"
	"maps"
	"math"
	"slices"

	"github.com/agentteam/agentteam/api"
)

// The number of hits that a search gives.
const (
	DefaultHits = 10
	MaxHits     = 100
)

const (
	// Beside twice the hits that were asked for, a search ranks spareChunks more.
	spareChunks = 12
	// looseSample is how many chunks a loose search looks up for each word.
	looseSample = 500
)

func (x *Index) find(q query, limit int) (api.NoteHits, error) {
	limit = min(cmp.Or(limit, DefaultHits), MaxHits)
	pool := 2*limit + spareChunks
	ids, err := x.likeliest(q, pool)
	if err == nil && len(ids) == 0 {
		q.loose = true
		ids, err = x.nearest(q, pool)
	}
	if err != nil {
		return api.NoteHits{}, err
	}
	hits, err := x.rank(q, ids)
	return api.NoteHits{Hits: hits[:min(len(hits), limit)], Loose: q.loose && len(hits) > 0}, err
}

// matching returns the chunks that were indexed last, of those that match.
func (x *Index) matching(expression string, limit int) (ids []int64, err error) {
	var list []byte
	if err := x.match.QueryRow(expression, limit).Scan(&list); err != nil {
		return nil, err
	}
	return ids, json.Unmarshal(list, &ids)
}

// likeliest returns the chunks that have all the words. If there are more than pool, it
// picks by the terms' marks. FTS5's own ranking would visit every match, and a common
// word has tens of thousands.
func (x *Index) likeliest(q query, pool int) (picked []int64, err error) {
	some, err := x.matching(q.match(), pool+1)
	if err != nil || len(some) <= pool {
		return some, err
	}
	pick := func(ids []int64) {
		for _, id := range ids {
			if len(picked) < pool && !slices.Contains(picked, id) {
				picked = append(picked, id)
			}
		}
	}
	var tiers []string
	for _, mark := range marks {
		tiers = append(tiers, q.closest(mark.sign))
	}
	if slices.ContainsFunc(q.words, func(w word) bool { return len(w.spellings) > 1 }) {
		tiers = append(tiers, q.closest(""))
	}
	for _, tier := range tiers {
		ids, err := x.matching(tier, pool)
		if pick(ids); err != nil || len(picked) == pool {
			return picked, err
		}
	}
	pick(some)
	return picked, nil
}

// nearest weighs each word by how rare it is, and returns the chunks that have more than
// half of the query's weight. That lets a whole question find its answer.
func (x *Index) nearest(q query, pool int) ([]int64, error) {
	var chunks, newest float64
	if err := x.db.QueryRow(`SELECT coalesce(sum(last - first + 1), 0), coalesce(max(last), 0) FROM notes`).Scan(&chunks, &newest); err != nil {
		return nil, err
	}
	weights, total := map[int64]float64{}, 0.0
	for i := range q.words {
		w := &q.words[i]
		ids, err := x.matching(w.match(true), looseSample)
		if err != nil {
			return nil, err
		}
		having := float64(len(ids))
		if len(ids) == looseSample {
			having = max(having, chunks*having/(newest-float64(ids[len(ids)-1])+1))
		}
		// A word that no note has is more often a filler than the point.
		if w.weight = math.Log(1 + (chunks+1)/(having+1)); having == 0 {
			w.weight /= 4
		}
		for _, id := range ids {
			weights[id] += w.weight
		}
		total += w.weight
	}
	maps.DeleteFunc(weights, func(_ int64, weight float64) bool { return weight <= total/2 })
	ids := slices.SortedFunc(maps.Keys(weights), func(a, b int64) int { return cmp.Or(cmp.Compare(weights[b], weights[a]), cmp.Compare(b, a)) })
	return ids[:min(len(ids), pool)], nil
}

// rank reads the chunks and returns them best first.
func (x *Index) rank(q query, ids []int64) ([]api.NoteHit, error) {
	hits := make([]api.NoteHit, 0, len(ids))
	if len(ids) == 0 {
		return hits, nil
	}
	list, _ := json.Marshal(ids) // Numbers cannot fail.
	rows, err := x.chunk.Query(string(list))
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	judge := newJudge(q)
	var packed, text []byte
	for rows.Next() {
		var path string
		var c chunk
		if err = rows.Scan(&path, &c.line, &c.trail, &c.title, &packed); err == nil {
			text, err = unpacker().DecodeAll(packed, text[:0])
		}
		if err != nil {
			return nil, errDamaged
		}
		c.text = string(text)
		hits = append(hits, judge.hit(path, c))
	}
	if err := rows.Err(); err != nil {
		return nil, err
	} else if len(hits) != len(ids) {
		return nil, errDamaged
	}
	slices.SortStableFunc(hits, func(a, b api.NoteHit) int { return cmp.Compare(b.Score, a.Score) })
	return hits, nil
}
