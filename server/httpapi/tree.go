package httpapi

import (
	"context"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/danielgtaylor/huma/v2"

	"github.com/agentteam/agentteam/api"
	"github.com/agentteam/agentteam/api/endpoint"
	"github.com/agentteam/agentteam/elastic"
)

// pathParam is declared apart from the input types because huma takes an empty
// path parameter for a missing one, and here it is the top of the folder.
var pathParam = &huma.Param{
	Name: "path", In: "path", Required: true, Schema: &huma.Schema{Type: huma.TypeString},
	Description: "An entry's href: the path within the folder, with each name percent-encoded and slashes between.",
}

type treeParams struct {
	FolderParams
	Cursor string `query:"cursor" doc:"The next of the page before."`
	Limit  int    `query:"limit" minimum:"1" maximum:"10000" default:"1000" doc:"The most entries on a page."`
}

func (s *service) addTree() {
	route(s, huma.Operation{OperationID: "list-folder", Method: http.MethodGet, Path: folderPath + "/tree", Summary: "List the top of a folder"}, s.listTree)
	route(s, huma.Operation{
		OperationID: "list-directory", Method: http.MethodGet, Path: folderPath + "/tree/{path}", Summary: "List a directory",
		Parameters: []*huma.Param{pathParam},
	}, s.listTree)
}

func (s *service) listTree(ctx context.Context, in *treeParams) (api.Tree, error) {
	dir := exchangeOf(ctx).request.PathValue("path")
	if dir != "/" { // which is absolute, not the top with a trailing slash
		dir = strings.TrimSuffix(dir, "/")
	}
	reply, err := call(ctx, s, in.MachineParams, endpoint.WorkspaceList,
		endpoint.ListInput{Folder: in.Folder, Path: dir, Cursor: in.Cursor, Limit: in.Limit}, elastic.Options{})
	parent := api.Href(dir)
	if parent != "" {
		parent += "/"
	}
	tree := api.Tree{Entries: make([]api.Entry, len(reply.Output.Entries)), Next: reply.Output.Next}
	for i, entry := range reply.Output.Entries {
		tree.Entries[i] = api.Entry{
			Name: entry.Name, Href: parent + url.PathEscape(entry.Name), Kind: string(entry.Kind),
			Size: entry.Size, Modified: timeOf(entry.Modified),
		}
	}
	return tree, err
}

// timeOf keeps to the years 1 to 9999. A file system may hold times that JSON
// cannot, and one such file must not fail its whole directory.
func timeOf(unixMilli int64) time.Time {
	const first, last = -62135596800000, 253402300799999
	return time.UnixMilli(min(max(unixMilli, first), last)).UTC()
}
