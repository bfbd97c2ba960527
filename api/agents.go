package api

import "time"

// AgentState is what an agent is doing, as far as the server knows.
type AgentState string

// An agent is blocked while a request of its own waits for a person.
const (
	AgentOffline AgentState = "offline"
	AgentIdle    AgentState = "idle"
	AgentWorking AgentState = "working"
	AgentBlocked AgentState = "blocked"
)

// Agent is a runtime with a name, a folder and settings, on one machine.
type Agent struct {
	ID           string     `json:"id"`
	Name         string     `json:"name"`
	Machine      Ref        `json:"machine"`
	Owner        Ref        `json:"owner" doc:"That of its machine."`
	Access       Access     `json:"access,omitempty" enum:"owner,talk,approve" doc:"The caller's. A guest is not shown the folder, branch, base and instructions."`
	Runtime      string     `json:"runtime"`
	Folder       string     `json:"folder" doc:"Where it works: a shared folder, its worktree or a folder of its own."`
	Branch       string     `json:"branch,omitempty" doc:"That of its worktree."`
	Base         string     `json:"base,omitempty" doc:"The commit at which its work began."`
	Model        string     `json:"model,omitempty" doc:"Absent for the runtime's own choice."`
	Mode         Mode       `json:"mode" enum:"plan,ask,accept_edits,allow_all"`
	Instructions string     `json:"instructions,omitempty"`
	Conversation string     `json:"conversation" doc:"The ID of its direct conversation with the caller."`
	State        AgentState `json:"state,omitempty" enum:"offline,idle,working,blocked" doc:"Absent in events."`
	Removed      bool       `json:"removed,omitempty" doc:"It is gone, or no longer open to the caller."`
	Created      time.Time  `json:"created"`
	Warning      string     `json:"warning,omitempty" doc:"On creation: what will keep its turns from working."`
}

// Agents are the caller's agents by name, and then those that are open to them.
type Agents struct {
	Agents []Agent `json:"agents" nullable:"false"`
}

// NewAgent asks for an agent.
type NewAgent struct {
	Name         string `json:"name"`
	Machine      string `json:"machine" doc:"Name or ID."`
	Runtime      string `json:"runtime" minLength:"1" maxLength:"63"`
	Folder       string `json:"folder,omitempty" maxLength:"255" doc:"A folder that is shared writable. Without one the agent gets its own."`
	Worktree     bool   `json:"worktree,omitempty" doc:"Give it a git worktree and a branch of the folder's repository."`
	Resume       string `json:"resume,omitempty" maxLength:"255" doc:"The ID of a conversation that was begun in the runtime itself."`
	Model        string `json:"model,omitempty" maxLength:"255"`
	Mode         Mode   `json:"mode,omitempty" doc:"plan, ask (the default), accept_edits or allow_all."`
	Instructions string `json:"instructions,omitempty"`
}

// AgentChange sets the fields that are not nil, from the agent's next turn on.
type AgentChange struct {
	Model        *string `json:"model,omitempty" maxLength:"255" doc:"Empty for the runtime's own choice."`
	Mode         *Mode   `json:"mode,omitempty"`
	Instructions *string `json:"instructions,omitempty"`
}

// AgentRemoval says what outlives an agent, beside its conversations.
type AgentRemoval struct {
	Kept string `json:"kept,omitempty" doc:"Work that was left on the machine, and where."`
}

// Halt is the answer to an interrupt, a stop or a restart.
type Halt struct {
	Turns   []Turn `json:"turns" nullable:"false" doc:"Those that it ends, as they were when it was asked for."`
	Waiting bool   `json:"waiting,omitempty" doc:"The machine is offline, and will act when it is back."`
}

// Runtimes are the agent programs that a machine knows of, installed or not.
type Runtimes struct {
	Runtimes []Runtime `json:"runtimes" nullable:"false"`
}

// Usage is a report of model tokens, by day, then agent, then model.
type Usage struct {
	Usage []DailyUsage `json:"usage" nullable:"false"`
}
