package acptest

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"sync"

	sdk "github.com/coder/acp-go-sdk"
)

type object = map[string]any

// agent serves one session. It talks through the SDK's connection, so that our
// driver is tested against an implementation that is not its own.
type agent struct {
	dir    string
	quirks []string

	mu      sync.Mutex
	conn    *sdk.Connection
	session Prompt // all but the text
	cancel  context.CancelFunc
}

// params holds what we read of any method's parameters.
type params struct {
	SessionID  string
	Cwd        string
	MCPServers []struct{ Name string }
	Prompt     []struct{ Text string }
	Value      string
}

func (a *agent) serve() {
	a.mu.Lock()
	a.conn = sdk.NewConnection(a.handle, os.Stdout, os.Stdin)
	a.mu.Unlock()
	<-a.conn.Done()
}

func (a *agent) handle(ctx context.Context, method string, raw json.RawMessage) (any, *sdk.RequestError) {
	var p params
	if err := json.Unmarshal(raw, &p); err != nil {
		return nil, sdk.NewInvalidParams(err.Error())
	}
	if method == sdk.AgentMethodSessionPrompt {
		return a.prompt(ctx, p)
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	switch method {
	case sdk.AgentMethodInitialize:
		sessions := object{}
		if !a.has(NoResume) && !a.has(LoadOnly) {
			sessions["resume"] = object{}
		}
		return object{
			"protocolVersion": sdk.ProtocolVersionNumber,
			"agentInfo":       object{"name": "acptest", "version": "1.0.0"},
			"agentCapabilities": object{
				"loadSession": !a.has(NoResume), "sessionCapabilities": sessions, "mcpCapabilities": object{"http": true},
			},
		}, nil
	case sdk.AgentMethodSessionNew, sdk.AgentMethodSessionResume, sdk.AgentMethodSessionLoad:
		return a.open(ctx, method, p)
	case sdk.AgentMethodSessionSetConfigOption:
		a.session.Model = p.Value
		return object{"configOptions": a.options()}, nil
	case sdk.AgentMethodSessionCancel:
		if a.cancel != nil {
			a.cancel()
		}
		return nil, nil
	}
	return nil, sdk.NewMethodNotFound(method)
}

func (a *agent) open(ctx context.Context, method string, p params) (any, *sdk.RequestError) {
	if a.has(LoggedOut) {
		return nil, sdk.NewAuthRequired(nil)
	}
	if method == sdk.AgentMethodSessionNew {
		p.SessionID = rand.Text()
		if err := errors.Join(os.MkdirAll(a.dir, 0o700), os.WriteFile(filepath.Join(a.dir, p.SessionID), nil, 0o600)); err != nil {
			return nil, sdk.NewInternalError(err.Error())
		}
	} else if _, err := os.Stat(filepath.Join(a.dir, p.SessionID)); err != nil {
		return nil, sdk.NewInvalidParams("no such session")
	}
	a.session = Prompt{Session: p.SessionID, PID: os.Getpid(), Dir: p.Cwd, Model: "scripted"}
	for _, server := range p.MCPServers {
		a.session.MCPServers = append(a.session.MCPServers, server.Name)
	}
	if method == sdk.AgentMethodSessionLoad {
		(&turn{ctx: ctx, agent: a, prompt: a.session}).say("replayed history")
	}
	return object{"sessionId": p.SessionID, "configOptions": a.options()}, nil
}

func (a *agent) options() []object {
	return []object{{
		"type": "select", "id": "model", "name": "Model", "category": "model", "currentValue": a.session.Model,
		"options": []object{{"value": a.session.Model, "name": a.session.Model}},
	}}
}

func (a *agent) prompt(ctx context.Context, p params) (any, *sdk.RequestError) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	a.mu.Lock()
	a.cancel = cancel
	t := &turn{ctx: ctx, agent: a, prompt: a.session}
	a.mu.Unlock()

	var blocks []string
	for _, block := range p.Prompt {
		blocks = append(blocks, block.Text)
	}
	t.prompt.Text = strings.Join(blocks, "\n")
	err := record(a.dir, t.prompt)
	if err == nil {
		err = t.play()
	}
	var refusal *sdk.RequestError
	switch {
	case ctx.Err() != nil:
		return sdk.PromptResponse{StopReason: sdk.StopReasonCancelled}, nil
	case errors.As(err, &refusal):
		return nil, refusal
	case err != nil:
		return nil, sdk.NewRequestError(-32603, err.Error(), nil)
	}
	return sdk.PromptResponse{
		StopReason: sdk.StopReasonEndTurn,
		Usage:      &sdk.Usage{InputTokens: 10, CachedReadTokens: sdk.Ptr[int64](4), OutputTokens: 3, TotalTokens: 17},
	}, nil
}
