// Package localapi is the part of the desktop app's API that is about this machine:
// its statistics, runtimes, providers, external MCP servers and settings. It keeps
// nothing: the journal has the counts, and the profile has the rest.
//
// Whatever could be a secret can be written and not read. A change therefore names
// only what it changes, and all else stays.
package localapi

import (
	"context"
	"errors"
	"io/fs"
	"net/http"

	"github.com/danielgtaylor/huma/v2"

	"github.com/agentteam/agentteam/api"
	"github.com/agentteam/agentteam/daemon/gateway"
	"github.com/agentteam/agentteam/daemon/journal"
	"github.com/agentteam/agentteam/daemon/profile"
	"github.com/agentteam/agentteam/session/remote"
)

// Machine is what the routes ask. The zero value is enough to describe them.
type Machine struct {
	Profile *profile.Manager
	Detect  func(context.Context) []api.Runtime
	// Book returns the journal's part for one of the profile's servers.
	Book func(profile.Server) *journal.Book
}

// Routes is a [gateway.Routes].
func (m *Machine) Routes(local huma.API) {
	route(local, http.MethodGet, "/statistics", "get-statistics", "Sum up the messages and tokens of this machine's agents", m.statistics)
	route(local, http.MethodGet, "/runtimes", "detect-runtimes", "See which runtimes are installed and logged in, which can take seconds",
		func(ctx context.Context, _ *struct{}) (DetectedRuntimes, error) {
			return DetectedRuntimes{m.Detect(ctx)}, ctx.Err()
		})
	route(local, http.MethodGet, "/settings", "get-settings", "Read this machine's settings, without their secrets",
		func(context.Context, *struct{}) (Settings, error) { return m.settings(), nil })
	route(local, http.MethodPatch, "/settings", "change-settings", "Change the general settings", editing(m, changeGeneral))
	route(local, http.MethodPatch, "/runtimes/{name}", "configure-runtime", "Configure a runtime, or add an ACP agent", editing(m, changeRuntime))
	route(local, http.MethodDelete, "/runtimes/{name}", "reset-runtime", "Drop a runtime's configuration", editing(m, removeRuntime))
	route(local, http.MethodPatch, "/providers/{name}", "configure-provider", "Add or change a provider of models", editing(m, changeProvider))
	route(local, http.MethodDelete, "/providers/{name}", "remove-provider", "Remove a provider", editing(m, removeProvider))
	route(local, http.MethodPatch, "/mcp-servers/{name}", "configure-mcp-server", "Add or change an external MCP server", editing(m, changeMCPServer))
	route(local, http.MethodDelete, "/mcp-servers/{name}", "remove-mcp-server", "Remove an external MCP server", editing(m, removeMCPServer))
}

// DetectedRuntimes are all that the machine knows of, installed or not.
type DetectedRuntimes struct {
	Runtimes []api.Runtime `json:"runtimes" nullable:"false"`
}

func route[In, Body any](local huma.API, method, path, id, summary string, handle func(context.Context, *In) (Body, error)) {
	gateway.Route(local, huma.Operation{OperationID: id, Method: method, Path: gateway.Prefix + "/machine" + path, Summary: summary}, handle)
}

// editing makes a handler that changes the profile, and answers with the new settings.
func editing[In any](m *Machine, plan func(*profile.Profile, *In) (profile.Change, error)) func(context.Context, *In) (Settings, error) {
	return func(_ context.Context, in *In) (Settings, error) {
		_, err := m.Profile.Revise(func(p *profile.Profile) (profile.Change, error) { return plan(p, in) })
		_, refused := errors.AsType[*api.Problem](err)
		if _, disk := errors.AsType[*fs.PathError](err); err != nil && !refused && !disk {
			err = badRequest(err.Error())
		}
		return m.settings(), err
	}
}

func badRequest(detail string) error {
	return api.NewProblem(http.StatusBadRequest, string(remote.CodeBadRequest), detail)
}

func notFound(detail string) error {
	return api.NewProblem(http.StatusNotFound, api.CodeNotFound, detail)
}
