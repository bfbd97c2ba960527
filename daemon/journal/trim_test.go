package journal

import (
	"strings"
	"testing"

	"github.com/agentteam/agentteam/api"
	"github.com/agentteam/agentteam/api/endpoint"
)

func TestTrajectoryStopsGrowingAtItsLimit(t *testing.T) {
	j, limit := open(t), int64(100<<10)
	j.LimitTrajectories(func() int64 { return limit })
	b := j.Of("server")
	var busy, quiet Key
	must(t, b.Update(func(tx *Tx) { busy, quiet = tx.PutAgent(Agent{ID: "busy"}), tx.PutAgent(Agent{ID: "quiet"}) }))
	add(b, quiet, 1, "", api.AgentEvent{Text: "stays"})
	event := api.AgentEvent{Text: strings.Repeat("x", 4000), Usage: &api.TokenUsage{Input: 1}}
	for cursor := 1; cursor <= 500; cursor++ {
		if add(b, busy, cursor, "", event); cursor%10 == 0 {
			j.Flush()
		}
	}
	kept := func(agent Key) []api.Output {
		page, err := b.History(agent, endpoint.TrajectoryInput{})
		must(t, err)
		return page.Events
	}
	var size int64
	must(t, b.View(func(tx *Tx) {
		tx.row("SELECT page_count * page_size FROM pragma_page_count, pragma_page_size", nil, &size)
	}))
	if events := kept(busy); len(events) < 20 || len(events) > 25 || events[0].Cursor != int64(501-len(events)) || len(kept(quiet)) != 1 || size > 4*limit {
		t.Errorf("kept %d events from %d on, in %d bytes", len(events), events[0].Cursor, size)
	}

	limit = 1
	add(b, busy, 501, "", event)
	usage, err := b.Usage(endpoint.UsageInput{})
	if events := kept(busy); err != nil || len(events) != 1 || events[0].Cursor != 501 || usage[0].Input != 501 {
		t.Errorf("kept %d events, and the usage %v, %v", len(events), usage, err)
	}
}
