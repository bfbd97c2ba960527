package client

import (
	"context"
	"strconv"

	"github.com/agentteam/agentteam/api"
)

// Runtimes asks a machine which runtimes it has, and whether they are logged in.
func (c *Client) Runtimes(ctx context.Context, machine string) ([]api.Runtime, error) {
	list, err := get[api.Runtimes](ctx, c, c.inWorkspace("machines", machine, "runtimes"))
	return list.Runtimes, err
}

// MachineUsage gives the model tokens that a machine's agents have used, removed ones
// too. Since is a day such as 2027-01-31, or "" for all.
func (c *Client) MachineUsage(ctx context.Context, machine, since string) ([]api.DailyUsage, error) {
	report, err := get[api.Usage](ctx, c, c.inWorkspace("machines", machine, "usage")+queryOf("since", since))
	return report.Usage, err
}

// AgentUsage is [Client.MachineUsage] for one agent.
func (c *Client) AgentUsage(ctx context.Context, agent, since string) ([]api.DailyUsage, error) {
	report, err := get[api.Usage](ctx, c, c.inWorkspace("agents", agent, "usage")+queryOf("since", since))
	return report.Usage, err
}

// LaunchFilter narrows a list of launches. Each field may be empty.
type LaunchFilter struct {
	Agent, Since string
	// ID asks for one launch, and Before for those that are older than one.
	ID, Before string
	Limit      int
}

// Launches gives a page of the processes of a machine's agents, newest first.
func (c *Client) Launches(ctx context.Context, machine string, only LaunchFilter) (api.Launches, error) {
	return get[api.Launches](ctx, c, c.inWorkspace("machines", machine, "launches")+
		queryOf("agent", only.Agent, "since", only.Since, "id", only.ID, "before", only.Before, "limit", number(only.Limit)))
}

// TrajectoryPage selects an agent's events by their cursors. The zero value is the newest ones.
type TrajectoryPage struct {
	// Forward asks for the oldest events above Cursor. Otherwise they are the newest below it.
	Forward bool
	Cursor  int64
	// Conversation and Turn, if set, leave out the events of others.
	Conversation, Turn string
	Limit              int
}

// Trajectory gives a page of all that an agent did, from its machine.
func (c *Client) Trajectory(ctx context.Context, agent string, page TrajectoryPage) (api.Trajectory, error) {
	side, cursor := "before", number(page.Cursor)
	if page.Forward {
		side, cursor = "after", strconv.FormatInt(page.Cursor, 10)
	}
	return get[api.Trajectory](ctx, c, c.inWorkspace("agents", agent, "trajectory")+
		queryOf(side, cursor, "conversation", page.Conversation, "turn", page.Turn, "limit", number(page.Limit)))
}

// TrajectoryEvent gives one event uncut.
func (c *Client) TrajectoryEvent(ctx context.Context, agent string, cursor int64) (api.Output, error) {
	return get[api.Output](ctx, c, c.inWorkspace("agents", agent, "trajectory", strconv.FormatInt(cursor, 10)))
}
