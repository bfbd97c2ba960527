package command

import (
	"github.com/agentteam/agentteam/api"
	"github.com/agentteam/agentteam/session"
)

// Memories lists all that a machine's agents are bound to. It comes on each new link
// and whenever a binding or a bound Memory changes, ahead of [Start] and [Roster], so
// no work overtakes a change that came before it.
var Memories = session.Command[[]Binding]{Name: "memory:bindings"}

// Restored names the server's last return from a backup, if it has had one. It comes ahead
// of [Memories], which may then lack bindings and commits that the machine has seen.
var Restored = session.Command[string]{Name: "memory:restored"}

// Binding gives an agent a clone of a Memory.
type Binding struct {
	// Agent and Memory are IDs.
	Agent, Memory     string
	Name, Description string
	// AgentName is the author of the clone's commits.
	AgentName string
	Access    api.MemoryAccess
	// People has what each person may do with it, by ID or as [api.Everyone]. In a turn
	// that one of them began, the agent's tools do no more.
	People map[string]api.MemoryAccess
	// Revision moves whenever the notes have changed.
	Revision int64
}
