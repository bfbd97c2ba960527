package api

import (
	"errors"
	"strings"
	"time"
)

// The pages of the web app that links lead to.
const (
	SignInPage = "/signin"
	InvitePage = "/invite"
)

// LinkPurpose says what a one-time link does.
type LinkPurpose string

const (
	// LinkToSignIn signs in as it is.
	LinkToSignIn LinkPurpose = "sign_in"
	// LinkToSetUp gives the first user a name, and a password or an OIDC identity.
	LinkToSetUp LinkPurpose = "set_up"
	// LinkToReset gives a user a new password or OIDC identity.
	LinkToReset LinkPurpose = "reset"
	// LinkToBind binds an OIDC identity to the user who made the link.
	LinkToBind LinkPurpose = "bind"
	// LinkToJoin adds a person to a workspace, and makes their account if they have none.
	LinkToJoin LinkPurpose = "invitation"
)

// LinkSecret names a link.
type LinkSecret struct {
	Secret string `json:"secret" maxLength:"200" doc:"All that follows the # of the link."`
}

// LinkInfo tells the holder of a link what it does, without spending it.
type LinkInfo struct {
	Purpose   LinkPurpose `json:"purpose" enum:"sign_in,set_up,reset,bind,invitation"`
	User      string      `json:"user" doc:"The name of whom it signs in or, for an invitation, of who made it."`
	Workspace string      `json:"workspace,omitempty" doc:"The name of an invitation's."`
	Expires   time.Time   `json:"expires"`
}

// NewLink asks for a link to the caller's own account.
type NewLink struct {
	Purpose LinkPurpose `json:"purpose" enum:"sign_in,bind" doc:"sign_in is for another device. The secret of bind goes into an OIDC sign-in."`
}

// IssuedLink is a new link.
type IssuedLink struct {
	LinkSecret
	URL     string    `json:"url"`
	Expires time.Time `json:"expires"`
}

// Link is all that a browser or a client needs to find a server, trust it and sign in once.
type Link struct {
	// URL is the server's, and Page is [SignInPage] or [InvitePage].
	URL, Page string
	Secret    string
	Pin       string // as "sha256//BASE64"
}

// A pin in a link keeps to the characters that mail and chat programs take as part of a URL.
var (
	pinToLink   = strings.NewReplacer("sha256//", "", "+", "-", "/", "_", "=", "")
	pinFromLink = strings.NewReplacer("-", "+", "_", "/")
)

const pinInLink = 43

// String has the secret in the fragment, which browsers send to no server.
func (l Link) String() string {
	return l.URL + l.Page + "#" + l.Secret + "." + pinToLink.Replace(l.Pin)
}

// ParseLink reads a link, also one that a mail or a terminal wrapped or quoted. Its
// errors never repeat the text, which holds a secret.
func ParseLink(text string) (Link, error) {
	text = strings.Trim(strings.Join(strings.Fields(text), ""), "\ufeff\"'`<>.")
	address, fragment, _ := strings.Cut(text, "#")
	secret, pin, _ := strings.Cut(fragment, ".")
	for _, page := range []string{SignInPage, InvitePage} {
		if server, ok := strings.CutSuffix(address, page); ok && secret != "" && len(pin) == pinInLink {
			return Link{URL: server, Page: page, Secret: secret, Pin: "sha256//" + pinFromLink.Replace(pin) + "="}, nil
		}
	}
	return Link{}, errors.New("the link is cut short or damaged: copy all of it again, with what follows the #")
}
