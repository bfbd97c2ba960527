package localapi

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"sort"
	"time"
	_ "time/tzdata" // Windows has none.

	"github.com/agentteam/agentteam/api"
	"github.com/agentteam/agentteam/daemon/gateway"
	"github.com/agentteam/agentteam/daemon/journal"
)

// maxModels bounds an answer, whatever runtimes call their models.
const maxModels = 20

// Statistics sum up a period, which ends with the present hour or day.
type Statistics struct {
	Step string `json:"step" enum:"hour,day"`
	Activity
	Trend  []TrendPoint    `json:"trend" nullable:"false" doc:"One for each step, oldest first, empty ones too."`
	Models []ModelTokens   `json:"models" nullable:"false" doc:"The most used first. Past 20, the last is all the others, and has no name."`
	Agents []AgentActivity `json:"agents" nullable:"false" doc:"Those that were counted, by name."`
}

// Activity is messages and tokens.
type Activity struct {
	Messages MessageCounts `json:"messages"`
	Tokens   TokenCounts   `json:"tokens"`
}

// MessageCounts are the messages that agents got and sent.
type MessageCounts struct {
	Inbound  int64 `json:"inbound"`
	Outbound int64 `json:"outbound"`
}

// TokenCounts are as runtimes reported them.
type TokenCounts struct {
	Total  int64 `json:"total" doc:"The sum of the other three."`
	Input  int64 `json:"input" doc:"Input that was not read from the provider's cache."`
	Cached int64 `json:"cached" doc:"Input that was."`
	Output int64 `json:"output"`
}

// TrendPoint is one hour or day.
type TrendPoint struct {
	Start time.Time `json:"start"`
	Activity
}

// ModelTokens are those of one model.
type ModelTokens struct {
	Model string `json:"model"`
	TokenCounts
}

// AgentActivity is one agent's share.
type AgentActivity struct {
	api.Ref
	Removed bool `json:"removed,omitempty"`
	Activity
}

func (t *TokenCounts) add(u api.TokenUsage) {
	t.Input, t.Cached, t.Output = t.Input+u.Input, t.Cached+u.Cached, t.Output+u.Output
	t.Total = t.Input + t.Cached + t.Output
}

func (a *Activity) add(c journal.Count) {
	a.Messages.Inbound += c.Inbound
	a.Messages.Outbound += c.Outbound
	a.Tokens.add(c.TokenUsage)
}

type statisticsParams struct {
	MachineID string   `query:"machineId" doc:"The machine that the page shows. Any but the selection's is refused."`
	AgentIDs  []string `query:"agentId,explode" maxItems:"200" doc:"Only these agents. Without it, all, removed ones too."`
	Days      int      `query:"days" minimum:"1" maximum:"366" default:"7" doc:"1 gives 24 hours, and more give days."`
	TimeZone  string   `query:"timeZone" maxLength:"64" doc:"Where days begin. By default this computer's." example:"Asia/Kolkata"`
}

var errNotThisMachine = api.NewProblem(http.StatusNotFound, api.CodeNotFound, "This computer is not that machine of the selected workspace. Statistics are only for the computer that the app runs on.")

func (m *Machine) statistics(ctx context.Context, in *statisticsParams) (Statistics, error) {
	selected, err := gateway.Selected(ctx)
	if err != nil {
		return Statistics{}, err
	}
	server, err := m.Profile.Current().Server(selected.Server)
	if selected.Server == "" || err != nil || in.MachineID != "" && in.MachineID != selected.MachineID {
		return Statistics{}, errNotThisMachine
	}
	zone, err := time.LoadLocation(cmp.Or(in.TimeZone, "Local"))
	if err != nil {
		return Statistics{}, badRequest(fmt.Sprintf("%q is not a time zone. Name one such as Europe/Paris.", in.TimeZone))
	}
	return sum(m.Book(*server), in.AgentIDs, in.Days, time.Now().In(zone))
}

// edges are the starts of a period's steps, and then its end.
func edges(days int, now time.Time) (step string, at []time.Time) {
	if days == 1 {
		// Counted back from now, since an hour's name can be there twice or not at all.
		hour := now.Truncate(time.Minute).Add(-time.Duration(now.Minute()) * time.Minute)
		for i := -23; i <= 1; i++ {
			at = append(at, hour.Add(time.Duration(i)*time.Hour))
		}
		return "hour", at
	}
	for i := 1 - days; i <= 1; i++ {
		at = append(at, time.Date(now.Year(), now.Month(), now.Day()+i, 0, 0, 0, 0, now.Location()))
	}
	return "day", at
}

func sum(book *journal.Book, ids []string, days int, now time.Time) (Statistics, error) {
	var agents []journal.Agent
	if err := book.View(func(tx *journal.Tx) { agents = tx.Agents() }); err != nil {
		return Statistics{}, err
	}
	step, at := edges(days, now)
	s := Statistics{Step: step, Agents: []AgentActivity{}}
	for _, start := range at[:len(at)-1] {
		s.Trend = append(s.Trend, TrendPoint{Start: start})
	}
	place := map[journal.Key]int{}
	for _, a := range agents {
		if len(ids) == 0 || slices.Contains(ids, a.ID) {
			place[a.Key] = len(s.Agents)
			s.Agents = append(s.Agents, AgentActivity{Ref: api.Ref{ID: a.ID, Name: a.Name}, Removed: !a.Listed})
		}
	}
	models := map[string]api.TokenUsage{}
	err := book.Scan(slices.Collect(maps.Keys(place)), at[0], at[len(at)-1], func(agent journal.Key, when time.Time, c journal.Count) {
		s.add(c)
		s.Agents[place[agent]].add(c)
		s.Trend[sort.Search(len(s.Trend)-1, func(i int) bool { return when.Before(at[i+1]) })].add(c)
		if c.Input+c.Cached+c.Output > 0 {
			models[c.Model] = c.Plus(models[c.Model])
		}
	})
	s.Agents = slices.DeleteFunc(s.Agents, func(a AgentActivity) bool { return a.Removed && a.Activity == Activity{} })
	s.Models = rank(models)
	return s, err
}

func rank(models map[string]api.TokenUsage) []ModelTokens {
	total := func(u api.TokenUsage) int64 { return u.Input + u.Cached + u.Output }
	ranked := []ModelTokens{}
	for _, used := range slices.SortedFunc(maps.Values(models), func(a, b api.TokenUsage) int {
		return cmp.Or(cmp.Compare(total(b), total(a)), cmp.Compare(a.Model, b.Model))
	}) {
		if len(ranked) < maxModels {
			ranked = append(ranked, ModelTokens{Model: used.Model})
		} else {
			ranked[maxModels-1].Model = ""
		}
		ranked[len(ranked)-1].add(used)
	}
	return ranked
}
