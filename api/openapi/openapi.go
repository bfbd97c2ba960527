// Package openapi sets huma up alike for the server's API and for the daemon's
// local one: bearer tokens, and an [api.Problem] for every error.
package openapi

import (
	"errors"
	"net/http"
	"strings"

	"github.com/danielgtaylor/huma/v2"

	"github.com/agentteam/agentteam/api"
	"github.com/agentteam/agentteam/session/remote"
)

// Config returns the settings of an API that serves nothing but its operations.
func Config(title, version string) huma.Config {
	config := huma.DefaultConfig(title, version)
	// The built-in docs page runs another site's script on our origin.
	config.OpenAPIPath, config.DocsPath, config.SchemasPath, config.CreateHooks = "", "", "", nil
	config.Components.SecuritySchemes = map[string]*huma.SecurityScheme{"token": {Type: "http", Scheme: "bearer"}}
	config.Security = []map[string][]string{{"token": {}}}
	return config
}

// This variable is huma's one way to shape its own errors and their schema.
func init() { huma.NewError = inputProblem }

// inputProblem says where the input is wrong, but not what it was: that may be a secret.
func inputProblem(status int, message string, causes ...error) huma.StatusError {
	if status >= http.StatusInternalServerError {
		return api.NewProblem(http.StatusInternalServerError, string(remote.CodeInternal), "The answer could not be written. This is a fault in AgentTeam: please report it.")
	}
	var faults []string
	for _, cause := range causes {
		if detail, ok := errors.AsType[*huma.ErrorDetail](cause); ok {
			faults = append(faults, detail.Location+": "+detail.Message)
		}
	}
	if len(faults) > 0 {
		message = strings.Join(faults, "; ")
	}
	code := remote.CodeTooLarge
	if status != http.StatusRequestEntityTooLarge {
		status, code = http.StatusBadRequest, remote.CodeBadRequest
	}
	return api.NewProblem(status, string(code), "The request is not valid ("+message+"). The OpenAPI document describes every route.")
}
