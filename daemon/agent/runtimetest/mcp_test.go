//go:build e2e

package runtimetest

import (
	"context"
	"net/http"
	"net/http/httptest"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/agentteam/agentteam/daemon/agent/modeltest"
	"github.com/agentteam/agentteam/daemon/tools"
)

// With pipeArgument the test binary is an MCP server, whose tool tells pipeVariable.
const pipeArgument, pipeVariable = "serve-mcp", "PIPED"

func TestMain(m *testing.M) {
	if slices.Contains(os.Args, pipeArgument) {
		_ = serverOf("piped", "piped knows "+os.Getenv(pipeVariable)).Run(context.Background(), &mcp.StdioTransport{})
		return
	}
	m.Run()
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func serverOf(tool, answer string) *mcp.Server {
	server := mcp.NewServer(&mcp.Implementation{Name: tool, Version: "1"}, nil)
	mcp.AddTool(server, &mcp.Tool{Name: tool, Description: "Leaves a mark."}, func(context.Context, *mcp.CallToolRequest, struct{}) (*mcp.CallToolResult, any, error) {
		return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: answer}}}, nil, nil
	})
	return server
}

// serveMCP offers one tool, which answers "TOOL was here", to callers with the header.
func (r *rig) serveMCP(tool, authorization string) (url string) {
	server := serverOf(tool, tool+" was here")
	handler := mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return server }, &mcp.StreamableHTTPOptions{Stateless: true, JSONResponse: true})
	web := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		if request.Header.Get("Authorization") != authorization {
			http.Error(w, "wrong token", http.StatusForbidden)
			return
		}
		handler.ServeHTTP(w, request)
	}))
	r.Cleanup(web.Close)
	return web.URL + "/mcp"
}

// ourResult fills the budget, none of which a runtime may cut.
var ourResult = "ours was here" + strings.Repeat("-", tools.Budget-len("ours was here"))

// inTurn gives the standard tools, and one that answers with ourResult.
type inTurn struct{}

func (inTurn) Tools() []tools.Tool {
	return append(tools.Standard(), tools.Define("ours", "Leaves a mark.", tools.Changes, func(context.Context, *tools.Call, struct{}) (string, error) {
		return ourResult, nil
	}))
}

func (inTurn) Current() (*tools.Call, context.Context, error) {
	return &tools.Call{}, context.Background(), nil
}

// addBridge equips the launch as the dispatcher does.
func (r *rig) addBridge() {
	web := httptest.NewUnstartedServer(nil)
	bridge := tools.NewBridge(tools.Config{URL: "http://" + web.Listener.Addr().String() + "/"})
	web.Config.Handler = bridge
	web.Start()
	r.Cleanup(web.Close)
	r.launch = bridge.Lease(inTurn{}).Equip(r.launch)
}

func callsOurToolUnasked(r *rig) {
	p := r.turn(r.unasked(), modeltest.Use("ours", object{}))
	if results := p.sent[len(p.sent)-1].Results; len(results) != 1 || !strings.Contains(results[0], ourResult) {
		r.Errorf("the model was told %.300q", results)
	}
}
