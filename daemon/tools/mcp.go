package tools

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// MaxRequest bounds a call with its arguments, in bytes.
const MaxRequest = 8 << 20

// serve keeps no MCP session: a request is answered from the tools of that moment.
func (l *Lease) serve(w http.ResponseWriter, r *http.Request, given []Tool) {
	server := mcp.NewServer(&mcp.Implementation{Name: ServerName, Version: l.bridge.config.Version},
		&mcp.ServerOptions{Capabilities: &mcp.ServerCapabilities{Tools: &mcp.ToolCapabilities{}}})
	for _, tool := range withMore(given) {
		server.AddTool(tool.definition(), func(ctx context.Context, request *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
			text, err := l.call(ctx, r.Context(), tool, request.Params)
			if err != nil {
				text = err.Error()
			}
			return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: l.rests.fit(text)}}, IsError: err != nil}, nil
		})
	}
	options := &mcp.StreamableHTTPOptions{Stateless: true, JSONResponse: true, MaxRequestBodyBytes: MaxRequest}
	mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return server }, options).ServeHTTP(w, r)
}

func withMore(given []Tool) []Tool {
	if len(given) == 0 {
		return nil
	}
	return append(slices.Clip(given), more)
}

func (t Tool) definition() *mcp.Tool {
	definition := &mcp.Tool{Name: t.Name, Description: t.Description, InputSchema: t.schema()}
	if t.Effect == Reads {
		definition.Annotations = &mcp.ToolAnnotations{ReadOnlyHint: true}
	}
	return definition
}

// Size is that of the definitions which a launch with these tools puts before its
// model, in bytes of JSON.
func Size(given []Tool) (size int) {
	for _, tool := range withMore(given) {
		text, _ := json.Marshal(map[string]any{"name": tool.Name, "description": tool.Description, "parameters": tool.schema()}) // A schema cannot fail.
		size += len(text)
	}
	return size
}

// call runs a tool for the current turn, until that ends or the caller hangs up.
func (l *Lease) call(ctx, request context.Context, tool Tool, params *mcp.CallToolParamsRaw) (text string, err error) {
	call, turn, err := l.session.Current()
	if err != nil {
		return "", err
	}
	call.rests = l.rests.keepFor(call.Person)
	call.dir, _ = params.Meta[dirKey].(string)
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(turn, cancel)()
	defer context.AfterFunc(request, cancel)()
	// The SDK calls us on a goroutine of its own, where a panic would end every agent.
	defer func() {
		if fault := recover(); fault != nil {
			l.bridge.config.Logger.Error("a tool panicked", "tool", tool.Name, "fault", fmt.Sprint(fault))
			err = errors.New("the tool failed on a fault of AgentTeam, which is in the daemon's log")
		}
	}()
	return tool.Run(ctx, call, params.Arguments)
}
