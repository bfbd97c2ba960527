package api

import "time"

// MaxTurnFiles is how many of its changed files a turn lists.
const MaxTurnFiles = 200

// TurnStatus is how far a turn has come.
type TurnStatus string

const (
	// TurnWaiting is on the server only, as while its machine is offline.
	TurnWaiting TurnStatus = "waiting"
	// TurnQueued is in the machine's inbox.
	TurnQueued TurnStatus = "queued"
	// TurnRunning is with the runtime.
	TurnRunning TurnStatus = "running"
	// TurnCompleted ran to its end.
	TurnCompleted TurnStatus = "completed"
	// TurnFailed could not run, or could not go on.
	TurnFailed TurnStatus = "failed"
	// TurnInterrupted was ended by a person.
	TurnInterrupted TurnStatus = "interrupted"
	// TurnCut was running when its daemon ended, and is not run again.
	TurnCut TurnStatus = "cut"
	// TurnWithdrawn never reached the runtime.
	TurnWithdrawn TurnStatus = "withdrawn"
)

// Ended reports whether the status is final.
func (s TurnStatus) Ended() bool {
	switch s {
	case TurnCompleted, TurnFailed, TurnInterrupted, TurnCut, TurnWithdrawn:
		return true
	default:
		return false
	}
}

// Turn is one agent's work on one message.
type Turn struct {
	ID           string     `json:"id"`
	Agent        Ref        `json:"agent"`
	Conversation string     `json:"conversation"`
	Message      string     `json:"message" doc:"The ID of the message that asked for it."`
	PersonID     string     `json:"person" doc:"The ID of the person with whose rights it runs: who wrote that message, or the one that led to it."`
	Status       TurnStatus `json:"status" enum:"waiting,queued,running,completed,failed,interrupted,cut,withdrawn"`
	Code         string     `json:"code,omitempty" doc:"Stable: why it failed."`
	Detail       string     `json:"detail,omitempty" doc:"For people: the cause and what to do."`
	Before       string     `json:"before,omitempty" doc:"The recovery point of the agent's folder that undoes it."`
	After        string     `json:"after,omitempty" doc:"The recovery point at its end."`
	Files        []TurnFile `json:"files,omitempty" doc:"The first of the files that it changed."`
	Changed      int        `json:"changed,omitempty" doc:"How many files it changed."`
	Created      time.Time  `json:"created"`
	Started      time.Time  `json:"started,omitzero" required:"false"`
	Ended        time.Time  `json:"ended,omitzero" required:"false"`
}

// TurnFile is a file that a turn changed.
type TurnFile struct {
	Path    string `json:"path" doc:"For display."`
	Status  string `json:"status"`
	Added   int    `json:"added"`
	Removed int    `json:"removed"`
}

// Turns is one page of an agent's turns, newest first.
type Turns struct {
	Turns []Turn `json:"turns" nullable:"false"`
	Next  string `json:"next,omitempty" doc:"Pass it as cursor to get the next page. Absent on the last."`
}

// ApprovalStatus says whether a request still waits for a person.
type ApprovalStatus string

// An approval is closed if its runtime stopped waiting before anyone decided. No
// time-out decides one.
const (
	ApprovalOpen    ApprovalStatus = "open"
	ApprovalDecided ApprovalStatus = "decided"
	ApprovalClosed  ApprovalStatus = "closed"
)

// Approval is a permission request, a question or a plan, and what became of it.
type Approval struct {
	ID           string         `json:"id"`
	Agent        Ref            `json:"agent"`
	Conversation string         `json:"conversation"`
	Turn         string         `json:"turn"`
	Request      AgentRequest   `json:"request"`
	Cut          bool           `json:"cut,omitempty" doc:"The request is too long to be shown whole here. The agent's trajectory has all of it."`
	Status       ApprovalStatus `json:"status" enum:"open,decided,closed"`
	Decision     *Decision      `json:"decision,omitempty"`
	Created      time.Time      `json:"created"`
}

// Approvals are those that wait for the caller, oldest first.
type Approvals struct {
	Approvals []Approval `json:"approvals" nullable:"false"`
}
