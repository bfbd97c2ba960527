package localapi

import (
	"fmt"
	"net/http"
	"testing"
	"time"

	"github.com/agentteam/agentteam/api"
	"github.com/agentteam/agentteam/api/command"
	"github.com/agentteam/agentteam/daemon/gateway"
	"github.com/agentteam/agentteam/daemon/journal"
)

// recorder returns what notes one agent's use of a model: 1 input, 2 cached and 4 output tokens.
func (r *rig) recorder(server, id string) (key journal.Key, use func(model string, at time.Time)) {
	book, cursor := r.journal.Of(server), int64(0)
	must(r.t, book.Update(func(tx *journal.Tx) { key = tx.PutAgent(journal.Agent{ID: id, Name: id, Listed: true}) }))
	return key, func(model string, at time.Time) {
		cursor++
		book.Append(key, api.Output{Cursor: cursor, Time: at}, api.AgentEvent{Usage: &api.TokenUsage{Model: model, Input: 1, Cached: 2, Output: 4}})
	}
}

func (r *rig) choose(server string) {
	r.selected = &gateway.Target{Server: server, MachineID: "m_1"}
}

func (r *rig) get(status int, query string) Statistics {
	r.t.Helper()
	return call[Statistics](r, status, http.MethodGet, "/statistics?"+query, "")
}

func TestStatisticsAreThoseOfTheSelectionAndTheNamedAgents(t *testing.T) {
	r := newRig(t)
	r.get(409, "")
	r.choose("")
	r.get(404, "")
	r.choose("work")
	if s := r.get(200, ""); len(s.Trend) != 7 || s.Activity != (Activity{}) {
		t.Errorf("without a journal: %+v", s)
	}
	for _, agent := range [][2]string{{"work", "a"}, {"work", "b"}, {"work", "c"}, {"play", "a"}, {"play", "d"}} {
		key, use := r.recorder(agent[0], agent[1])
		use(agent[0]+"-model", time.Now())
		use("old", time.Now().AddDate(0, 0, -20))
		must(t, r.journal.Of(agent[0]).Update(func(tx *journal.Tx) {
			tx.Enqueue(key, "", command.Delivery{Turn: "t"})
			tx.Enqueue(key, command.Reset, command.Delivery{}) // no message
			tx.Count(key, journal.Count{Outbound: 2})
		}))
	}
	for query, want := range map[string]string{
		"machineId=m_1":                  "{{3 6} {21 3 6 12}} [{work-model {21 3 6 12}}] 3",
		"days=1&agentId=a&agentId=c":     "{{2 4} {14 2 4 8}} [{work-model {14 2 4 8}}] 2",
		"days=30&agentId=a&agentId=a":    "{{1 2} {14 2 4 8}} [{old {7 1 2 4}} {work-model {7 1 2 4}}] 1",
		"agentId=d&timeZone=Asia/Taipei": "{{0 0} {0 0 0 0}} [] 0",
	} {
		if s := r.get(200, query); fmt.Sprint(s.Activity, s.Models, len(s.Agents)) != want {
			t.Errorf("%s gave %+v", query, s)
		}
	}
	r.get(404, "machineId=m_2")
	r.get(400, "timeZone=Mars/Olympus")
	r.get(400, "days=367")
}

func TestTrendFollowsTheTimeZone(t *testing.T) {
	r := newRig(t)
	for _, c := range []struct {
		zone       string
		days       int
		now, first string // in UTC: the present, and the start of the trend's last step but one
	}{
		{"Asia/Kathmandu", 3, "2027-01-10 12:00", "2027-01-08 18:15"},
		{"Asia/Kathmandu", 1, "2027-02-10 12:00", "2027-02-10 10:15"},
		{"Europe/Paris", 3, "2027-03-29 12:00", "2027-03-27 23:00"}, // a day of 23 hours
		{"Europe/Paris", 1, "2027-10-31 01:30", "2027-10-31 00:00"}, // 2:00 comes twice
	} {
		zone, _ := time.LoadLocation(c.zone)
		now, _ := time.Parse("2006-01-02 15:04", c.now)
		start, _ := time.Parse("2006-01-02 15:04", c.first)
		_, use := r.recorder("work", c.now)
		for _, at := range []time.Time{start.Add(-time.Second), start, start, now} {
			use("m", at)
		}
		s, err := sum(r.journal.Of("work"), []string{c.now}, c.days, now.In(zone))
		must(t, err)
		if last := s.Trend[len(s.Trend)-3:]; last[0].Tokens.Input != 1 || last[1].Tokens.Input != 2 || last[2].Tokens.Input != 1 || !last[1].Start.Equal(start) {
			t.Errorf("%+v ends with %+v", c, last)
		}
	}
}

func TestManyModelsAreFoldedAndStillAddUp(t *testing.T) {
	r := newRig(t)
	r.choose("work")
	_, use := r.recorder("work", "a")
	for i := range 30 {
		use(fmt.Sprint("model", i), time.Now())
	}
	if models := r.get(200, "").Models; len(models) != maxModels || models[maxModels-1] != (ModelTokens{"", TokenCounts{77, 11, 22, 44}}) {
		t.Errorf("got %+v", models)
	}
}

// BenchmarkStatistics asks for 90 days, on each of which every agent worked for 8 hours.
func BenchmarkStatistics(b *testing.B) {
	for _, agents := range []int{5, 50} {
		b.Run(fmt.Sprint(agents, " agents"), func(b *testing.B) {
			r := newRig(b)
			r.choose("work")
			for i := range agents {
				_, use := r.recorder("work", fmt.Sprint(i))
				for slot := range 90 * 32 {
					use("m", time.Now().AddDate(0, 0, -slot/32).Add(-time.Duration(slot%32)*15*time.Minute))
				}
			}
			r.journal.Flush()
			for b.Loop() {
				r.get(200, "days=90")
			}
		})
	}
}
