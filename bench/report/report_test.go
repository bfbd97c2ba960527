package report_test

import (
	"encoding/json"
	"encoding/xml"
	"slices"
	"strings"
	"testing"

	"github.com/agentteam/agentteam/bench/report"
)

func row(contender, congestion string, value float64) report.Row {
	return report.Row{
		Contender: contender, Ours: contender == "AgentTeam", Congestion: congestion,
		Figures: map[string]report.Figure{"p50": {Value: value, Runs: []float64{value}, Samples: 10}},
	}
}

func cutShort(r report.Row) report.Row {
	figure := r.Figures["p50"]
	figure.CutShort = true
	r.Figures["p50"] = figure
	return r
}

func table(target report.Target, rows ...report.Row) report.Table {
	target.Column = "p50"
	return report.Table{
		Case: "busy", Line: "home", Title: "Busy", Columns: []report.Column{{Name: "p50", Unit: "ms", Limit: 40}},
		Targets: []report.Target{target}, Rows: rows,
	}
}

func TestVerdicts(t *testing.T) {
	ours := row("AgentTeam", "", 45)
	half := report.Target{Factor: 0.5, Of: report.BestPeer}
	halfWithoutBBR := report.Target{Factor: 0.5, Of: report.BestPeer, Among: report.WithoutBBR}
	rates := table(report.Target{Factor: 1, Of: report.BestPeer}, ours, row("a", "", 30), row("b", "", 50))
	rates.Columns[0].HigherIsBetter = true

	for name, c := range map[string]struct {
		table report.Table
		want  report.Outcome
	}{
		"within the limit":         {table(report.Target{Factor: 1.18, Of: report.Limit}, ours), report.Met},
		"past the limit":           {table(report.Target{Factor: 1.1, Of: report.Limit}, ours), report.Missed},
		"past a plain bound":       {table(report.Target{Factor: 44}, ours), report.Missed},
		"half of every peer":       {table(half, ours, row("a", "CUBIC", 200), row("a", "BBR", 90)), report.Met},
		"the best peer decides":    {table(half, ours, row("a", "CUBIC", 200), row("a", "BBR", 80)), report.Missed},
		"only peers without BBR":   {table(halfWithoutBBR, ours, row("a", "CUBIC", 200), row("a", "BBR", 80)), report.Met},
		"no peer":                  {table(half, ours), report.Unjudged},
		"a peer cut short late":    {table(half, ours, cutShort(row("a", "", 100))), report.Met},
		"a peer cut short early":   {table(half, ours, cutShort(row("a", "", 80))), report.Unjudged},
		"we were cut short":        {table(report.Target{Factor: 100}, cutShort(row("AgentTeam", "", 45))), report.Missed},
		"we failed before a part":  {table(report.Target{Factor: 100, Part: "warm"}, report.Row{Ours: true, Error: "no"}), report.Missed},
		"the highest rate decides": {rates, report.Missed},
	} {
		var r report.Report
		r.Add(c.table)
		if got := r.Tables[0].Verdicts; len(got) != 1 || got[0].Outcome != c.want {
			t.Errorf("%s: got %+v, want %s", name, got, c.want)
		}
	}
}

func TestSavedRunsMergeToTheirMedian(t *testing.T) {
	var merged report.Report
	for _, value := range []float64{90, 43, 44} {
		var run, loaded report.Report
		run.Add(table(report.Target{Factor: 1.1, Of: report.Limit}, row("AgentTeam", "", value), row("a|b", "BBR", 88)))
		data, err := json.Marshal(run)
		if err != nil {
			t.Fatal(err)
		}
		if err := json.Unmarshal(data, &loaded); err != nil {
			t.Fatal(err)
		}
		merged.Add(loaded.Tables[0])
	}
	text := strings.Join(strings.Fields(merged.Markdown()), " ")
	for _, want := range []string{"| AgentTeam | 44 | 0.50× | 1.10× | 43–90 | 30 |", `| a\|b, BBR | 88 |`, "1 met, 0 missed"} {
		if !strings.Contains(text, want) {
			t.Errorf("no %q in\n%s", want, merged.Markdown())
		}
	}
}

func TestQuantileIsByNearestRank(t *testing.T) {
	var samples []float64
	for i := range 200 {
		samples = append(samples, float64(200-i))
	}
	for q, want := range map[float64]float64{0: 1, 0.5: 100, 0.99: 198, 1: 200} {
		if got := report.Quantile(samples, q); got != want {
			t.Errorf("quantile %v is %v, want %v", q, got, want)
		}
	}
}

func TestChartShowsEachPeerAtItsBest(t *testing.T) {
	var r report.Report
	r.Add(table(report.Target{}, row("AgentTeam", "", 45), row("<a>", "CUBIC", 200), row("<a>", "BBR", 30)))
	svg, err := r.Chart("home", "busy")
	if err != nil {
		t.Fatal(err)
	}
	var chart struct {
		Texts []string `xml:"g>text"`
	}
	if err := xml.Unmarshal([]byte(svg), &chart); err != nil {
		t.Fatal(err)
	}
	if want := []string{"Busy", "p50, ms", "<a>, BBR", "30", "AgentTeam", "45"}; !slices.Equal(chart.Texts, want) {
		t.Errorf("the chart says %q, want %q", chart.Texts, want)
	}
	if _, err := r.Chart("slow", "busy"); err == nil {
		t.Error("drew a line that was not measured")
	}
}
