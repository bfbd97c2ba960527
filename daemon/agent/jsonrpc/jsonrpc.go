// Package jsonrpc speaks JSON-RPC with a runtime, one message to a line of its standard
// input and output. Messages are handled in order and never queued, so a slow reader
// slows the runtime down instead of losing its output.
package jsonrpc

import (
	"context"
	"encoding/json"

	"github.com/agentteam/agentteam/daemon/agent"
)

// Message is a request from the runtime or, without an ID, a notification.
type Message struct {
	ID     json.RawMessage `json:"id,omitempty"`
	Method string          `json:"method"`
	Params json.RawMessage `json:"params"`
}

// Error is the runtime's refusal of a call.
type Error struct {
	Code    int             `json:"code"`
	Message string          `json:"message"`
	Data    json.RawMessage `json:"data,omitempty"`
}

func (e *Error) Error() string {
	if len(e.Data) == 0 || string(e.Data) == "null" {
		return e.Message
	}
	return e.Message + " " + string(e.Data)
}

// CodeNoSuchMethod is the code of a method that the other side does not have.
const CodeNoSuchMethod = -32601

type outgoing struct {
	Version string `json:"jsonrpc"`
	ID      any    `json:"id,omitempty"`
	Method  string `json:"method,omitempty"`
	Params  any    `json:"params,omitempty"`
	Result  any    `json:"result,omitempty"`
	Error   *Error `json:"error,omitempty"`
}

// Conn is the connection to a runtime.
type Conn struct{ *agent.Child }

// Spawn starts the runtime. handle takes the place of command.OnLine, under its rules.
func Spawn(host *agent.Host, command agent.Command, handle func(Conn, Message)) (Conn, error) {
	command.OnLine = func(child *agent.Child, line []byte) {
		var message Message
		var id string
		switch {
		case json.Unmarshal(line, &message) != nil:
			host.Log.Debug("skipped a line that is not JSON-RPC", "bytes", len(line))
		case message.Method != "":
			handle(Conn{child}, message)
		case json.Unmarshal(message.ID, &id) == nil:
			child.Resolve(id, line)
		}
	}
	child, err := host.Spawn(command)
	return Conn{child}, err
}

// Call waits for the answer, and decodes it into result unless that is nil. By then all
// that the runtime sent before it has been handled. A refusal is an [Error].
func (c Conn) Call(ctx context.Context, method string, params, result any) error {
	line, err := c.Child.Call(ctx, func(id string) any { return outgoing{Version: "2.0", ID: id, Method: method, Params: params} })
	if err != nil {
		return err
	}
	var answer struct {
		Result json.RawMessage
		Error  *Error
	}
	switch err := json.Unmarshal(line, &answer); {
	case err != nil:
		return err
	case answer.Error != nil:
		return answer.Error
	case result == nil:
		return nil
	}
	return json.Unmarshal(answer.Result, result)
}

// Notify sends a message that has no answer.
func (c Conn) Notify(method string, params any) error {
	return c.Send(outgoing{Version: "2.0", Method: method, Params: params})
}

// Respond answers a request. result is not nil.
func (c Conn) Respond(request Message, result any) error {
	return c.Send(outgoing{Version: "2.0", ID: request.ID, Result: result})
}

// Refuse answers a request whose method the driver does not know.
func (c Conn) Refuse(request Message) error {
	return c.Send(outgoing{Version: "2.0", ID: request.ID, Error: &Error{Code: CodeNoSuchMethod, Message: "AgentTeam does not support " + request.Method}})
}
