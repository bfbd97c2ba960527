package httpapi

import (
	"context"
	"net/http"
	"time"

	"github.com/danielgtaylor/huma/v2"

	"github.com/agentteam/agentteam/api"
	"github.com/agentteam/agentteam/api/endpoint"
	"github.com/agentteam/agentteam/elastic"
)

func (s *service) addSearch() {
	atPath(huma.Operation{OperationID: "search", Method: http.MethodGet, Path: folderPath + "/search", Summary: "Find names and lines"},
		func(operation huma.Operation) { route(s, operation, s.search) })
	route(s, huma.Operation{OperationID: "scan-folders", Method: http.MethodGet, Path: machinesPath + "/{machine}/scan", Summary: "Get the size and git state of a machine's folders"}, s.scan)
}

type searchParams struct {
	FolderParams
	Query   string `query:"q" required:"true" doc:"Letter case matters only if it has a capital."`
	Regexp  bool   `query:"regexp" doc:"Read q as an RE2 expression, and not as plain text."`
	In      string `query:"in" enum:"both,names,contents" default:"both"`
	Ignored bool   `query:"ignored" doc:"Search what git ignores too."`
	Limit   int    `query:"limit" minimum:"1" maximum:"2000" default:"200" doc:"The most matches."`
}

func (s *service) search(ctx context.Context, in *searchParams) (api.Matches, error) {
	reply, err := call(ctx, s, in.MachineParams, endpoint.WorkspaceSearch, endpoint.SearchInput{
		Folder: in.Folder, Path: pathIn(ctx), Query: in.Query, Regexp: in.Regexp,
		Names: in.In != "contents", Contents: in.In != "names", Ignored: in.Ignored, Limit: in.Limit,
	}, elastic.Options{})
	found := api.Matches{Matches: make([]api.Match, len(reply.Output.Matches)), Stopped: reply.Output.Stopped, Unreadable: reply.Output.Unreadable}
	for i, match := range reply.Output.Matches {
		found.Matches[i] = api.Match{Path: match.Path, Href: api.Href(match.Path), Kind: string(match.Kind), Line: match.Line, Text: match.Text}
	}
	return found, err
}

func (s *service) scan(ctx context.Context, in *MachineParams) (api.Scan, error) {
	reply, err := call(ctx, s, *in, endpoint.MachineWorkspaceScan, endpoint.FoldersInput{}, elastic.Options{})
	scan := api.Scan{Folders: make([]api.ScannedFolder, len(reply.Output.Folders))}
	for i, f := range reply.Output.Folders {
		scan.Folders[i] = api.ScannedFolder{Folder: folderOf(f.Folder, api.AccessOwner), Files: f.Files, Bytes: f.Bytes, Counted: f.Counted, Git: (*api.GitState)(f.Git), Own: f.Own, Agents: f.Agents}
		if f.Expires != 0 {
			scan.Folders[i].Expires = time.UnixMilli(f.Expires).UTC()
		}
	}
	return scan, err
}
