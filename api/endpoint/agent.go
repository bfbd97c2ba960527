package endpoint

import (
	"time"

	"github.com/agentteam/agentteam/api/command"
	"github.com/agentteam/agentteam/session/remote"
)

// AgentCreate checks that a machine can run an agent, and makes its folder or
// worktree. The agent gets its token, and then work, with [command.Start].
var AgentCreate = remote.Endpoint[AgentCreateInput, AgentCreateOutput]{Descriptor: remote.Descriptor{
	ID: "agent.create", Version: 1, Policy: remote.ElasticDemand, Timeout: agentTimeout,
	Warm: remote.WarmMetadata{Safety: remote.NonIdempotent},
}}

// AgentRemove ends an agent's processes and clears away what holds no work. It
// succeeds for an agent that the machine does not know.
var AgentRemove = remote.Endpoint[AgentRemoveInput, AgentRemoveOutput]{Descriptor: remote.Descriptor{
	ID: "agent.remove", Version: 1, Policy: remote.ElasticDemand, Timeout: agentTimeout,
	Warm: remote.WarmMetadata{Safety: remote.DemandOnly},
}}

// agentTimeout leaves time to check out or delete a large worktree.
const agentTimeout = 5 * time.Minute

// CodeAgentsDisabled is a machine that joined with --no-agents. A machine also
// refuses an agent with the codes of folders, of git and of runtimes (package api).
const CodeAgentsDisabled remote.Code = "AGENTS_DISABLED"

// AgentCreateInput describes a new agent.
type AgentCreateInput struct {
	// Agent has no token yet. Its folder is a shared one, or empty for one of its own.
	Agent    command.Agent `cbor:"1,keyasint"`
	Worktree bool          `cbor:"2,keyasint,omitempty"`
	// Resume is the runtime's own ID of a conversation that Conversation continues.
	Resume string `cbor:"3,keyasint,omitempty"`
	// Conversation is the ID of the agent's direct conversation with its owner.
	Conversation string `cbor:"4,keyasint"`
}

// AgentCreateOutput says where an agent works.
type AgentCreateOutput struct {
	// Folder is the name under which the machine serves that directory.
	Folder string `cbor:"1,keyasint"`
	// Branch is that of the agent's worktree.
	Branch string `cbor:"2,keyasint,omitempty"`
	// Base is the commit at which the agent's work begins, in a repository.
	Base string `cbor:"3,keyasint,omitempty"`
	// Warning is a sentence on what will keep turns from working, such as a login.
	Warning string `cbor:"4,keyasint,omitempty"`
}

// AgentRemoveInput names an agent by its ID.
type AgentRemoveInput struct {
	Agent string `cbor:"1,keyasint"`
}

// AgentRemoveOutput says what outlives an agent.
type AgentRemoveOutput struct {
	// Kept is a sentence on work that was left in place, and where. It may be empty.
	Kept string `cbor:"1,keyasint,omitempty"`
}
