package gateway

import "github.com/agentteam/agentteam/api"

// Prefix starts the path of every local route. Nothing under it reaches a server.
const Prefix = "/api/internal"

// Codes of the gateway's own problems.
const (
	// CodeUISessionInvalid is a bearer that is missing, expired or revoked. The host must reconcile.
	CodeUISessionInvalid = "UI_SESSION_INVALID"
	// CodeSignInRequired is a server for which no login is saved, or which has rejected it.
	CodeSignInRequired = "SIGN_IN_REQUIRED"
	// CodeActiveServerRequired is a request that needs a selection, from a session without one.
	CodeActiveServerRequired = "ACTIVE_SERVER_REQUIRED"
	// CodeActiveServerChanged is a request that a new selection ended.
	CodeActiveServerChanged = "ACTIVE_SERVER_CHANGED"
	// CodeRemoteUnreachable is a server that gave no answer. The login is kept.
	CodeRemoteUnreachable = "REMOTE_UNREACHABLE"
	// CodeLoginUnavailable is a login that cannot be read, saved or refreshed just now. It is kept.
	CodeLoginUnavailable = "LOGIN_UNAVAILABLE"
	// CodeRedirectRefused is a server's redirect to another scheme, host or port.
	CodeRedirectRefused = "REDIRECT_REFUSED"
	// CodeServerQuarantined is a server that is closed until it is repaired.
	CodeServerQuarantined = "SERVER_QUARANTINED"
	// CodeComputerTaken is a computer that has joined the server in another workspace, or as another person's.
	CodeComputerTaken = "COMPUTER_TAKEN"
	// CodeComputerOffline is a new machine that is saved, but has not connected in time.
	CodeComputerOffline = "COMPUTER_OFFLINE"
)

// CloseUnauthorized ends the selection stream when its bearer is no longer good.
const CloseUnauthorized = 4401

// Descriptor describes the daemon to a renderer.
type Descriptor struct {
	Version     string `json:"version"`
	OS          string `json:"os" example:"darwin"`
	Arch        string `json:"arch" example:"arm64"`
	MachineName string `json:"machine_name" doc:"What this computer is called on a server, unless the person chooses."`
}

// Target is a workspace on a server that a session can select.
type Target struct {
	ID            string `json:"id" doc:"Opaque and stable."`
	Kind          string `json:"kind" enum:"user,machine" doc:"user: a person is signed in. machine: only this computer has joined, which serves the local routes and gives no access to the server."`
	ServerURL     string `json:"server_url" doc:"For display, and for signing in again. Requests go to the daemon."`
	User          string `json:"user,omitempty" doc:"Who is signed in."`
	UserID        string `json:"user_id,omitempty"`
	WorkspaceID   string `json:"workspace_id" doc:"Empty for a machine whose server has not answered yet."`
	WorkspaceName string `json:"workspace_name"`
	MachineID     string `json:"machine_id" doc:"This computer in that workspace, or empty."`
	MachineName   string `json:"machine_name"`
	Server        string `json:"server" doc:"The profile's name for that machine's entry, or empty. Its URL may differ from server_url."`
	Agents        bool   `json:"agents" doc:"That machine may run agents."`
	Computer      string `json:"computer" enum:"bound,none,elsewhere,unverified" doc:"bound: the server has confirmed machine_id. none: this computer can be added. elsewhere: it has joined this server in another workspace or as another person's. unverified: it has joined, and the server could not be asked."`
	State         string `json:"state" enum:"ready,sign_in_required,unreachable,quarantined" doc:"As of the last exchange with the server."`
}

// AvailableServers is all that a session can select.
type AvailableServers struct {
	Targets []Target `json:"targets" nullable:"false"`
	Problem string   `json:"problem,omitempty" doc:"Why saved logins are missing from the list, and what to do."`
}

// ActiveServer is a session's selection.
type ActiveServer struct {
	Generation int64   `json:"generation" doc:"Grows with each change of target, also to none. A new bearer leaves it alone."`
	Target     *Target `json:"target,omitempty" doc:"Absent while nothing is selected."`
	SetupError string  `json:"setup_error,omitempty" doc:"Why this computer could not be added as the person's first machine. The selection holds all the same."`
}

// Choice names the target to select.
type Choice struct {
	ID string `json:"id" maxLength:"200"`
}

// Activation selects a workspace, and says what this computer becomes if the person has no machine there.
type Activation struct {
	Choice
	ComputerRequest
}

// ProbeRequest asks about a server before anything secret is sent to it.
type ProbeRequest struct {
	URL string `json:"url" maxLength:"2000" doc:"An address as a person types it, or a sign-in link, invitation or join string, which is not spent."`
}

// Probe is what a server says of itself, and whether it is known here.
type Probe struct {
	URL      string        `json:"url"`
	Pin      string        `json:"pin" example:"sha256//..."`
	Trust    string        `json:"trust" enum:"known,new,changed" doc:"known: the pin was confirmed before, or came in the link. new and changed: show it, and go on only if the person confirms it."`
	Link     *api.LinkInfo `json:"link,omitempty" doc:"What the link does, if one was given."`
	Password bool          `json:"password"`
	OIDC     string        `json:"oidc,omitempty" doc:"The provider's name, if there is one."`
	SetUp    bool          `json:"set_up" doc:"False until someone has used the server's first link."`
}

// PasswordSignIn signs in by name and password.
type PasswordSignIn struct {
	URL      string `json:"url" maxLength:"2000"`
	Pin      string `json:"pin" maxLength:"100" doc:"As probed, once the person has confirmed it."`
	Name     string `json:"name" maxLength:"200"`
	Password string `json:"password" maxLength:"1024"`
}

// LinkSignIn signs in by a one-time link or an invitation.
type LinkSignIn struct {
	Link     string `json:"link" maxLength:"2000"`
	Name     string `json:"name,omitempty" maxLength:"200" doc:"For a link that makes a new account."`
	Password string `json:"password,omitempty" maxLength:"1024" doc:"The password to set, for a link that asks for one."`
}

// OIDCSignIn begins a sign-in at a server's provider. Give url and pin, or a link.
type OIDCSignIn struct {
	URL  string `json:"url,omitempty" maxLength:"2000"`
	Pin  string `json:"pin,omitempty" maxLength:"100"`
	Link string `json:"link,omitempty" maxLength:"2000" doc:"One to bind the identity by, such as an invitation."`
	Name string `json:"name,omitempty" maxLength:"200" doc:"A new account's name."`
}

// OIDCFlow is a sign-in that waits for the person's browser.
type OIDCFlow struct {
	OpenURL string `json:"open_url" doc:"Open it in the system's browser. It works once."`
}

// SignedIn is a new login, and the workspaces that it can activate.
type SignedIn struct {
	ServerURL string   `json:"server_url"`
	User      string   `json:"user"`
	Targets   []Target `json:"targets" nullable:"false"`
	Joined    string   `json:"joined,omitempty" doc:"The ID of the workspace whose invitation was used."`
}

// Logout names the login to end.
type Logout struct {
	ServerURL string `json:"server_url,omitempty" maxLength:"2000" doc:"By default the selected server."`
}

// ComputerRequest adds this computer to the selected workspace.
type ComputerRequest struct {
	Name     string `json:"name,omitempty" maxLength:"63" doc:"By default the runtime's machine_name."`
	NoAgents bool   `json:"no_agents,omitempty" doc:"Serve folders only."`
}

// AgentsChoice says whether a server may run agents on this computer.
type AgentsChoice struct {
	Allowed bool `json:"allowed"`
}

// Computer is this computer as a machine that is connected. It never holds the key.
type Computer struct {
	ServerURL     string `json:"server_url"`
	WorkspaceID   string `json:"workspace_id"`
	WorkspaceName string `json:"workspace_name"`
	MachineID     string `json:"machine_id"`
	MachineName   string `json:"machine_name"`
	Owner         string `json:"owner"`
	Created       bool   `json:"created" doc:"False if it was there already."`
}
