// Package client calls a server's HTTP API.
//
// Trust and proxies belong to the transport that [New] is given; a
// quictransport.Dialer makes one that knows a server's pin. A refusal by the
// server is an *[api.Problem].
package client

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"

	"github.com/agentteam/agentteam/api"
	"github.com/agentteam/agentteam/api/tarstream"
)

// maxAnswer bounds a JSON answer, since something else may be answering in the server's place.
const maxAnswer = 64 << 20

// Client calls one server as one caller. It is safe for concurrent use.
type Client struct {
	// Workspace is the name or ID of the workspace that calls are about.
	Workspace string

	base  string
	token string
	http  *http.Client
}

// New returns a client for the default workspace of the server at serverURL.
// Without a token it can enrol and sign in, unless the transport is a [Session].
func New(serverURL, token string, transport http.RoundTripper) *Client {
	return &Client{
		Workspace: api.DefaultWorkspace,
		base:      strings.TrimRight(serverURL, "/"),
		token:     token,
		http: &http.Client{
			Transport: transport,
			// The API never redirects, and a secret must not follow whatever does.
			CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
		},
	}
}

// URL is the server's.
func (c *Client) URL() string { return c.base }

// Enrol spends the token of a join string on a new machine of that name.
func (c *Client) Enrol(ctx context.Context, token, name string) (api.Enrolment, error) {
	body, err := json.Marshal(api.EnrolRequest{Token: token, Name: name})
	if err != nil {
		return api.Enrolment{}, err
	}
	return decode[api.Enrolment](c.send(ctx, http.MethodPost, "/enrolments", bytes.NewReader(body))) //nolint:bodyclose // decode closes it
}

// send returns a successful answer, whose body the caller closes.
func (c *Client) send(ctx context.Context, method, route string, body io.Reader, header ...[2]string) (*http.Response, error) {
	req, err := http.NewRequestWithContext(ctx, method, c.base+api.Prefix+route, body)
	if err != nil {
		return nil, err
	}
	if c.token != "" {
		req.Header.Set("Authorization", "Bearer "+c.token)
	}
	if body != nil {
		req.Header.Set("Content-Type", "application/json")
	}
	if _, ok := body.(archiveBody); ok {
		req.Header.Set("Content-Type", tarstream.MediaType)
	}
	for _, field := range header {
		req.Header.Set(field[0], field[1])
	}
	resp, err := c.http.Do(req)
	if wrapped, ok := errors.AsType[*url.Error](err); ok {
		return nil, wrapped.Err
	}
	if resp.StatusCode/100 == 2 {
		return resp, nil
	}
	defer resp.Body.Close()
	var problem api.Problem
	if json.NewDecoder(io.LimitReader(resp.Body, maxAnswer)).Decode(&problem) != nil || problem.Code == "" {
		return nil, foreign(resp)
	}
	return nil, &problem
}

func decode[T any](resp *http.Response, err error) (T, error) {
	var value T
	if err != nil {
		return value, err
	}
	defer resp.Body.Close()
	if !strings.HasPrefix(resp.Header.Get("Content-Type"), "application/json") {
		return value, foreign(resp)
	}
	if err := json.NewDecoder(io.LimitReader(resp.Body, maxAnswer)).Decode(&value); err != nil {
		return value, fmt.Errorf("read the server's answer: %w", err)
	}
	return value, nil
}

func foreign(resp *http.Response) error {
	return fmt.Errorf("%s answered with status %d, but not as an AgentTeam server does: sign in to this network if it has a captive portal, or check the URL, and that a proxy in between can reach the server",
		resp.Request.URL.Host, resp.StatusCode)
}
