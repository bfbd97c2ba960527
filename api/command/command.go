// Package command is what a server and a daemon tell each other about agents, on
// the Session Link.
//
// A link loses what is on its way when it breaks, so each side keeps what matters
// until the other has acknowledged it:
//
//  1. On each new link the server sends [Start] for each of the machine's agents,
//     then [Roster], then all work that is not acknowledged, in order. Work is
//     [Deliver], [Stop] and [Decide]. An agent that is added or changed later brings
//     its Start alone, and one that is removed a new Roster.
//  2. The daemon makes each piece of work durable and answers with [Ack]. It
//     ignores, but acknowledges again, work whose Seq is not above the highest that
//     it has taken for that agent; so it must never skip a piece. Work that it cannot
//     do is acknowledged too, and a turn among it is reported as failed.
//  3. The daemon numbers what the server is to store and sends it as [Report], from
//     the oldest that [Stored] has not covered. The server applies each once.
//  4. [Live] carries a turn's output as it comes. Nothing repeats it.
//  5. The daemon answers a link's first Roster with its [Standing], and so before any Ack.
//     The server cuts each turn of which it will hear no more, and interrupts each that
//     only the daemon knows. That mends a lost journal and a restored server alike.
//
// Creating and removing an agent need an answer, so they are endpoints.
package command

import (
	"reflect"

	"github.com/agentteam/agentteam/api"
	"github.com/agentteam/agentteam/session"
)

// From the server.
var (
	Start   = session.Command[Agent]{Name: "agent:start"}
	Roster  = session.Command[AgentIDs]{Name: "agent:roster"}
	Deliver = session.Command[Delivery]{Name: "agent:deliver"}
	Stop    = session.Command[Halt]{Name: "agent:stop"}
	Decide  = session.Command[Answer]{Name: "agent:decide"}
	Stored  = session.Command[Position]{Name: "agent:stored"}
)

// From the daemon.
var (
	Ack    = session.Event[Work]{Name: "agent:ack"}
	Report = session.Event[Record]{Name: "agent:report"}
	Live   = session.Event[api.Output]{Name: "agent:live"}
	// Holds waits for a later Roster if the daemon has never had an agent.
	Holds = session.Event[Standing]{Name: "agent:standing"}
)

// Agent is all that the server says about how an agent runs. It names a runtime
// and a folder, and never a command line, a path or an environment.
type Agent struct {
	ID, Name string
	// Workspace is an ID, and Owner the name of the machine's owner.
	Workspace, Owner string
	Runtime          string
	// Folder is the one that the daemon named when it created the agent.
	Folder       string
	Model        string
	Mode         api.Mode
	Instructions string
	// Skills are by name. The daemon fetches their files as the agent.
	Skills []api.SkillRef `cbor:",omitempty"`
	// Token calls the HTTP API as this agent. The server keeps only its hash, so
	// each new link brings a new one, which ends the one before.
	Token string
}

// Equal reports whether nothing differs.
func (a Agent) Equal(other Agent) bool { return reflect.DeepEqual(a, other) }

// AgentIDs are all of a machine's agents on this server. The daemon stops any
// other that it has from there, and keeps that one's files.
type AgentIDs struct{ IDs []string }

// Work places a command in its agent's order. As an [Ack] it covers all of that
// agent's work up to Seq.
type Work struct {
	Agent string
	// Seq only grows, with gaps, even if the server is restored from a backup.
	Seq int64
}

// Delivery asks for one turn.
type Delivery struct {
	Work
	// Turn is the turn's ID. A message that is sent again comes with a new one.
	Turn         string
	Conversation api.Ref
	Kind         api.ConversationKind
	// Message may be an instruction such as "/stop"; its turn must be reported too.
	Message api.Message
	// Context is what others said in a channel since the agent's last turn there,
	// oldest first: the latest few messages, and the first of Message's thread. Each
	// may be cut short.
	Context []api.Message
	// Person is the ID of whoever began the chain that led to this turn.
	Person string `cbor:",omitempty"`
	// Guest is set unless the agent's owner wrote Message in person. Its text is then no
	// command to the runtime.
	Guest bool `cbor:",omitempty"`
}

// Action is a way to halt an agent.
type Action string

const (
	// Withdraw drops Turn unless it has started, and reports it as withdrawn. That
	// goes for a turn that the daemon has never heard of, too.
	Withdraw Action = "withdraw"
	// Interrupt ends Turn, whether it runs or waits, and leaves the turns behind it.
	Interrupt Action = "interrupt"
	// Shutdown interrupts every running and waiting turn and ends the agent's
	// processes. The next message resumes its conversation.
	Shutdown Action = "shutdown"
	// Reset is Shutdown, after which each conversation starts with a fresh context.
	Reset Action = "reset"
)

// Halt stops some of what an agent does.
type Halt struct {
	Work
	Action Action
	// Turn is set for [Withdraw] and [Interrupt].
	Turn string
}

// Answer is a person's decision on a request. One for a request that is no longer
// open is acknowledged and dropped.
type Answer struct {
	Work
	Turn string
	// Request is the ID that the daemon reported.
	Request  string
	Decision api.Decision
}
