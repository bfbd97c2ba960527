package api

import "net/http"

// Codes of the failures that the server itself finds. Those of links are in
// package remote, and those of folders in package endpoint.
const (
	CodeUnauthenticated    = "UNAUTHENTICATED"
	CodeForbidden          = "FORBIDDEN"
	CodeNoDatabase         = "DATABASE_UNAVAILABLE"
	CodeMisdirected        = "MISDIRECTED" // only ever between nodes
	CodeShuttingDown       = "SHUTTING_DOWN"
	CodePreconditionFailed = "PRECONDITION_FAILED"
	CodeNotFound           = "NOT_FOUND"
	CodeMethodNotAllowed   = "METHOD_NOT_ALLOWED"
	CodeInviteUnknown      = "INVITE_UNKNOWN"
	CodeInviteUsed         = "INVITE_USED"
	CodeInviteExpired      = "INVITE_EXPIRED"
	CodeNameTaken          = "NAME_TAKEN"
	CodeBadName            = "BAD_NAME"
	// CodeTooLate is a change to a message, turn or approval that has moved on.
	CodeTooLate = "TOO_LATE"
	// CodeArchived is a change to a conversation that can only be read.
	CodeArchived = "ARCHIVED"
	// CodeKeyReused is an idempotency key that came with another message before.
	CodeKeyReused = "IDEMPOTENCY_KEY_REUSED"
	// CodeSendLimit is an agent that sends too fast, or has too much waiting for it.
	CodeSendLimit = "SEND_LIMIT"
)

// ProblemType is the media type of a [Problem].
const ProblemType = "application/problem+json"

// Problem is the body of every error that the API returns (RFC 9457).
type Problem struct {
	Title  string `json:"title" doc:"The name of the HTTP status."`
	Status int    `json:"status"`
	Code   string `json:"code" doc:"Stable: programs should decide by it." example:"MACHINE_OFFLINE"`
	Detail string `json:"detail" doc:"For people: the cause and what to do."`
}

// NewProblem returns a problem whose title is the name of its status.
func NewProblem(status int, code, detail string) *Problem {
	return &Problem{Title: http.StatusText(status), Status: status, Code: code, Detail: detail}
}

func (p *Problem) Error() string { return p.Detail }

// GetStatus returns the HTTP status.
func (p *Problem) GetStatus() int { return p.Status }

// ContentType returns [ProblemType], whichever type the answer would have had.
func (*Problem) ContentType(string) string { return ProblemType }
