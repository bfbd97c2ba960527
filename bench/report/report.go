// Package report holds what bench measured, judges it against the targets,
// and writes it as Markdown, JSON and an SVG chart. A Report is plain data, so
// that saved runs can be merged and written again without measuring.
package report

import (
	"math"
	"slices"
)

// Report is the tables of one or more runs.
type Report struct {
	Machine string  `json:"machine"`
	Tables  []Table `json:"tables"`
}

// Table is one case on one line.
type Table struct {
	Case  string `json:"case"`
	Title string `json:"title"`
	Line  string `json:"line"`
	// Conditions describes the line in words.
	Conditions string `json:"conditions"`
	// OtherLoad is the percentage of the processors that other programs used just before; of several runs, the most.
	OtherLoad float64 `json:"other_load"`
	// Columns start with the headline figure, by which peers are ranked.
	Columns []Column `json:"columns"`
	Rows    []Row    `json:"rows"`
	Targets []Target `json:"targets"`
	// Verdicts follow from the rest; Report.Add keeps them true.
	Verdicts []Verdict `json:"verdicts"`
}

// Column is one quantity.
type Column struct {
	Name           string `json:"name"`
	Unit           string `json:"unit"`
	HigherIsBetter bool   `json:"higher_is_better,omitempty"`
	// Limit is the best that the line allows, or 0 if it sets none.
	Limit float64 `json:"limit,omitempty"`
}

// Row is one contender's figures, or those of one part of its case.
type Row struct {
	Contender  string `json:"contender"`
	Ours       bool   `json:"ours"`
	QUIC       bool   `json:"quic"`
	Congestion string `json:"congestion,omitempty"`
	Part       string `json:"part,omitempty"`
	// Figures are by column name.
	Figures map[string]Figure `json:"figures"`
	// Links counts our answers by the kind of link that carried them.
	Links map[string]int `json:"links,omitempty"`
	Error string         `json:"error,omitempty"`
}

// Figure is one measured quantity.
type Figure struct {
	// Value is the median of Runs.
	Value   float64   `json:"value"`
	Runs    []float64 `json:"runs"`
	Samples int       `json:"samples"`
	// CutShort says that a request was given up, so the truth is worse than Value.
	CutShort bool `json:"cut_short,omitempty"`
}

// Label names the row as the tables show it.
func (r Row) Label() string {
	label := r.Contender
	for _, detail := range []string{r.Congestion, r.Part} {
		if detail != "" {
			label += ", " + detail
		}
	}
	return label
}

// Quantile returns the least sample that is at or above the share q of all.
func Quantile(samples []float64, q float64) float64 {
	sorted := slices.Sorted(slices.Values(samples))
	return sorted[max(0, int(math.Ceil(q*float64(len(sorted))))-1)]
}

// Add takes in a table, as a further run if the report already has that case on that line.
func (r *Report) Add(table Table) {
	i := slices.IndexFunc(r.Tables, func(t Table) bool { return t.Case == table.Case && t.Line == table.Line })
	rows := table.Rows
	if i < 0 {
		table.Rows = nil
		i, r.Tables = len(r.Tables), append(r.Tables, table)
	}
	for _, row := range rows {
		r.Tables[i].add(row)
	}
	r.Tables[i].OtherLoad = max(r.Tables[i].OtherLoad, table.OtherLoad)
	r.Tables[i].judge()
}

func (t *Table) add(row Row) {
	i := slices.IndexFunc(t.Rows, func(r Row) bool { return r.Label() == row.Label() })
	if i < 0 {
		empty := row
		empty.Figures, empty.Links = map[string]Figure{}, map[string]int{}
		i, t.Rows = len(t.Rows), append(t.Rows, empty)
	}
	sum := &t.Rows[i]
	if row.Error != "" {
		sum.Error = row.Error
	}
	for link, n := range row.Links {
		sum.Links[link] += n
	}
	for name, figure := range row.Figures {
		old := sum.Figures[name]
		runs := slices.Concat(old.Runs, figure.Runs)
		sum.Figures[name] = Figure{
			Value: Quantile(runs, 0.5), Runs: runs,
			Samples: old.Samples + figure.Samples, CutShort: old.CutShort || figure.CutShort,
		}
	}
}

// Failed returns the labels of the rows that ended in an error, with their cases.
func (r *Report) Failed() (labels []string) {
	for _, table := range r.Tables {
		for _, row := range table.Rows {
			if row.Error != "" {
				labels = append(labels, row.Label()+" in "+table.Case+" on "+table.Line)
			}
		}
	}
	return labels
}
