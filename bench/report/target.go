package report

import (
	"fmt"
	"slices"
)

// Reference is what a target's factor multiplies.
type Reference string

// The references.
const (
	Unit     Reference = "" // the column's unit: the factor is the bound itself
	Limit    Reference = "the line's limit"
	BestPeer Reference = "the best peer"
)

// Group selects rows.
type Group string

// The groups.
const (
	Everyone   Group = ""
	OnQUIC     Group = "on QUIC"
	OnTCP      Group = "on TCP"
	WithoutBBR Group = "without BBR"
)

func (g Group) has(row Row) bool {
	switch g {
	case OnQUIC:
		return row.QUIC
	case OnTCP:
		return !row.QUIC
	case WithoutBBR:
		return row.Congestion != "BBR"
	}
	return true
}

// Target bounds a column: from above, or from below where higher is better.
type Target struct {
	Column string    `json:"column"`
	Factor float64   `json:"factor"`
	Of     Reference `json:"of,omitempty"`
	// For and Part choose which of our rows must meet it.
	For  Group  `json:"for,omitempty"`
	Part string `json:"part,omitempty"`
	// Among chooses the peers from which the best is taken.
	Among Group `json:"among,omitempty"`
}

// Outcome is how a row fared against a target.
type Outcome string

// The outcomes.
const (
	Met      Outcome = "met"
	Missed   Outcome = "missed"
	Unjudged Outcome = "not judged" // no such peer ran, or it was cut short too early to tell
)

// Verdict is one target applied to one of our rows.
type Verdict struct {
	Row      string  `json:"row"`
	Target   string  `json:"target"`
	Measured string  `json:"measured"`
	Outcome  Outcome `json:"outcome"`
}

func (t *Table) column(name string) Column {
	return t.Columns[slices.IndexFunc(t.Columns, func(c Column) bool { return c.Name == name })]
}

// best returns the peer with the best figure in a column.
func (t *Table) best(column Column, among Group) (best Row, ok bool) {
	for _, row := range t.Rows {
		figure, measured := row.Figures[column.Name]
		if row.Ours || !measured || !among.has(row) {
			continue
		}
		if !ok || !column.asGood(best.Figures[column.Name].Value, figure.Value) {
			best, ok = row, true
		}
	}
	return best, ok
}

func (c Column) asGood(value, other float64) bool {
	if c.HigherIsBetter {
		return value >= other
	}
	return value <= other
}

func (t *Table) judge() {
	t.Verdicts = nil
	for _, row := range t.Rows {
		for _, target := range t.Targets {
			// A row that failed may not have got as far as its parts.
			applies := target.Part == row.Part || row.Error != ""
			if row.Ours && applies && target.For.has(row) {
				t.Verdicts = append(t.Verdicts, t.verdict(row, target))
			}
		}
	}
}

func (t *Table) verdict(row Row, target Target) Verdict {
	column := t.column(target.Column)
	v := Verdict{Row: row.Label(), Target: target.describe(column), Outcome: Missed}
	figure, measured := row.Figures[column.Name]
	if !measured || row.Error != "" {
		v.Measured = "failed"
		return v
	}
	reference := Figure{Value: 1}
	v.Measured = figure.String() + " " + column.Unit
	switch target.Of {
	case Limit:
		reference.Value = column.Limit
		v.Measured += ", " + ratio(figure, reference)
	case BestPeer:
		peer, ok := t.best(column, target.Among)
		if !ok {
			v.Outcome = Unjudged
			return v
		}
		reference = peer.Figures[column.Name]
		v.Measured += ", " + ratio(figure, reference) + " " + peer.Label()
	}
	switch {
	case figure.CutShort:
	case column.asGood(figure.Value, target.Factor*reference.Value):
		v.Outcome = Met
	case reference.CutShort:
		v.Outcome = Unjudged
	}
	return v
}

func (t Target) describe(column Column) string {
	sign := "≤"
	if column.HigherIsBetter {
		sign = "≥"
	}
	if t.Of == Unit {
		return fmt.Sprintf("%s %s %g %s", t.Column, sign, t.Factor, column.Unit)
	}
	text := fmt.Sprintf("%s %s %.3g× %s", t.Column, sign, t.Factor, t.Of)
	if t.Among != Everyone {
		text += " " + string(t.Among)
	}
	return text
}
