package report

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"
)

// disturbing is the OtherLoad above which a table warns of it.
const disturbing = 25

// String gives about three digits, after ">" if the figure was cut short.
func (f Figure) String() string {
	decimals := 0
	switch {
	case f.Value == math.Trunc(f.Value):
	case f.Value < 10:
		decimals = 2
	case f.Value < 100:
		decimals = 1
	}
	text := strconv.FormatFloat(f.Value, 'f', decimals, 64)
	if f.CutShort {
		return "> " + text
	}
	return text
}

func ratio(figure, reference Figure) string {
	text := fmt.Sprintf("%.2f×", figure.Value/reference.Value)
	switch {
	case figure.CutShort && reference.CutShort:
		return ""
	case figure.CutShort:
		return "> " + text
	case reference.CutShort:
		return "< " + text
	}
	return text
}

// Markdown writes every table and then the verdicts.
func (r *Report) Markdown() string {
	var text strings.Builder
	fmt.Fprintf(&text, "Measured on %s.\n\n", r.Machine)
	for _, table := range r.Tables {
		text.WriteString(table.Markdown())
	}
	text.WriteString(r.Verdicts())
	return text.String()
}

// Verdicts writes one Markdown table of all targets.
func (r *Report) Verdicts() string {
	grid := [][]string{{"case", "line", "contender", "target", "measured", "verdict"}}
	count := map[Outcome]int{}
	for _, table := range r.Tables {
		for _, v := range table.Verdicts {
			count[v.Outcome]++
			outcome := string(v.Outcome)
			if v.Outcome == Missed {
				outcome = "**" + outcome + "**"
			}
			grid = append(grid, []string{table.Case, table.Line, v.Row, v.Target, v.Measured, outcome})
		}
	}
	return fmt.Sprintf("### Targets\n\n%d met, %d missed, %d not judged.\n\n%s", count[Met], count[Missed], count[Unjudged], layOut(grid))
}

// Markdown writes the table, with the headline figure's ratios. Columns that would be empty are left out.
func (t *Table) Markdown() string {
	headline := t.Columns[0]
	peer, hasPeer := t.best(headline, Everyone)
	header := []string{"contender"}
	for _, column := range t.Columns {
		header = append(header, column.Name+" ("+column.Unit+")")
	}
	grid := [][]string{append(header, "to the best peer", "to the line's limit", "range of runs", "samples", "links", "error")}
	for _, row := range t.Rows {
		cells := []string{row.Label()}
		for _, column := range t.Columns {
			cell := ""
			if figure, ok := row.Figures[column.Name]; ok {
				cell = figure.String()
			}
			cells = append(cells, cell)
		}
		var toPeer, toLimit, spread, samples string
		if figure, ok := row.Figures[headline.Name]; ok {
			samples = strconv.Itoa(figure.Samples)
			if hasPeer {
				toPeer = ratio(figure, peer.Figures[headline.Name])
			}
			if headline.Limit > 0 {
				toLimit = ratio(figure, Figure{Value: headline.Limit})
			}
			if len(figure.Runs) > 1 {
				spread = fmt.Sprintf("%v–%v", Figure{Value: slices.Min(figure.Runs)}, Figure{Value: slices.Max(figure.Runs)})
			}
		}
		grid = append(grid, append(cells, toPeer, toLimit, spread, samples, countLinks(row.Links), row.Error))
	}
	notes := ""
	if headline.Limit > 0 {
		notes = fmt.Sprintf(" The line's limit for %s is %v %s.", headline.Name, Figure{Value: headline.Limit}, headline.Unit)
	}
	if t.OtherLoad > disturbing {
		notes += fmt.Sprintf(" **Other programs were using %.0f%% of the processors.**", t.OtherLoad)
	}
	return fmt.Sprintf("### %s\n\n`%s` on `%s`: %s.%s\n\n%s\n", t.Title, t.Case, t.Line, t.Conditions, notes, layOut(grid))
}

func countLinks(links map[string]int) string {
	var counts []string
	for _, link := range slices.Sorted(maps.Keys(links)) {
		counts = append(counts, fmt.Sprint(links[link], " ", link))
	}
	return strings.Join(counts, ", ")
}

var cellEscapes = strings.NewReplacer("|", `\|`, "\n", " ")

// layOut pads a header and its rows, so that the Markdown reads well in a terminal too.
func layOut(grid [][]string) string {
	lines := make([]string, len(grid)+1)
	for column := range grid[0] {
		cells, width := []string{grid[0][column], ""}, 0
		for _, row := range grid[1:] {
			cell := cellEscapes.Replace(row[column])
			cells, width = append(cells, cell), max(width, utf8.RuneCountInString(cell))
		}
		if width == 0 {
			continue
		}
		width = max(width, utf8.RuneCountInString(cells[0]))
		cells[1] = strings.Repeat("-", width)
		for i, cell := range cells {
			lines[i] += fmt.Sprintf("| %-*s ", width, cell)
		}
	}
	if lines[0] == "" {
		return ""
	}
	return strings.Join(lines, "|\n") + "|\n"
}
