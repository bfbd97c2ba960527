package tools

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

const (
	// ExecVariable gives an agent's commands the lease's address and the secret of exec.
	// Its name avoids the words by which runtimes keep variables from commands.
	ExecVariable = "AGENTTEAM_EXEC"
	// dirKey is where a call's metadata says what relative paths start from.
	dirKey = "agentteam/dir"
)

// Exec is a command's side of the second door. It speaks MCP too, with its own secret,
// and knows of the tools only what the bridge tells it.
type Exec struct {
	session *mcp.ClientSession
	door    *door
}

// Usage is a tool as a command needs to know it.
type Usage struct {
	Name, Description string
	InputSchema       struct {
		Properties map[string]Parameter
		Required   []string
	}
}

// Parameter is one of a tool's arguments. Its Type is that of JSON Schema.
type Parameter struct {
	Type, Description string
	Enum              []string
}

// Dial takes the value of [ExecVariable].
func Dial(ctx context.Context, credential string) (*Exec, error) {
	url, secret, _ := strings.Cut(strings.TrimSpace(credential), " ")
	if !strings.HasPrefix(url, "http://127.0.0.1:") || secret == "" {
		return nil, fmt.Errorf("this command is for an agent's own processes, to which the daemon gives %s", ExecVariable)
	}
	d := &door{secret: secret}
	transport := &mcp.StreamableClientTransport{Endpoint: url, HTTPClient: &http.Client{Transport: d}, MaxRetries: -1, DisableStandaloneSSE: true}
	session, err := mcp.NewClient(&mcp.Implementation{Name: "agentteam exec", Version: "1"}, nil).Connect(ctx, transport, nil)
	if err != nil {
		return nil, plain(err)
	}
	return &Exec{session, d}, nil
}

// Close ends the connection.
func (e *Exec) Close() {
	_ = e.session.Close() // The bridge keeps no session to end.
	e.door.transport.CloseIdleConnections()
}

// Tools lists, by name, those that the agent has and the profile exposes.
func (e *Exec) Tools(ctx context.Context) (usages []Usage, err error) {
	list, err := e.session.ListTools(ctx, nil)
	if err != nil {
		return nil, plain(err)
	}
	text, _ := json.Marshal(list.Tools) // It came as JSON.
	return usages, json.Unmarshal(text, &usages)
}

// Call runs a tool. Relative paths among its arguments start from dir.
func (e *Exec) Call(ctx context.Context, tool string, arguments map[string]any, dir string) (string, error) {
	result, err := e.session.CallTool(ctx, &mcp.CallToolParams{Name: tool, Arguments: arguments, Meta: mcp.Meta{dirKey: dir}})
	if err != nil {
		return "", plain(err)
	}
	var text strings.Builder
	for _, content := range result.Content {
		if part, ok := content.(*mcp.TextContent); ok {
			text.WriteString(part.Text)
		}
	}
	if result.IsError {
		return "", errors.New(text.String())
	}
	return text.String(), nil
}

// door adds the secret, and keeps the words of a refusal, which the SDK would drop.
type door struct {
	secret    string
	transport http.Transport // Its zero value uses no proxy.
}

type refusal string

func (r refusal) Error() string { return string(r) }

func (d *door) RoundTrip(r *http.Request) (*http.Response, error) {
	r = r.Clone(r.Context())
	r.Header.Set("Authorization", "Bearer "+d.secret)
	response, err := d.transport.RoundTrip(r)
	switch {
	case err != nil && r.Context().Err() == nil:
		return nil, refusal(fmt.Sprintf("the daemon that started this agent cannot be reached: it has stopped, or the runtime's sandbox allows no network, in which case use the tool directly (%v)", err))
	case err == nil && (response.StatusCode == http.StatusForbidden || response.StatusCode == http.StatusRequestEntityTooLarge):
		defer response.Body.Close()
		text, _ := io.ReadAll(io.LimitReader(response.Body, 1000))
		return nil, refusal(strings.TrimSpace(string(text)))
	}
	return response, err
}

func plain(err error) error {
	if cause, ok := errors.AsType[refusal](err); ok {
		return cause
	}
	return err
}
