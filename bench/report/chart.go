package report

import (
	"cmp"
	"errors"
	"fmt"
	"html"
	"slices"
	"strings"
)

// The chart brings its own background, so it reads the same on light and dark pages.
const (
	chartStyle = `text{font:13px -apple-system,"Segoe UI",Helvetica,Arial,sans-serif;fill:#424a53}` +
		`.title{font-size:15px;font-weight:600;fill:#1f2328}.ours{font-weight:600;fill:#0757ba}.note{font-size:12px;fill:#59636e}`
	ourColor, peerColor = "#0969da", "#a8b1bb"

	margin, panelWidth, panelGap = 24, 400, 32
	labelWidth, barWidth         = 160, 165
	headingHeight, barPitch      = 46, 22
	notePitch                    = 17
	peersShown                   = 4
	// longestBar is in multiples of the best peer's. Longer ones are broken, or the close race would be lost in the scale.
	longestBar = 4
)

// Chart draws the headline figure of the named cases on one line, two panels abreast.
func (r *Report) Chart(line string, cases ...string) (string, error) {
	var tables []Table
	for _, name := range cases {
		i := slices.IndexFunc(r.Tables, func(t Table) bool { return t.Case == name && t.Line == line })
		if i >= 0 && len(r.Tables[i].bars()) > 0 {
			tables = append(tables, r.Tables[i])
		}
	}
	if len(tables) == 0 {
		return "", errors.New("the chart needs figures for one of the cases " + strings.Join(cases, ", ") + " on the line " + line)
	}
	var body strings.Builder
	y := margin
	for pair := range slices.Chunk(tables, 2) {
		height := 0
		for i, table := range pair {
			fmt.Fprintf(&body, "<g transform=\"translate(%d %d)\">\n", margin+i*(panelWidth+panelGap), y)
			height = max(height, table.draw(&body))
			body.WriteString("</g>\n")
		}
		y += height + margin
	}
	for _, note := range []string{"On a line with " + tables[0].Conditions + ".", "Shorter is better. The leading peers are shown, each under its better congestion control."} {
		fmt.Fprintf(&body, "<text class=\"note\" x=\"%d\" y=\"%d\">%s</text>\n", margin, y+6, html.EscapeString(note))
		y += notePitch
	}
	width, height := 2*(margin+panelWidth)+panelGap, y+margin/2
	return fmt.Sprintf(`<svg xmlns="http://www.w3.org/2000/svg" width="%[1]d" height="%[2]d" viewBox="0 0 %[1]d %[2]d" role="img">
<title>AgentTeam beside other reverse tunnels</title>
<style>%s</style>
<rect x=".5" y=".5" width="%d" height="%d" rx="10" fill="#f6f8fa" stroke="#d1d9e0"/>
%s</svg>
`, width, height, chartStyle, width-1, height-1, body.String()), nil
}

// bars returns our first row and the best row of each of the leading peers, best first.
func (t *Table) bars() (bars []Row) {
	name := t.Columns[0].Name
	var peers []Row
	for _, row := range t.Rows {
		switch _, measured := row.Figures[name]; {
		case !measured:
		case !row.Ours:
			peers = append(peers, row)
		case bars == nil:
			row.Congestion = ""
			bars = append(bars, row)
		}
	}
	byFigure := func(a, b Row) int { return cmp.Compare(a.Figures[name].Value, b.Figures[name].Value) }
	slices.SortStableFunc(peers, byFigure)
	for _, peer := range peers {
		if len(bars) <= peersShown && !slices.ContainsFunc(bars, func(r Row) bool { return r.Contender == peer.Contender }) {
			bars = append(bars, peer)
		}
	}
	slices.SortStableFunc(bars, byFigure)
	return bars
}

func (t *Table) draw(svg *strings.Builder) (height int) {
	column, bars := t.Columns[0], t.bars()
	fmt.Fprintf(svg, "<text class=\"title\" y=\"14\">%s</text>\n", html.EscapeString(t.Title))
	fmt.Fprintf(svg, "<text class=\"note\" y=\"33\">%s</text>\n", html.EscapeString(column.Name+", "+column.Unit))
	scale := bars[len(bars)-1].Figures[column.Name].Value
	if peer, ok := t.best(column, Everyone); ok {
		scale = min(scale, longestBar*peer.Figures[column.Name].Value)
	}
	for i, row := range bars {
		figure, y := row.Figures[column.Name], headingHeight+i*barPitch
		class, color := "peer", peerColor
		if row.Ours {
			class, color = "ours", ourColor
		}
		length := barWidth * min(1, figure.Value/scale)
		fmt.Fprintf(svg, "<text class=%q y=\"%d\">%s</text>", class, y+12, html.EscapeString(row.Label()))
		fmt.Fprintf(svg, `<rect x="%d" y="%d" width="%.1f" height="15" rx="2" fill=%q/>`, labelWidth, y, length, color)
		if figure.Value > scale {
			fmt.Fprintf(svg, `<path d="M%d %dl-6 17" stroke="#f6f8fa" stroke-width="4"/>`, labelWidth+barWidth-14, y-1)
		}
		fmt.Fprintf(svg, "<text class=%q x=\"%.1f\" y=\"%d\">%s</text>\n", class, labelWidth+length+6, y+12, html.EscapeString(figure.String()))
	}
	return headingHeight + len(bars)*barPitch
}
