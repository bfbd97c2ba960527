package main

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/agentteam/agentteam/api/client"
	"github.com/agentteam/agentteam/daemon/profile"
	"github.com/agentteam/agentteam/daemon/userauth"
	"github.com/agentteam/agentteam/quictransport"
)

// access is what a client command needs to call a server.
type access struct {
	URL   string            `json:"url"`
	Pin   quictransport.Pin `json:"pin"`
	Token string            `json:"token"`
}

// connect returns a client for the server that the environment names, or else for a running
// "up", or else with the saved login.
func connect(cmd *cobra.Command) (c *client.Client, err error) {
	chosen, err := accessFromEnvironment()
	if err != nil {
		return nil, err
	}
	up, upRuns := runningUp()
	login, loginErr := readLogin()
	signedIn := login.Refresh != ""
	switch {
	case chosen.URL != "" && (upRuns || signedIn):
		cmd.PrintErrf("Using AGENTTEAM_URL, not %s.\n", either(upRuns, `the running "agentteam up"`, "the saved login"))
	case chosen.URL != "":
	case upRuns:
		if chosen = up; signedIn {
			cmd.PrintErrln(`Using the running "agentteam up", not the saved login.`)
		}
	case !signedIn:
		return nil, cmp.Or(loginErr, errors.New(`no server to ask: sign in with "agentteam login", set AGENTTEAM_URL and AGENTTEAM_TOKEN, or run "agentteam up" in another terminal`))
	}
	if chosen.URL == "" {
		c, err = login.client()
	} else {
		var transport http.RoundTripper
		transport, err = transportTo(chosen.URL, chosen.Pin)
		c = client.New(chosen.URL, chosen.Token, transport)
	}
	if err != nil {
		return nil, fmt.Errorf("cannot use %s: %w", either(chosen.URL == "", "the saved login", "AGENTTEAM_URL"), err)
	}
	c.Workspace = workspaceOf(cmd, c.Workspace)
	return c, nil
}

func transportTo(serverURL string, pin quictransport.Pin) (http.RoundTripper, error) {
	roots, err := profile.Roots(joinedCAFile(serverURL))
	if err != nil {
		return nil, err
	}
	dialer, err := quictransport.NewDialer(quictransport.DialerConfig{URL: serverURL, Pin: pin, Roots: roots})
	if err != nil {
		return nil, err
	}
	return quictransport.Explaining{Transport: dialer.HTTPTransport(), Reword: rewordForCommand}, nil
}

// joinedCAFile is the CA file that this machine has joined with at an address. A command
// that needs no profile is not held up by a damaged one.
func joinedCAFile(serverURL string) string {
	if home, err := profile.Home(); err == nil {
		if p, err := profile.Load(home); err == nil {
			return userauth.CAFileAt(p, serverURL)
		}
	}
	return ""
}

func setting(name string) string { return strings.TrimSpace(os.Getenv("AGENTTEAM_" + name)) }

func accessFromEnvironment() (a access, err error) {
	a.URL, a.Token = setting("URL"), setting("TOKEN")
	if (a.URL == "") != (a.Token == "") {
		return a, fmt.Errorf(`AGENTTEAM_%s is not set: AGENTTEAM_URL and AGENTTEAM_TOKEN go together, and "agentteam server token" prints both`, either(a.URL == "", "URL", "TOKEN"))
	}
	a.Pin, err = pinFromEnvironment()
	return a, err
}

func pinFromEnvironment() (pin quictransport.Pin, err error) {
	if text := setting("PIN"); text != "" {
		if pin, err = quictransport.ParsePin(text); err != nil {
			err = fmt.Errorf("cannot use AGENTTEAM_PIN: %w", err)
		}
	}
	return pin, err
}

// rewordForCommand names the host, and a client's way to trust it, which is not a daemon's.
func rewordForCommand(req *http.Request, explained *quictransport.DialError) error {
	if req.Context().Err() != nil {
		return explained.Err
	}
	if explained.Cause == quictransport.CauseUntrusted {
		return fmt.Errorf(`%s is not trusted: %w. Set AGENTTEAM_PIN to the pin that the server prints when it starts, or name a private CA in AGENTTEAM_CA_FILE. A saved login takes a new pin only from "agentteam login"`, req.URL.Host, explained.Err)
	}
	return fmt.Errorf("%s: %w", req.URL.Host, explained)
}

func workspaceOf(cmd *cobra.Command, otherwise string) string {
	flag, _ := cmd.Flags().GetString("workspace")
	return cmp.Or(strings.TrimSpace(flag), setting("WORKSPACE"), otherwise)
}
