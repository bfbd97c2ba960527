package channel

import (
	"context"

	"github.com/agentteam/agentteam/api/command"
	"github.com/agentteam/agentteam/daemon/folder"
	"github.com/agentteam/agentteam/session"
	"github.com/agentteam/agentteam/session/remote"
)

// Agents is all that a channel knows of the dispatcher: its server's agents.
type Agents interface {
	Register(*remote.Executor)
	// Serve takes what the profile grants, and fills the channel's set of folders.
	Serve(shares []folder.Share, allowed bool)
	// Users names the agents that use a folder. Release refuses to give up such a
	// folder, and deletes any other that is an agent's own.
	Users(*folder.Folder) []string
	Release(*folder.Folder) error

	// These return once the command is durable or known to be a repeat, and fail only
	// when their context has ended.
	Configure(context.Context, command.Agent) error
	Retain(ctx context.Context, ids []string) error
	Deliver(context.Context, command.Delivery) error
	Halt(context.Context, command.Halt) error
	Decide(context.Context, command.Answer) error

	Close()
}

// handleAgents must come before the client runs. A command that fails has outlived its
// link, and the next link brings it again.
func (c *channel) handleAgents() {
	command.Start.Handle(c.client, func(g *session.Generation, agent command.Agent) {
		c.outlet.credentials.Store(agent.ID, credential{agent.Workspace, agent.Token})
		agent.Token = "" // It stays here, out of the journal and away from runtimes.
		_ = c.agents.Configure(g.Context(), agent)
	})
	command.Restored.Handle(c.client, func(_ *session.Generation, name string) { c.memory.Restored(name) })
	command.Memories.Handle(c.client, func(g *session.Generation, bindings []command.Binding) {
		c.memory.Bind(g.Context(), bindings)
	})
	command.Roster.Handle(c.client, func(g *session.Generation, roster command.AgentIDs) {
		c.outlet.retain(roster.IDs)
		c.memory.Sync()
		_ = c.agents.Retain(g.Context(), roster.IDs)
		c.courier.introduce(g)
		c.courier.serve(c.client, g)
	})
	command.Stored.Handle(c.client, func(_ *session.Generation, upTo command.Position) { c.courier.acknowledge(upTo) })
	handleWork(c.client, command.Deliver, c.agents.Deliver, func(d command.Delivery) command.Work { return d.Work })
	handleWork(c.client, command.Stop, c.agents.Halt, func(h command.Halt) command.Work { return h.Work })
	handleWork(c.client, command.Decide, c.agents.Decide, func(a command.Answer) command.Work { return a.Work })
}

func handleWork[T any](client *session.Client, name session.Command[T], take func(context.Context, T) error, place func(T) command.Work) {
	name.Handle(client, func(g *session.Generation, work T) {
		// Once the link has ended a piece may have failed, and none may be taken past it.
		if g.Context().Err() == nil && take(g.Context(), work) == nil {
			_ = command.Ack.SendOn(g, place(work)) // A later one covers it, as does the next link.
		}
	})
}
