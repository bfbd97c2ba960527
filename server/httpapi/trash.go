package httpapi

import (
	"context"
	"net/http"

	"github.com/danielgtaylor/huma/v2"

	"github.com/agentteam/agentteam/api"
	"github.com/agentteam/agentteam/api/endpoint"
	"github.com/agentteam/agentteam/elastic"
)

func (s *service) addTrash() {
	const itemPath = folderPath + "/trash/{item}"
	route(s, huma.Operation{
		OperationID: "delete-path", Method: http.MethodDelete, Path: folderPath + "/files/{path}", Summary: "Move a file or a directory to the trash",
		Parameters: []*huma.Param{pathParam},
	}, s.deletePath)
	route(s, huma.Operation{OperationID: "list-trash", Method: http.MethodGet, Path: folderPath + "/trash", Summary: "List a folder's trash"}, s.listTrash)
	route(s, huma.Operation{OperationID: "restore-from-trash", Method: http.MethodPost, Path: itemPath + "/restore", Summary: "Put an item of the trash back"}, s.restoreItem)
	route(s, huma.Operation{OperationID: "purge-from-trash", Method: http.MethodDelete, Path: itemPath, Summary: "Remove an item of the trash for good"}, s.purgeItem)
	route(s, huma.Operation{OperationID: "unshare-folder", Method: http.MethodDelete, Path: folderPath, Summary: "Stop sharing a folder; its files stay"}, s.unshareFolder)
}

func trashItemOf(item endpoint.TrashItem) api.TrashItem {
	reason := "deleted"
	if item.Replaced {
		reason = "replaced"
	}
	return api.TrashItem{
		ID: item.ID, Path: item.Path, Href: api.Href(item.Path), Reason: reason,
		Files: item.Files, Bytes: item.Bytes, Trashed: timeOf(item.Trashed), Expires: timeOf(item.Expires),
	}
}

func (s *service) deletePath(ctx context.Context, in *FolderParams) (api.Change, error) {
	reply, err := call(ctx, s, in.MachineParams, endpoint.WorkspaceDelete, endpoint.PathInput{Folder: in.Folder, Path: pathIn(ctx)}, elastic.Options{})
	return changeOf(reply.Output), err
}

type trashParams struct {
	FolderParams
	Cursor string `query:"cursor" doc:"The next of the page before."`
}

func (s *service) listTrash(ctx context.Context, in *trashParams) (api.Trash, error) {
	reply, err := call(ctx, s, in.MachineParams, endpoint.TrashList, endpoint.TrashListInput{Folder: in.Folder, Cursor: in.Cursor}, elastic.Options{})
	trash := api.Trash{Items: make([]api.TrashItem, len(reply.Output.Items)), Next: reply.Output.Next}
	for i, item := range reply.Output.Items {
		trash.Items[i] = trashItemOf(item)
	}
	return trash, err
}

type restoreItemParams struct {
	OverwriteParams
	Item string `path:"item" doc:"The item's ID."`
}

func (s *service) restoreItem(ctx context.Context, in *restoreItemParams) (api.Change, error) {
	reply, err := call(ctx, s, in.MachineParams, endpoint.TrashRestore, endpoint.TrashInput{Folder: in.Folder, ID: in.Item, Overwrite: in.Overwrite}, elastic.Options{})
	return changeOf(reply.Output), err
}

type itemParams struct {
	FolderParams
	Item string `path:"item" doc:"The item's ID."`
}

func (s *service) purgeItem(ctx context.Context, in *itemParams) (api.TrashItem, error) {
	reply, err := call(ctx, s, in.MachineParams, endpoint.TrashPurge, endpoint.TrashInput{Folder: in.Folder, ID: in.Item}, elastic.Options{})
	return trashItemOf(reply.Output), err
}

func (s *service) unshareFolder(ctx context.Context, in *FolderParams) (struct{}, error) {
	_, err := call(ctx, s, in.MachineParams, endpoint.MachineWorkspaceDelete, endpoint.FolderInput{Folder: in.Folder}, elastic.Options{})
	if err != nil {
		return struct{}{}, err
	}
	actor, err := s.actorOf(exchangeOf(ctx))
	if err == nil {
		_, err = s.closeFolder(context.WithoutCancel(ctx), actor, *in, "")
	}
	return struct{}{}, err
}
