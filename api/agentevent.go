package api

import "cmp"

// Mode says how much an agent may do without asking.
type Mode string

// The modes. The empty mode means [ModeAsk].
const (
	ModePlan        Mode = "plan"         // edits nothing until a plan is approved, and asks about commands
	ModeAsk         Mode = "ask"          // asks before it edits a file or runs a command
	ModeAcceptEdits Mode = "accept_edits" // edits files in its folder, and asks about the rest
	ModeAllowAll    Mode = "allow_all"    // asks for no permission
)

// Valid reports whether m is a mode, or empty.
func (m Mode) Valid() bool {
	return m == "" || m == ModePlan || m == ModeAsk || m == ModeAcceptEdits || m == ModeAllowAll
}

// AgentEventKind says which field of an [AgentEvent] is set.
type AgentEventKind string

// The kinds of event, with the field that each sets.
const (
	AgentText       AgentEventKind = "text"        // Text: the next piece of the reply
	AgentThinking   AgentEventKind = "thinking"    // Text: the next piece of reasoning
	AgentToolCall   AgentEventKind = "tool_call"   // Tool, without Output
	AgentToolResult AgentEventKind = "tool_result" // Tool: ID, Output and Failed
	AgentAsks       AgentEventKind = "request"     // Request: the turn waits for a Decision
	AgentWithdraws  AgentEventKind = "withdrawn"   // Request: only its ID; it needs no answer any more
	AgentUsage      AgentEventKind = "usage"       // Usage: to be added to earlier ones
	AgentNotice     AgentEventKind = "notice"      // Text: a sentence about the runtime, not from the model
	AgentTurnEnd    AgentEventKind = "turn_end"    // End: once for each turn, and last
)

// AgentEvent is one thing that an agent did, in the same form for every runtime.
// Its strings are valid UTF-8 without NUL, and may be many megabytes long.
type AgentEvent struct {
	Kind    AgentEventKind `json:"kind" enum:"text,thinking,tool_call,tool_result,request,withdrawn,usage,notice,turn_end"`
	Text    string         `json:"text,omitempty"`
	Tool    *ToolCall      `json:"tool,omitempty"`
	Request *AgentRequest  `json:"request,omitempty"`
	Usage   *TokenUsage    `json:"usage,omitempty"`
	End     *TurnEnd       `json:"end,omitempty"`
}

// ToolCall is an agent's use of a tool, or the result of it.
type ToolCall struct {
	ID     string `json:"id" doc:"The same in a call and in its result."`
	Name   string `json:"name,omitempty" doc:"The runtime's own name for the tool."`
	Title  string `json:"title,omitempty" doc:"What it works on, such as a command or a path."`
	Input  string `json:"input,omitempty" doc:"The arguments, as JSON text."`
	Output string `json:"output,omitempty"`
	Failed bool   `json:"failed,omitempty"`
}

// RequestKind says what an agent wants from a person.
type RequestKind string

// The kinds of request.
const (
	RequestPermission RequestKind = "permission"
	RequestQuestion   RequestKind = "question"
	RequestPlan       RequestKind = "plan"
)

// AgentRequest is something that only a person can settle. It never times out.
type AgentRequest struct {
	ID        string      `json:"id" doc:"Random, so unique across agents and restarts."`
	Kind      RequestKind `json:"kind,omitempty" enum:"permission,question,plan"`
	Tool      string      `json:"tool,omitempty" doc:"The tool that needs the permission."`
	Title     string      `json:"title,omitempty" doc:"A summary. Decide by the command, the diff or the input."`
	Command   string      `json:"command,omitempty" doc:"The whole command."`
	Diff      string      `json:"diff,omitempty" doc:"The whole change, as a unified diff."`
	Input     string      `json:"input,omitempty" doc:"The arguments of any other tool, or the terms on which the command runs, as JSON text."`
	Plan      string      `json:"plan,omitempty" doc:"The plan, in Markdown."`
	Questions []Question  `json:"questions,omitempty"`
}

// Subject is the part of a request that best tells it from others in a list. It is
// not enough to decide by.
func (r AgentRequest) Subject() string {
	if len(r.Questions) > 0 {
		return r.Questions[0].Text
	}
	return cmp.Or(r.Command, r.Plan, r.Title, r.Tool)
}

// Question is answered with some of its options, or with any other text.
type Question struct {
	Text     string           `json:"text"`
	Options  []QuestionOption `json:"options,omitempty"`
	Multiple bool             `json:"multiple,omitempty" doc:"Several options may be chosen."`
}

// QuestionOption is an answer that the agent offers.
type QuestionOption struct {
	Label       string `json:"label"`
	Description string `json:"description,omitempty"`
}

// Verdict is the yes or no of a [Decision].
type Verdict string

// The verdicts. To a plan or a question, both ways of allowing mean the same.
const (
	AllowOnce    Verdict = "allow"
	AllowSession Verdict = "allow_session" // and the like of it, while the runtime's process lives
	Deny         Verdict = "deny"
)

// Decision is a person's answer to an [AgentRequest].
type Decision struct {
	Verdict Verdict    `json:"verdict" enum:"allow,allow_session,deny"`
	Reason  string     `json:"reason,omitempty" doc:"Why it is denied. The agent reads this."`
	Answers [][]string `json:"answers,omitempty" doc:"For each question in order, the chosen labels or free text."`
}

// Allowed is false for anything but a clear yes.
func (d Decision) Allowed() bool { return d.Verdict == AllowOnce || d.Verdict == AllowSession }

// TokenUsage counts tokens of one model. No token is in two of the counts.
type TokenUsage struct {
	Model  string `json:"model"`
	Input  int64  `json:"input" doc:"Input that was not read from the provider's cache."`
	Cached int64  `json:"cached" doc:"Input that was."`
	Output int64  `json:"output" doc:"Output, with reasoning."`
}

// Plus adds other's counts, and keeps the model.
func (u TokenUsage) Plus(other TokenUsage) TokenUsage {
	return TokenUsage{Model: u.Model, Input: u.Input + other.Input, Cached: u.Cached + other.Cached, Output: u.Output + other.Output}
}

// Since returns what a running total has gained. One that fell has begun again from zero.
func (u TokenUsage) Since(earlier TokenUsage) TokenUsage {
	if u.Input < earlier.Input || u.Cached < earlier.Cached || u.Output < earlier.Output {
		return u
	}
	return TokenUsage{Model: u.Model, Input: u.Input - earlier.Input, Cached: u.Cached - earlier.Cached, Output: u.Output - earlier.Output}
}

// TurnOutcome says how a turn ended.
type TurnOutcome string

// The outcomes.
const (
	OutcomeCompleted   TurnOutcome = "completed"
	OutcomeInterrupted TurnOutcome = "interrupted"
	OutcomeFailed      TurnOutcome = "failed"
)

// TurnEnd closes a turn, and with it every request that is still open.
type TurnEnd struct {
	Outcome TurnOutcome `json:"outcome" enum:"completed,interrupted,failed"`
	Code    string      `json:"code,omitempty" doc:"Of a failure. Stable: programs should decide by it."`
	Detail  string      `json:"detail,omitempty" doc:"Of a failure. For people: the cause and what to do."`
}

// Codes of the ways in which a runtime fails to start or to finish a turn.
const (
	CodeRuntimeUnknown = "RUNTIME_UNKNOWN" // no runtime has that name on the machine
	CodeRuntimeMissing = "RUNTIME_MISSING"
	CodeRuntimeTooOld  = "RUNTIME_TOO_OLD"
	CodeRuntimeConfig  = "RUNTIME_CONFIG" // the model, mode, provider or folder cannot be used
	CodeRuntimeCrashed = "RUNTIME_CRASHED"
	CodeRuntimeSilent  = "RUNTIME_SILENT"
	CodeLoginRequired  = "LOGIN_REQUIRED"
	CodeResumeFailed   = "RESUME_FAILED" // the runtime does not have that conversation
	CodeTurnFailed     = "TURN_FAILED"   // the runtime or its model reported an error
)

// LoginState says whether a runtime has credentials. Only a turn shows that they work.
type LoginState string

// The states of a login.
const (
	LoggedIn     LoginState = "logged_in"
	LoggedOut    LoginState = "logged_out"
	LoginUnknown LoginState = "unknown"
)

// Runtime is what a machine found out about one agent program.
type Runtime struct {
	Name    string     `json:"name" example:"claude"`
	Path    string     `json:"path,omitempty"`
	Version string     `json:"version,omitempty"`
	Login   LoginState `json:"login" enum:"logged_in,logged_out,unknown"`
	Code    string     `json:"code,omitempty" doc:"Why it is not ready. Empty if it is."`
	Detail  string     `json:"detail,omitempty" doc:"For people: what to do about that."`
}
