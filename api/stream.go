package api

import "time"

// EventType names the field of an [Event] that is set.
type EventType string

const (
	// EventReady opens every stream. Its cursor is where the stream starts.
	EventReady EventType = "ready"
	// EventOutput is live: it has no cursor and is never sent again.
	EventOutput EventType = "output"
	// EventGap says that output was dropped, because the viewer fell behind. The
	// agent's trajectory has it.
	EventGap EventType = "gap"
	// EventPresence is live too. It goes to a machine's owner, and to those who wait for a turn there.
	EventPresence EventType = "presence"
)

// These are stored. Each holds a resource as it was at that cursor, and a viewer
// who catches up gets only the last event of each resource.
const (
	EventAgent         EventType = "agent"
	EventConversation  EventType = "conversation"
	EventMessage       EventType = "message"
	EventTurn          EventType = "turn"
	EventApproval      EventType = "approval"
	EventTask          EventType = "task"
	EventReviewRequest EventType = "review_request"
	EventSchedule      EventType = "schedule"
	EventReadMark      EventType = "read_mark"
)

// Event is one item of a workspace's event stream.
type Event struct {
	Type          EventType      `json:"type" enum:"ready,agent,conversation,message,turn,approval,task,review_request,schedule,read_mark,output,gap,presence"`
	Cursor        int64          `json:"cursor,omitempty" doc:"Pass it as after to go on from here."`
	Agent         *Agent         `json:"agent,omitempty"`
	Conversation  *Conversation  `json:"conversation,omitempty"`
	Message       *Message       `json:"message,omitempty"`
	Turn          *Turn          `json:"turn,omitempty"`
	Approval      *Approval      `json:"approval,omitempty"`
	Task          *Task          `json:"task,omitempty"`
	ReviewRequest *ReviewRequest `json:"review_request,omitempty"`
	Schedule      *Schedule      `json:"schedule,omitempty"`
	ReadMark      *ReadMark      `json:"read_mark,omitempty"`
	Output        *Output        `json:"output,omitempty"`
	Presence      *Presence      `json:"presence,omitempty"`
}

// Output is something that a runtime did just now. The agent's owner sees all of it,
// and a guest who began the turn what [Output.ForGuest] leaves.
// It may overtake the event that says that its turn runs, but comes before the
// replies that follow it and before the turn's end.
type Output struct {
	Agent        string     `json:"agent" doc:"An ID, as are conversation and turn."`
	Conversation string     `json:"conversation"`
	Turn         string     `json:"turn"`
	Cursor       int64      `json:"cursor" doc:"Its place in the agent's trajectory."`
	Time         time.Time  `json:"time"`
	Event        AgentEvent `json:"event"`
	Cut          bool       `json:"cut,omitempty" doc:"Long text was shortened. The trajectory has the whole event, under its cursor."`
}
