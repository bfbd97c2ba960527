package api

import "time"

// Codes of the failures to sign in. A used, expired or unknown [Link] has the codes of an invite.
const (
	// CodeSignInFailed is a wrong name or password, or a refusal by the OIDC provider.
	CodeSignInFailed = "SIGN_IN_FAILED"
	// CodeThrottled is too many wrong passwords. The answer has Retry-After.
	CodeThrottled = "THROTTLED"
	// CodeBadPassword is a new password that is too short or too long.
	CodeBadPassword = "BAD_PASSWORD"
	// CodeNoAccount is someone who proved who they are, but needs an invitation.
	CodeNoAccount = "NO_ACCOUNT"
	// CodeIdentityTaken is an OIDC identity that belongs to another account.
	CodeIdentityTaken = "IDENTITY_TAKEN"
	// CodeProviderUnavailable is an OIDC provider that the server cannot reach.
	CodeProviderUnavailable = "PROVIDER_UNAVAILABLE"
	// CodeLastOwner is a change that would leave a workspace without an owner.
	CodeLastOwner = "LAST_OWNER"
)

// MinPassword is the fewest characters that a password may have.
const MinPassword = 10

// SignInOptions is what a server tells anyone about signing in.
type SignInOptions struct {
	Password bool          `json:"password" doc:"Whether a name and a password sign in."`
	OIDC     *OIDCProvider `json:"oidc,omitempty"`
	SetUp    bool          `json:"set_up" doc:"False until someone has used the link that the server prints when it starts."`
	Pin      string        `json:"pin" doc:"The server's identity, as sha256//BASE64."`
}

// OIDCProvider is where people may sign in instead of giving a password.
type OIDCProvider struct {
	Name         string `json:"name" doc:"For a button."`
	LoopbackPort int    `json:"loopback_port,omitempty" doc:"The port on which a native client must wait for the provider's redirect. Absent if any will do."`
}

// LoginRequest is the part of every way to sign in that describes the new login.
type LoginRequest struct {
	Browser bool   `json:"browser,omitempty" doc:"Answer with an HttpOnly cookie, and no tokens."`
	Device  string `json:"device,omitempty" maxLength:"200" doc:"What to call this login in the list. The default is the User-Agent."`
}

// PasswordSignIn signs in by name and password.
type PasswordSignIn struct {
	LoginRequest
	Name     string `json:"name" maxLength:"200"`
	Password string `json:"password"`
}

// LinkSignIn spends a [Link] on a login.
type LinkSignIn struct {
	LoginRequest
	LinkSecret
	Name     string `json:"name,omitempty" maxLength:"200" doc:"For an invitation: a new account's name, or that of your own. For set_up: the administrator's new name."`
	Password string `json:"password,omitempty" doc:"Needed unless the purpose is sign_in: the new password, or that of the account which an invitation is for."`
}

// OIDCIntent says what a sign-in at the provider is for. Without a link, the identity must be bound already.
type OIDCIntent struct {
	Link string `json:"link,omitempty" maxLength:"200" doc:"The secret of a link of any purpose but sign_in, to bind the identity by."`
	Name string `json:"name,omitempty" maxLength:"200" doc:"A new account's name. The default comes from the provider."`
}

// OIDCAuthorize begins a native client's sign-in at the provider.
type OIDCAuthorize struct {
	RedirectURI string `json:"redirect_uri" maxLength:"200" example:"http://127.0.0.1:49152/callback"`
	State       string `json:"state" minLength:"16" maxLength:"200"`
	Nonce       string `json:"nonce" minLength:"16" maxLength:"200"`
	Challenge   string `json:"challenge" minLength:"43" maxLength:"43" doc:"PKCE, by S256."`
}

// OIDCRedirect is the provider's page, for a browser to open.
type OIDCRedirect struct {
	URL string `json:"url"`
}

// OIDCSignIn ends a native client's sign-in at the provider.
type OIDCSignIn struct {
	OIDCIntent
	Device      string `json:"device,omitempty" maxLength:"200"`
	RedirectURI string `json:"redirect_uri" maxLength:"200"`
	Code        string `json:"code"`
	Nonce       string `json:"nonce" minLength:"16" maxLength:"200"`
	Verifier    string `json:"verifier" minLength:"43" maxLength:"128"`
}

// SignedIn is a new login.
type SignedIn struct {
	Me
	Login  string       `json:"login" doc:"Its ID."`
	Joined *Ref         `json:"joined,omitempty" doc:"The workspace of the invitation that was used."`
	Tokens *LoginTokens `json:"tokens,omitempty" doc:"Absent for a browser."`
}

// LoginTokens stand for a login outside a browser.
type LoginTokens struct {
	Access    string `json:"access_token" doc:"The bearer of requests."`
	ExpiresIn int    `json:"expires_in" doc:"Seconds for which the access token is good."`
	Refresh   string `json:"refresh_token" doc:"Gets the next pair, once. Save it before using the access token."`
}

// RefreshRequest trades a refresh token for new [LoginTokens].
type RefreshRequest struct {
	Refresh string `json:"refresh_token" maxLength:"200"`
}

// Me is the caller.
type Me struct {
	User       User        `json:"user"`
	Workspaces []Workspace `json:"workspaces" nullable:"false"`
}

// User is a person's account.
type User struct {
	ID          string `json:"id"`
	Name        string `json:"name"`
	Admin       bool   `json:"admin" doc:"Runs the server, which gives no right on anyone's machine."`
	HasPassword bool   `json:"has_password"`
	HasIdentity bool   `json:"has_identity" doc:"Whether an OIDC identity is bound."`
}

// PasswordChange sets the caller's password, and ends their other logins.
type PasswordChange struct {
	Current string `json:"current,omitempty" doc:"Needed if there is one."`
	New     string `json:"new"`
}

// Login is one browser or program that is signed in.
type Login struct {
	ID      string    `json:"id"`
	Browser bool      `json:"browser"`
	Method  string    `json:"method" enum:"password,oidc,link"`
	Device  string    `json:"device"`
	Address string    `json:"address" doc:"The IP address that it signed in from."`
	Created time.Time `json:"created"`
	Expires time.Time `json:"expires"`
	Current bool      `json:"current" doc:"Whether this request came by it."`
}

// Logins are the caller's, newest first.
type Logins struct {
	Logins []Login `json:"logins" nullable:"false"`
}

// NewToken asks for an API token.
type NewToken struct {
	Name      string `json:"name" doc:"What it is for."`
	Workspace string `json:"workspace" doc:"The one workspace that it reaches, by name or ID."`
	Service   bool   `json:"service,omitempty" doc:"For a program: its requests are background work, and it can grant nothing."`
	ExpiresIn int    `json:"expires_in,omitempty" minimum:"0" maximum:"315360000" doc:"Seconds. Without it the token lasts until it is revoked."`
}

// Token is an API token.
type Token struct {
	ID        string    `json:"id"`
	Name      string    `json:"name"`
	Workspace string    `json:"workspace,omitempty" doc:"Its name. Absent for a token made with the server's data, which reaches all of its user's."`
	Service   bool      `json:"service"`
	Created   time.Time `json:"created"`
	Expires   time.Time `json:"expires,omitzero" required:"false"`
	Secret    string    `json:"secret,omitempty" doc:"Only in the answer that made it."`
}

// Tokens are the caller's, newest first.
type Tokens struct {
	Tokens []Token `json:"tokens" nullable:"false"`
}
