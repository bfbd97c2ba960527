package journal

import (
	"cmp"
	"encoding/json"
	"time"

	"github.com/agentteam/agentteam/api"
	"github.com/agentteam/agentteam/api/endpoint"
)

// slotSeconds is how finely counts are kept. Every time zone's hours and days begin on
// a quarter of an hour.
const slotSeconds = 15 * 60

// Count is what one agent did in a quarter of an hour. Messages have no model.
type Count struct {
	Inbound, Outbound int64
	api.TokenUsage
}

func (s *statements) count(agent Key, at time.Time, c Count) {
	s.exec(`INSERT INTO counts VALUES (?, ?, ?, ?, ?, ?, ?, ?) ON CONFLICT DO UPDATE
		SET inbound = inbound + excluded.inbound, outbound = outbound + excluded.outbound,
			input = input + excluded.input, cached = cached + excluded.cached, output = output + excluded.output`,
		agent, at.Unix()/slotSeconds, c.Model, c.Inbound, c.Outbound, c.Input, c.Cached, c.Output)
}

// Count adds to an agent's present counts.
func (tx *Tx) Count(agent Key, c Count) { tx.count(agent, time.Now(), c) }

// Scan passes once over the counts of some of the server's agents, from one time until
// before another. It reads no others, however many there are.
func (b *Book) Scan(agents []Key, from, to time.Time, each func(Key, time.Time, Count)) error {
	b.journal.Flush()
	keys, err := json.Marshal(agents)
	if err != nil {
		return err
	}
	return b.View(func(tx *Tx) {
		var agent Key
		var slot int64
		var c Count
		for range tx.rows(`SELECT agent, slot, model, inbound, outbound, input, cached, output FROM counts
			WHERE agent IN (SELECT value FROM json_each(?)) AND slot >= ? AND slot < ?`,
			[]any{string(keys), from.Unix() / slotSeconds, to.Unix() / slotSeconds},
			&agent, &slot, &c.Model, &c.Inbound, &c.Outbound, &c.Input, &c.Cached, &c.Output) {
			each(agent, time.Unix(slot*slotSeconds, 0), c)
		}
	})
}

// Usage returns the tokens that the server's agents have used.
func (b *Book) Usage(in endpoint.UsageInput) (all []api.DailyUsage, err error) {
	b.journal.Flush()
	err = b.View(func(tx *Tx) {
		var u api.DailyUsage
		for range tx.rows(`SELECT date(slot * ?4, 'unixepoch') AS day, id, name, model, sum(input), sum(cached), sum(output)
			FROM agents JOIN counts USING (agent)
			WHERE server = ?1 AND ?2 IN ('', id) AND slot >= ifnull(unixepoch(?3), 0) / ?4 AND input + cached + output > 0
			GROUP BY day, name, id, model ORDER BY day, name, id, model`,
			[]any{b.server, in.Agent, in.Since, slotSeconds}, &u.Day, &u.Agent, &u.Name, &u.Model, &u.Input, &u.Cached, &u.Output) {
			all = append(all, u)
		}
	})
	return all, err
}

// Launches returns a page of the launches of the server's agents.
func (b *Book) Launches(in endpoint.LaunchesInput) (page api.Launches, err error) {
	b.journal.Flush()
	where, args := "server = ? AND ? IN ('', agents.id) AND started >= ifnull(unixepoch(?), 0)", []any{b.server, in.Agent, in.Since}
	if in.ID != "" {
		where, args = where+" AND launches.id = ?", append(args, in.ID)
	}
	if in.Before != "" {
		where, args = where+" AND launch < (SELECT launch FROM launches WHERE id = ?)", append(args, in.Before)
	}
	limit := min(cmp.Or(max(in.Limit, 0), endpoint.MaxLaunchPage), endpoint.MaxLaunchPage)
	page.Launches = []api.Launch{}
	err = b.View(func(tx *Tx) {
		var value []byte
		for range tx.rows("SELECT value FROM launches CROSS JOIN agents USING (agent) WHERE "+where+" ORDER BY launch DESC", args, &value) {
			if page.More = len(page.Launches) == limit; page.More {
				break
			}
			page.Launches = append(page.Launches, decode[api.Launch](tx.statements, value))
		}
	})
	return page, err
}
