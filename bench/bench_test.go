package bench_test

import (
	"testing"

	"github.com/agentteam/agentteam/bench"
	"github.com/agentteam/agentteam/bench/report"
)

// This keeps bench in step with the command line and the API that it drives. It judges no time.
func TestARunOnLoopbackMeasuresTheRealBinary(t *testing.T) {
	if testing.Short() {
		t.Skip("builds agentteam")
	}
	result, err := bench.Run(t.Context(), bench.Options{
		Cases: []string{"requests"}, Samples: 1, Serial: true, Progress: t.Output(), Measured: func(report.Table) {},
	})
	if err != nil {
		t.Fatal(err)
	}
	rows := result.Tables[0].Rows
	if len(rows) != 2 {
		t.Fatalf("got %d rows, want one on QUIC and one on TCP:\n%s", len(rows), result.Markdown())
	}
	for _, row := range rows {
		answers := 0
		for _, n := range row.Links {
			answers += n
		}
		if row.Error != "" || answers == 0 || answers != row.Figures["rate"].Samples || row.Links[""] > 0 {
			t.Errorf("%s: %+v", row.Label(), row)
		}
	}
}
