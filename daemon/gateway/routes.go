package gateway

import (
	"context"
	"net/http"
	"runtime"

	"github.com/danielgtaylor/huma/v2"

	"github.com/agentteam/agentteam/daemon/enrol"
)

const (
	activePath     = Prefix + "/servers/active"
	streamPath     = activePath + "/stream"
	onboardingPath = Prefix + "/onboarding"
	oidcPath       = onboardingPath + "/oidc"
	oidcOpenPath   = oidcPath + "/open"
	computerPath   = Prefix + "/computer"
)

type withBody[T any] struct{ Body T }

func (g *Gateway) addRoutes(local huma.API) {
	op := func(id, method, path, summary string) huma.Operation {
		return huma.Operation{OperationID: id, Method: method, Path: path, Summary: summary}
	}
	Route(local, op("get-runtime", http.MethodGet, Prefix+"/runtime", "Describe the daemon"), g.describe)
	Route(local, op("list-available-servers", http.MethodGet, Prefix+"/servers/available", "List what can be selected, without asking any server"), g.available)
	Route(local, op("get-active-server", http.MethodGet, activePath,
		"Get the selection; a WebSocket to "+streamPath+" sends the same at each change"), g.getActive)
	Route(local, op("set-active-server", http.MethodPut, activePath, "Select a target"), g.setActive)
	Route(local, op("clear-active-server", http.MethodDelete, activePath, "Select nothing"), g.clearActive)

	Route(local, op("probe-server", http.MethodPost, onboardingPath+"/probe", "Ask a server who it is and how to sign in"), g.probe)
	Route(local, op("sign-in-by-password", http.MethodPost, onboardingPath+"/password", "Sign in by name and password"), g.signInByPassword)
	Route(local, op("sign-in-by-link", http.MethodPost, onboardingPath+"/link", "Sign in by a one-time link or an invitation"), g.signInByLink)
	Route(local, op("begin-oidc-sign-in", http.MethodPost, oidcPath, "Begin a sign-in at the server's provider"), g.beginOIDC)
	Route(local, op("await-oidc-sign-in", http.MethodGet, oidcPath, "Wait for that sign-in to end"), g.awaitOIDC)
	Route(local, op("cancel-oidc-sign-in", http.MethodDelete, oidcPath, "Give that sign-in up"), g.cancelOIDC)
	Route(local, op("list-workspaces", http.MethodGet, onboardingPath+"/workspaces", "Ask every saved account for its workspaces"), g.workspaces)
	Route(local, op("activate-workspace", http.MethodPost, onboardingPath+"/activate", "Select a workspace, and say what a first machine becomes"), g.activate)
	Route(local, op("log-out", http.MethodPost, onboardingPath+"/logout", "Forget a login, and revoke this UI session"), g.logOut)

	Route(local, op("check-computer", http.MethodPost, computerPath+"/check", "Have the server confirm this computer's machine"), g.checkComputer)
	Route(local, op("add-computer", http.MethodPost, computerPath, "Add this computer to the selected workspace"), g.addComputer)
	Route(local, op("allow-agents", http.MethodPut, computerPath+"/agents", "Say whether the selected workspace may run agents on this computer"), g.allowAgents)
}

func (g *Gateway) describe(context.Context, *struct{}) (Descriptor, error) {
	return Descriptor{Version: g.config.Version, OS: runtime.GOOS, Arch: runtime.GOARCH, MachineName: enrol.DefaultName()}, nil
}
