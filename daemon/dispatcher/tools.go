package dispatcher

import (
	"context"

	"github.com/agentteam/agentteam/daemon/agent"
	"github.com/agentteam/agentteam/daemon/journal"
	"github.com/agentteam/agentteam/daemon/tools"
)

// caller is a conversation's process as the tool bridge sees it.
type caller struct{ *conversation }

// Tools implements [tools.Session].
func (c caller) Tools() []tools.Tool {
	c.team.mu.Lock()
	settings := c.settings
	c.team.mu.Unlock()
	return c.team.machine.config.Tools(c.team.server, settings)
}

// Current implements [tools.Session].
func (c caller) Current() (*tools.Call, context.Context, error) {
	c.team.mu.Lock()
	defer c.team.mu.Unlock()
	t := c.turn
	if t == nil || !t.acting || t.ctx.Err() != nil {
		return nil, nil, tools.ErrNoTurn
	}
	f, err := c.workplace()
	if err != nil {
		return nil, nil, err
	}
	sent := func() { t.record(func(tx *journal.Tx) { tx.Count(c.key, journal.Count{Outbound: 1}) }) }
	return &tools.Call{Sent: sent, Agent: c.settings, Delivery: t.item.Delivery, Folder: f, Server: c.team.source.Server(c.member.id, t.id)}, t.ctx, nil
}

// toolNames belong to a process's fingerprint, since a runtime lists its tools once.
func (c caller) toolNames() (names []string) {
	for _, tool := range c.Tools() {
		names = append(names, tool.Name)
	}
	return names
}

// act opens or closes the turn to calls from its process.
func (t *turn) act(acting bool) {
	t.team.mu.Lock()
	defer t.team.mu.Unlock()
	t.acting = acting
}

// launchProcess gives the process a lease of its own, which ends when it does.
func (t *turn) launchProcess(launch agent.Launch) (*agent.Process, error) {
	config := t.team.machine.config
	lease := config.Bridge.Lease(caller{t.conversation})
	process, err := config.Runtimes.Start(t.ctx, lease.Equip(launch))
	if err != nil {
		lease.Close()
		return nil, err
	}
	t.meter = t.newMeter(launch)
	t.team.book.PutLaunch(t.key, t.meter.reading())
	context.AfterFunc(process.Life(), lease.Close)
	return process, nil
}
