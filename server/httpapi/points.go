package httpapi

import (
	"context"
	"net/http"
	"net/url"

	"github.com/danielgtaylor/huma/v2"

	"github.com/agentteam/agentteam/api"
	"github.com/agentteam/agentteam/api/endpoint"
	"github.com/agentteam/agentteam/elastic"
	"github.com/agentteam/agentteam/session/remote"
)

func (s *service) addPoints() {
	const path = folderPath + "/points"
	route(s, huma.Operation{OperationID: "list-points", Method: http.MethodGet, Path: path, Summary: "List a folder's recovery points"}, s.listPoints)
	route(s, huma.Operation{OperationID: "save-point", Method: http.MethodPost, Path: path, Summary: "Make a recovery point", DefaultStatus: http.StatusCreated}, s.savePoint)
	route(s, huma.Operation{OperationID: "restore-point", Method: http.MethodPost, Path: path + "/{point}/restore", Summary: "Put files back as a recovery point has them"}, s.restorePoint)
}

func (s *service) listPoints(ctx context.Context, in *FolderParams) (endpoint.Points, error) {
	reply, err := call(ctx, s, in.MachineParams, endpoint.ListPoints, endpoint.PointInput{Folder: in.Folder}, elastic.Options{})
	return reply.Output, err
}

type savePointParams struct {
	FolderParams
	Body *api.NewPoint
}

func (s *service) savePoint(ctx context.Context, in *savePointParams) (endpoint.Point, error) {
	input := endpoint.PointInput{Folder: in.Folder}
	if in.Body != nil {
		input.Label = in.Body.Label
	}
	reply, err := call(ctx, s, in.MachineParams, endpoint.SavePoint, input, elastic.Options{})
	return reply.Output, err
}

type restorePointParams struct {
	FolderParams
	Point string `path:"point" doc:"Its ID, the start of that, or latest."`
	Body  api.RestoreRequest
}

func (s *service) restorePoint(ctx context.Context, in *restorePointParams) (api.Restored, error) {
	input := endpoint.RestoreInput{Folder: in.Folder, Point: in.Point, Until: in.Body.Until, Force: in.Body.Force, AcceptMovedHead: in.Body.AcceptMovedHead}
	if in.Body.Hrefs != nil && len(in.Body.Hrefs) == 0 {
		return api.Restored{}, remote.Errorf(remote.CodeBadRequest, "hrefs is empty. Name the paths, or leave it out to restore the whole folder.")
	}
	var err error
	if input.Paths, err = pathsOf(in.Body.Hrefs); err != nil {
		return api.Restored{}, err
	}
	operation := endpoint.Restore
	if in.Body.Preview {
		operation = endpoint.PreviewRestore
	}
	reply, err := call(ctx, s, in.MachineParams, operation, input, elastic.Options{})
	return restoredOf(reply.Output), err
}

func pathsOf(hrefs []string) (paths []string, err error) {
	for _, href := range hrefs {
		path, err := url.PathUnescape(href)
		if err != nil {
			return nil, remote.Errorf(endpoint.CodeInvalidPath, `%.200q is not percent-encoded. Write a "%%" as "%%25".`, href)
		}
		paths = append(paths, path)
	}
	return paths, nil
}

func restoredOf(out endpoint.RestoreOutput) api.Restored {
	restored := api.Restored{
		Point: out.Point, Changed: out.Changed, Kept: out.Kept, Steps: make([]api.RestoreStep, len(out.Steps)),
		HeadMoved: out.HeadMoved, Before: out.Before, After: out.After,
	}
	for i, step := range out.Steps {
		restored.Steps[i] = api.RestoreStep{Path: step.Path, Href: api.Href(step.Path), Action: string(step.Action)}
	}
	return restored
}
