package httpapi

import (
	"context"
	"net/http"

	"github.com/agentteam/agentteam/api"
	"github.com/agentteam/agentteam/server/auth"
)

const (
	memoriesPath = workspacePath + "/memories"
	memoryPath   = memoriesPath + "/{memory}"
)

// MemoryParams are the parts of a route that name a Memory.
type MemoryParams struct {
	WorkspaceParams
	Memory string `path:"memory" doc:"Name or ID."`
}

// MemoryBindingParams are the parts of a route that name a binding.
type MemoryBindingParams struct {
	MemoryParams
	Agent string `path:"agent" doc:"Name or ID."`
}

// MemoryGrantParams are the parts of a route that name a grant.
type MemoryGrantParams struct {
	MemoryParams
	Member string `path:"member" doc:"Name or ID, or * for all members."`
}

type createMemoryParams struct {
	WorkspaceParams
	Body api.NewMemory
}

type deleteMemoryParams struct {
	MemoryParams
	Force bool `query:"force" doc:"Delete it even if it has notes."`
}

type bindMemoryParams struct {
	MemoryBindingParams
	Body api.MemoryAccessChange
}

type openMemoryParams struct {
	MemoryGrantParams
	Body api.MemoryAccessChange
}

type searchMemoryParams struct {
	MemoryParams
	Query string `query:"q" required:"true" doc:"Words. None is an operator."`
	Limit int    `query:"limit" minimum:"1" maximum:"100" default:"10" doc:"The most hits."`
}

func (s *service) addMemory() {
	act(s, http.MethodPost, memoriesPath, "create-memory", "Create a Memory",
		func(ctx context.Context, actor auth.Actor, in *createMemoryParams) (api.Memory, error) {
			return s.Memory.Create(ctx, actor, in.Body)
		})
	act(s, http.MethodGet, memoriesPath, "list-memories", "List the Memories that you may read",
		func(ctx context.Context, actor auth.Actor, _ *WorkspaceParams) (api.Memories, error) {
			return s.Memory.List(ctx, actor)
		})
	act(s, http.MethodGet, memoryPath, "get-memory", "Get a Memory",
		func(ctx context.Context, actor auth.Actor, in *MemoryParams) (api.Memory, error) {
			return s.Memory.Get(ctx, actor, in.Memory)
		})
	act(s, http.MethodDelete, memoryPath, "delete-memory", "Delete a Memory with its history",
		func(ctx context.Context, actor auth.Actor, in *deleteMemoryParams) (api.Memory, error) {
			return s.Memory.Delete(ctx, actor, in.Memory, in.Force)
		})
	act(s, http.MethodPut, memoryPath+"/bindings/{agent}", "bind-memory", "Give one of your agents a clone of a Memory",
		func(ctx context.Context, actor auth.Actor, in *bindMemoryParams) (api.Memory, error) {
			return s.Memory.Bind(ctx, actor, in.Memory, in.Agent, in.Body.Access)
		})
	act(s, http.MethodDelete, memoryPath+"/bindings/{agent}", "unbind-memory", "Take a Memory from an agent",
		func(ctx context.Context, actor auth.Actor, in *MemoryBindingParams) (api.Memory, error) {
			return s.Memory.Unbind(ctx, actor, in.Memory, in.Agent)
		})
	act(s, http.MethodPut, memoryPath+"/grants/{member}", "open-memory", "Open your Memory to a member, or to all",
		func(ctx context.Context, actor auth.Actor, in *openMemoryParams) (api.Memory, error) {
			return s.Memory.Grant(ctx, actor, in.Memory, in.Member, in.Body.Access)
		})
	act(s, http.MethodDelete, memoryPath+"/grants/{member}", "close-memory", "Take a grant back, and the bindings that rest on it",
		func(ctx context.Context, actor auth.Actor, in *MemoryGrantParams) (api.Memory, error) {
			return s.Memory.Grant(ctx, actor, in.Memory, in.Member, "")
		})
	act(s, http.MethodGet, memoryPath+"/search", "search-memory", "Find passages in a Memory's notes",
		func(ctx context.Context, actor auth.Actor, in *searchMemoryParams) (api.NoteHits, error) {
			return s.Memory.Search(ctx, actor, in.Memory, in.Query, in.Limit)
		})
	s.addNotes()
	s.addMemoryGit()
}
