package bench

import (
	"context"
	"time"

	"github.com/agentteam/agentteam/api"
	"github.com/agentteam/agentteam/bench/report"
	"github.com/agentteam/agentteam/bench/rig"
)

const (
	assignP50, assignP99 = "assign p50", "assign p99"

	coldDemand    = "cold demand"
	resumedDemand = "resumed demand"
	sessionLink   = "Session Link"
	warmLink      = "warm"
)

func planLinks(n network) ([]report.Column, []report.Target) {
	columns := []report.Column{roundTripColumn(p50, n), timeColumn(p99), timeColumn(assignP50), timeColumn(assignP99)}
	if n == loopback {
		return columns, nil
	}
	return columns, []report.Target{
		{Column: p50, Factor: 1.1, Of: report.Limit, Part: warmLink},
		{Column: p50, Factor: 2.2, Of: report.Limit, Part: resumedDemand, For: report.OnQUIC},
		{Column: p50, Factor: 3.3, Of: report.Limit, Part: coldDemand, For: report.OnQUIC},
	}
}

// measureLinks gets each kind of link as any client of the API could. The order
// matters: an open demand or warm link would take the Session Link's reads.
func measureLinks(ctx context.Context, t *trial) error {
	if err := t.sampleLink(ctx, sessionLink, "session", request{file: smallFile, header: rig.Background()}); err != nil {
		return err
	}
	// A daemon that has just started has no ticket. Its second demand link has
	// one, but is dialled only once the first has closed; hence the many machines.
	for _, part := range []string{coldDemand, resumedDemand} {
		for _, machine := range t.machines {
			if err := machine.Await(ctx, func(m api.Machine) bool { return m.DemandLinks == 0 }); err != nil {
				return err
			}
		}
		var reads, assigns series
		for _, machine := range t.machines {
			answer, err := t.readOver(ctx, "demand", request{file: smallFile, download: true, header: rig.Background(), machine: machine})
			if err != nil {
				return err
			}
			reads.add(answer.Took)
			assigns.add(answer.Route().Assign)
		}
		t.recordLink(part, reads, assigns)
	}
	if err := t.warmUp(ctx); err != nil {
		return err
	}
	return t.sampleLink(ctx, warmLink, "warm", click)
}

func (t *trial) sampleLink(ctx context.Context, part, link string, r request) error {
	var assigns series
	reads, err := t.sample(ctx, effort{samples: 100}, func(ctx context.Context) (time.Duration, error) {
		answer, err := t.readOver(ctx, link, r)
		assigns.add(answer.Route().Assign)
		return answer.Took, err
	})
	if err == nil {
		t.recordLink(part, reads, assigns)
	}
	return err
}

func (t *trial) recordLink(part string, reads, assigns series) {
	result := reads.percentiles()
	result[assignP50], result[assignP99] = assigns.quantile(0.5), assigns.quantile(0.99)
	t.forgetLinks() // the part names the link
	t.record(part, result)
}
