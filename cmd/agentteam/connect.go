package main

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"os"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/agentteam/agentteam/api/client"
	"github.com/agentteam/agentteam/daemon/profile"
	"github.com/agentteam/agentteam/quictransport"
)

// access is what a client command needs to call a server.
type access struct {
	URL   string            `json:"url"`
	Pin   quictransport.Pin `json:"pin"`
	Token string            `json:"token"`
}

// connect returns a client for the server that the environment names, or else for a running "up".
func connect(cmd *cobra.Command) (*client.Client, error) {
	chosen, err := accessFromEnvironment()
	if err != nil {
		return nil, err
	}
	up, upRuns := runningUp()
	switch {
	case chosen.URL == "" && !upRuns:
		return nil, errors.New(`no server to ask: set AGENTTEAM_URL and AGENTTEAM_TOKEN ("agentteam server token" makes one), or run "agentteam up" in another terminal`)
	case chosen.URL == "":
		chosen = up
	case upRuns:
		cmd.PrintErrln(`Using AGENTTEAM_URL, not the running "agentteam up".`)
	}
	roots, err := profile.Roots("")
	if err != nil {
		return nil, err
	}
	dialer, err := quictransport.NewDialer(quictransport.DialerConfig{URL: chosen.URL, Pin: chosen.Pin, Roots: roots})
	if err != nil {
		return nil, fmt.Errorf("cannot use AGENTTEAM_URL: %w", err)
	}
	return client.New(chosen.URL, chosen.Token, explainingTransport{dialer.HTTPTransport()}), nil
}

func accessFromEnvironment() (a access, err error) {
	env := func(name string) string { return strings.TrimSpace(os.Getenv("AGENTTEAM_" + name)) }
	a.URL, a.Token = env("URL"), env("TOKEN")
	if (a.URL == "") != (a.Token == "") {
		return a, fmt.Errorf(`AGENTTEAM_%s is not set: AGENTTEAM_URL and AGENTTEAM_TOKEN go together, and "agentteam server token" prints both`, either(a.URL == "", "URL", "TOKEN"))
	}
	if pin := env("PIN"); pin != "" {
		if a.Pin, err = quictransport.ParsePin(pin); err != nil {
			return a, fmt.Errorf("cannot use AGENTTEAM_PIN: %w", err)
		}
	}
	return a, nil
}

// explainingTransport turns a failure to reach the server into its cause and the way out.
type explainingTransport struct{ http.RoundTripper }

func (t explainingTransport) RoundTrip(req *http.Request) (*http.Response, error) {
	resp, err := t.RoundTripper.RoundTrip(req)
	if err == nil || req.Context().Err() != nil {
		return resp, err
	}
	explained := quictransport.Explain(err)
	if explained.Cause == quictransport.CauseUntrusted {
		return nil, fmt.Errorf(`%s is not trusted: %w. Set AGENTTEAM_PIN to the pin that "agentteam server token" prints, or name a private CA in AGENTTEAM_CA_FILE`, req.URL.Host, explained.Err)
	}
	return nil, fmt.Errorf("%s: %w", req.URL.Host, explained)
}

func workspaceOf(cmd *cobra.Command, otherwise string) string {
	flag, _ := cmd.Flags().GetString("workspace")
	return cmp.Or(strings.TrimSpace(flag), strings.TrimSpace(os.Getenv("AGENTTEAM_WORKSPACE")), otherwise)
}

func printLink(cmd *cobra.Command, link string, expires time.Time, what string) {
	fmt.Fprintln(cmd.OutOrStdout(), printable(link))
	cmd.PrintErrf("%s. It works once, until %s,\nin a browser or with \"agentteam login LINK\".\n", what, expires.Local().Format("2006-01-02 15:04 MST"))
}
