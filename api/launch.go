package api

import "time"

// Launch is one process of an agent's runtime, which serves one conversation.
type Launch struct {
	ID           string        `json:"id"`
	Agent        Ref           `json:"agent"`
	Conversation string        `json:"conversation" doc:"Its ID."`
	Runtime      string        `json:"runtime"`
	Mode         Mode          `json:"mode" enum:"plan,ask,accept_edits,allow_all"`
	Started      time.Time     `json:"started"`
	Resumed      bool          `json:"resumed,omitempty" doc:"It began with the history of an earlier launch."`
	Turns        int64         `json:"turns"`
	ToolCalls    int64         `json:"tool_calls"`
	Requests     int64         `json:"requests" doc:"An estimate of its requests to a model: one for each turn, and one after each round of tool calls."`
	Usage        []TokenUsage  `json:"usage" nullable:"false" doc:"By model, as the runtime reported it."`
	Context      []ContextCost `json:"context" nullable:"false" doc:"What AgentTeam added to the model's input."`
}

// ContextPart is a kind of text that AgentTeam adds to a model's input.
type ContextPart string

// The parts, in the order of a [Launch].
const (
	ContextInstructions ContextPart = "instructions" // ours, without those of the agent's owner
	ContextTools        ContextPart = "tools"        // the definitions of our tools
	ContextSkills       ContextPart = "skills"       // the names and descriptions of the skills that we pass on
	ContextFraming      ContextPart = "framing"      // what we put around messages
	ContextResults      ContextPart = "results"      // what our tools answered
)

// ContextCost is the cost of one part in one launch.
type ContextCost struct {
	Part   ContextPart `json:"part" enum:"instructions,tools,skills,framing,results"`
	Bytes  int64       `json:"bytes" doc:"Its size, measured."`
	Tokens int64       `json:"tokens" doc:"An estimate over all requests, each of which carries the part again: four bytes to a token."`
}

// Launches are the newest launches that match, newest first.
type Launches struct {
	Launches []Launch `json:"launches" nullable:"false"`
	More     bool     `json:"more,omitempty" doc:"There are older ones: ask with before, and the last one's ID."`
}
