package client

import (
	"bytes"
	"context"
	"encoding/json"
	"net/http"
	"net/url"
	"strconv"

	"github.com/agentteam/agentteam/api"
)

// CreateAgent makes an agent, if its machine is online and agrees.
func (c *Client) CreateAgent(ctx context.Context, agent api.NewAgent) (api.Agent, error) {
	return submit[api.Agent](ctx, c, http.MethodPost, c.inWorkspace("agents"), agent)
}

// Agents lists the caller's agents.
func (c *Client) Agents(ctx context.Context) ([]api.Agent, error) {
	list, err := get[api.Agents](ctx, c, c.inWorkspace("agents"))
	return list.Agents, err
}

// Agent finds an agent. Here and elsewhere, a name works as well as an ID.
func (c *Client) Agent(ctx context.Context, agent string) (api.Agent, error) {
	return get[api.Agent](ctx, c, c.inWorkspace("agents", agent))
}

// ChangeAgent sets an agent's model, mode or instructions.
func (c *Client) ChangeAgent(ctx context.Context, agent string, change api.AgentChange) (api.Agent, error) {
	return submit[api.Agent](ctx, c, http.MethodPatch, c.inWorkspace("agents", agent), change)
}

// RemoveAgent removes an agent and keeps its conversations. With force it does not
// ask the machine, which may be gone for good, and leaves all files there.
func (c *Client) RemoveAgent(ctx context.Context, agent string, force bool) (api.AgentRemoval, error) {
	return act[api.AgentRemoval](ctx, c, http.MethodDelete, c.inWorkspace("agents", agent)+"?force="+strconv.FormatBool(force))
}

// InterruptAgent ends an agent's oldest turn in each conversation. Later ones still run.
func (c *Client) InterruptAgent(ctx context.Context, agent string) (api.Halt, error) {
	return act[api.Halt](ctx, c, http.MethodPost, c.inWorkspace("agents", agent, "interrupt"))
}

// StopAgent ends all of an agent's turns and processes. The next message resumes it.
func (c *Client) StopAgent(ctx context.Context, agent string) (api.Halt, error) {
	return act[api.Halt](ctx, c, http.MethodPost, c.inWorkspace("agents", agent, "stop"))
}

// RestartAgent stops an agent, and gives it a fresh context in each conversation.
func (c *Client) RestartAgent(ctx context.Context, agent string) (api.Halt, error) {
	return act[api.Halt](ctx, c, http.MethodPost, c.inWorkspace("agents", agent, "restart"))
}

// Turns gives a page of an agent's turns, newest first. Cursor and limit may be zero.
func (c *Client) Turns(ctx context.Context, agent, cursor string, limit int) (api.Turns, error) {
	return get[api.Turns](ctx, c, c.inWorkspace("agents", agent, "turns")+queryOf("cursor", cursor, "limit", number(limit)))
}

// Turn finds a turn by its ID.
func (c *Client) Turn(ctx context.Context, id string) (api.Turn, error) {
	return get[api.Turn](ctx, c, c.inWorkspace("turns", id))
}

// InterruptTurn ends one turn, whether it runs or waits.
func (c *Client) InterruptTurn(ctx context.Context, id string) (api.Halt, error) {
	return act[api.Halt](ctx, c, http.MethodPost, c.inWorkspace("turns", id, "interrupt"))
}

// Approvals lists what waits for the caller's decision: of one agent, or with "" of all.
func (c *Client) Approvals(ctx context.Context, agent string) ([]api.Approval, error) {
	list, err := get[api.Approvals](ctx, c, c.inWorkspace("approvals")+queryOf("agent", agent))
	return list.Approvals, err
}

// Approval finds an approval by its ID, open or not.
func (c *Client) Approval(ctx context.Context, id string) (api.Approval, error) {
	return get[api.Approval](ctx, c, c.inWorkspace("approvals", id))
}

// Decide answers an approval. Giving the same answer again is harmless.
func (c *Client) Decide(ctx context.Context, id string, decision api.Decision) (api.Approval, error) {
	return submit[api.Approval](ctx, c, http.MethodPut, c.inWorkspace("approvals", id, "decision"), decision)
}

func (c *Client) inWorkspace(segments ...string) string {
	route := "/workspaces/" + url.PathEscape(c.Workspace)
	for _, segment := range segments {
		route += "/" + url.PathEscape(segment)
	}
	return route
}

func act[T any](ctx context.Context, c *Client, method, route string) (T, error) {
	return decode[T](c.send(ctx, method, route, nil)) //nolint:bodyclose // decode closes it
}

func submit[T any](ctx context.Context, c *Client, method, route string, in any, header ...[2]string) (out T, err error) {
	body, err := json.Marshal(in)
	if err != nil {
		return out, err
	}
	return decode[T](c.send(ctx, method, route, bytes.NewReader(body), header...)) //nolint:bodyclose // decode closes it
}

// queryOf takes name, value, name, ... and leaves out the empty values.
func queryOf(pairs ...string) string {
	values := url.Values{}
	for i := 0; i < len(pairs); i += 2 {
		if pairs[i+1] != "" {
			values.Add(pairs[i], pairs[i+1])
		}
	}
	if len(values) == 0 {
		return ""
	}
	return "?" + values.Encode()
}

// number is empty for zero, which stands for the server's default.
func number[N int | int64](n N) string {
	if n == 0 {
		return ""
	}
	return strconv.FormatInt(int64(n), 10)
}
