package enrol

import (
	"errors"
	"net/url"
	"strings"

	"github.com/agentteam/agentteam/daemon/profile"
)

// Linked is [Invited] for a link "agentteam://join#JOIN". Its errors never repeat the
// link, which holds a secret.
func Linked(link string) (server profile.Server, token string, err error) {
	parsed, err := url.Parse(strings.TrimSpace(link))
	if err != nil || parsed.Scheme != "agentteam" || !strings.EqualFold(parsed.Host, "join") || strings.Trim(parsed.Path, "/") != "" {
		return server, "", errors.New(`this is not a link for adding a computer: one starts with "agentteam://join#", and the web app's Machines page gives it`)
	}
	if server, token, err = Invited(parsed.Fragment, ""); err != nil {
		return server, "", err
	}
	// A person is shown the address, and would take a user name in it for the host.
	if address, err := url.Parse(server.URL); err != nil || address.User != nil || address.Host == "" {
		return server, "", errors.New("the link does not hold a plain address of a server: get a new one")
	}
	return server, token, nil
}
