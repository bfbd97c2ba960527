package tools

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"sync"

	"github.com/danielgtaylor/huma/v2"

	"github.com/agentteam/agentteam/api"
	"github.com/agentteam/agentteam/api/client"
	"github.com/agentteam/agentteam/api/command"
	"github.com/agentteam/agentteam/daemon/folder"
)

// Call is who calls a tool, and in which turn. None of it comes from the runtime.
type Call struct {
	Agent command.Agent
	// Delivery is the running turn, with its conversation and the message that began it.
	command.Delivery
	// Folder is where the agent works.
	Folder *folder.Folder
	// Server has the agent's own token.
	Server *client.Client
	// Sent counts a message that the agent has sent.
	Sent func()

	// dir is where a command that calls through exec stands.
	dir   string
	rests *rests
}

// Effect says whether a tool changes anything.
type Effect bool

// Some runtimes run tools that only read side by side.
const (
	Reads   Effect = false
	Changes Effect = true
)

// Tool is one entry of the inventory.
type Tool struct {
	Name, Description string
	Effect            Effect

	// schema is made when an agent first needs it, so an idle daemon holds none.
	schema func() *huma.Schema
	run    func(context.Context, *Call, json.RawMessage) (string, error)
}

// Define makes a tool. Its name is lower_snake_case, and every word of its description
// costs tokens in every turn.
//
// In is a struct of strings, integers, booleans and lists of strings, with the tags of
// package api (json, doc, enum, maxLength, …): a field without omitempty is required.
// run gets only input that fits, and a context that ends with the turn. It returns
// plain text of any length, which the bridge cuts to the budget. The text of its error
// is shown to the model, so it says what to do.
func Define[In any](name, description string, effect Effect, run func(context.Context, *Call, In) (string, error)) Tool {
	schema := sync.OnceValue(func() *huma.Schema { return schemaOf(reflect.TypeFor[In]()) })
	return Tool{name, description, effect, schema, func(ctx context.Context, call *Call, arguments json.RawMessage) (string, error) {
		var in In
		if err := decode(schema(), arguments, &in); err != nil {
			return "", fmt.Errorf("%s was not run: %w", name, err)
		}
		return run(ctx, call, in)
	}}
}

// Run checks the arguments, which are a JSON object, and gives the whole result.
func (t Tool) Run(ctx context.Context, call *Call, arguments json.RawMessage) (string, error) {
	return t.run(ctx, call, arguments)
}

// schemaOf leaves out what would cost tokens and tell a model nothing. Some providers
// also refuse a type that may be null.
func schemaOf(in reflect.Type) *huma.Schema {
	schema := huma.SchemaFromType(huma.NewMapRegistry("#/", huma.DefaultSchemaNamer), in)
	for _, field := range schema.Properties {
		if field.Nullable = false; field.Type == huma.TypeInteger {
			field.Format = ""
		}
	}
	return schema
}

func decode(schema *huma.Schema, arguments json.RawMessage, in any) error {
	var fields map[string]any
	if len(arguments) > 0 && json.Unmarshal(arguments, &fields) != nil {
		return errors.New("its arguments must be a JSON object")
	}
	// Models write null, or an empty text, for what they mean to leave out.
	given := map[string]any{}
	for name, value := range fields {
		if value != nil && (value != "" || slices.Contains(schema.Required, name)) {
			given[name] = value
		}
	}
	var result huma.ValidateResult
	huma.Validate(nil, schema, huma.NewPathBuffer(nil, 0), huma.ModeWriteToServer, given, &result)
	var faults []string
	for _, err := range result.Errors[:min(len(result.Errors), 5)] {
		if detail, ok := errors.AsType[*huma.ErrorDetail](err); ok {
			faults = append(faults, strings.TrimPrefix(api.Shorten(detail.Location, 100)+": "+detail.Message, ": "))
		}
	}
	if len(faults) > 0 {
		return errors.New(strings.Join(faults, "; "))
	}
	checked, _ := json.Marshal(given) // It came as JSON.
	return json.Unmarshal(checked, in)
}
