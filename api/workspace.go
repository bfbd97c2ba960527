package api

import "time"

// Role is what a person may do to a workspace itself. It gives no right on anyone's machine.
type Role string

// An owner invites and removes people, and sets their roles.
const (
	RoleOwner  Role = "owner"
	RoleMember Role = "member"
)

// Workspace is one that the caller is in.
type Workspace struct {
	ID   string `json:"id"`
	Name string `json:"name"`
	Role Role   `json:"role" enum:"owner,member"`
}

// Naming gives a workspace or a machine its name.
type Naming struct {
	Name string `json:"name"`
}

// Person is a member of a workspace.
type Person struct {
	ID   string `json:"id"`
	Name string `json:"name"`
	Role Role   `json:"role" enum:"owner,member"`
}

// People are a workspace's members, by name.
type People struct {
	Members []Person `json:"members" nullable:"false"`
}

// RoleChange sets a member's role.
type RoleChange struct {
	Role Role `json:"role" enum:"owner,member"`
}

// Handover makes a member an owner, and the caller a member.
type Handover struct {
	To string `json:"to" doc:"Name or ID."`
}

// NewInvitation asks for a link with which one person can join a workspace.
type NewInvitation struct {
	Note      string `json:"note,omitempty" maxLength:"200" doc:"Who it is for. Only owners see it."`
	Role      Role   `json:"role,omitempty" enum:"owner,member" doc:"The default is member."`
	ExpiresIn int    `json:"expires_in,omitempty" minimum:"0" maximum:"2592000" doc:"Seconds. The default is a week."`
}

// Invitation is a link that nobody has used yet.
type Invitation struct {
	ID      string    `json:"id"`
	Note    string    `json:"note"`
	Role    Role      `json:"role" enum:"owner,member"`
	By      string    `json:"by" doc:"The name of the owner who made it."`
	Expires time.Time `json:"expires"`
	URL     string    `json:"url,omitempty" doc:"Only in the answer that made it."`
}

// Invitations are a workspace's, newest first.
type Invitations struct {
	Invitations []Invitation `json:"invitations" nullable:"false"`
}

// NewMachineInvite asks for a join string for one of the caller's own machines.
type NewMachineInvite struct {
	ExpiresIn int `json:"expires_in,omitempty" minimum:"0" maximum:"2592000" doc:"Seconds. The default is a day."`
}

// MachineInvite enrols one machine.
type MachineInvite struct {
	Join    string    `json:"join" doc:"The join string."`
	Expires time.Time `json:"expires"`
}

// AuditOutcome says how an audited request ended.
type AuditOutcome string

// A refusal has a status of 4xx. Work that failed may have been done in part.
const (
	AuditOK      AuditOutcome = "ok"
	AuditRefused AuditOutcome = "refused"
	AuditFailed  AuditOutcome = "failed"
)

// AuditEntry is a sign-in or a change, or an attempt at one.
type AuditEntry struct {
	ID         string       `json:"id"`
	Time       time.Time    `json:"time"`
	Actor      *Member      `json:"actor,omitempty" doc:"Absent if nobody was signed in. The kind server is a command run with the server's data."`
	Credential string       `json:"credential,omitempty" doc:"The ID of the login or token."`
	Address    string       `json:"address,omitempty" doc:"Shown to the person who acted, and with sign-ins."`
	Operation  string       `json:"operation" doc:"An operation ID of this API." example:"remove-agent"`
	Target     string       `json:"target,omitempty" doc:"The route, below the workspace, percent-encoded." example:"agents/fixer"`
	Detail     string       `json:"detail,omitempty" doc:"What the route does not say, such as a verdict or a role."`
	Outcome    AuditOutcome `json:"outcome" enum:"ok,refused,failed"`
	Status     int          `json:"status,omitempty"`
}

// Audit is a page of the entries that the caller may read, newest first.
type Audit struct {
	Entries []AuditEntry `json:"entries" nullable:"false"`
	Next    string       `json:"next,omitempty" doc:"Pass it as cursor to get the next page. Absent on the last."`
}
