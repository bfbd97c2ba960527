package httpapi

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"path"
	"strconv"
	"strings"

	"github.com/danielgtaylor/huma/v2"

	"github.com/agentteam/agentteam/api"
	"github.com/agentteam/agentteam/api/endpoint"
	"github.com/agentteam/agentteam/api/tarstream"
	"github.com/agentteam/agentteam/elastic"
	"github.com/agentteam/agentteam/session/remote"
)

// atPath calls add for an operation on a path, and again for the top of the folder.
func atPath(operation huma.Operation, add func(huma.Operation)) {
	top := operation
	top.OperationID, top.Summary = top.OperationID+"-at-top", top.Summary+", at the top of a folder"
	add(top)
	operation.Path, operation.Parameters = operation.Path+"/{path}", []*huma.Param{pathParam}
	add(operation)
}

func pathIn(ctx context.Context) string { return exchangeOf(ctx).request.PathValue("path") }

func binary(mediaType string) map[string]*huma.MediaType {
	return map[string]*huma.MediaType{mediaType: {Schema: &huma.Schema{Type: huma.TypeString, Format: "binary"}}}
}

func (s *service) addTransfers() {
	atPath(huma.Operation{OperationID: "check-target", Method: http.MethodGet, Path: folderPath + "/target", Summary: "See whether a path is a safe place to write"},
		func(operation huma.Operation) { route(s, operation, s.checkTarget) })
	atPath(huma.Operation{OperationID: "get-archive", Method: http.MethodGet, Path: folderPath + "/archive", Summary: "Download a directory as a tar archive"},
		func(operation huma.Operation) {
			operation.Responses = map[string]*huma.Response{"200": {Description: "The archive. If it cannot be sent whole, the answer is broken off.", Content: binary(tarstream.MediaType)}}
			huma.Register(s.huma, operation, s.getArchive)
		})
	atPath(huma.Operation{OperationID: "unpack-archive", Method: http.MethodPost, Path: folderPath + "/archive", Summary: "Write all the files of a tar archive, or none"},
		func(operation huma.Operation) { s.addUpload(operation, tarstream.MediaType) })
	s.addUpload(huma.Operation{
		OperationID: "put-file", Method: http.MethodPut, Path: folderPath + "/files/{path}", Summary: "Write one file", Parameters: []*huma.Param{pathParam},
	}, "application/octet-stream")
}

// OverwriteParams are the parameters of a route that puts files into a folder.
type OverwriteParams struct {
	FolderParams
	Overwrite bool `query:"overwrite" doc:"Replace files that exist. They go to the trash."`
}

// addUpload describes the body only afterwards, since huma would read it whole.
func (s *service) addUpload(operation huma.Operation, mediaType string) {
	route(s, operation, func(ctx context.Context, in *OverwriteParams) (api.Change, error) {
		r := exchangeOf(ctx).request
		seed := endpoint.SeedInput{Folder: in.Folder, Path: pathIn(ctx), Overwrite: in.Overwrite, OneFile: r.Method == http.MethodPut, Size: r.ContentLength}
		if err := checkUpload(r, seed); err != nil {
			return api.Change{}, err
		}
		body := &uploadBody{body: r.Body, connection: http.NewResponseController(exchangeOf(ctx).answer)}
		reply, err := call(ctx, s, in.MachineParams, endpoint.WorkspaceApplySeedFiles, seed, elastic.Options{Body: body})
		if whole := body.end(); !whole && remote.CodeOf(err) == remote.CodeOutcomeUnknown {
			err = errUploadCut
		}
		return changeOf(reply.Output), err
	})
	described := s.huma.OpenAPI().Paths[operation.Path].Post
	if operation.Method == http.MethodPut {
		described = s.huma.OpenAPI().Paths[operation.Path].Put
	}
	described.RequestBody = &huma.RequestBody{Required: true, Content: binary(mediaType)}
}

// checkPlainBytes refuses a body that is not simply a file's content.
func checkPlainBytes(r *http.Request) error {
	for _, name := range []string{"Content-Encoding", "Content-Range", "If-Match", "If-Unmodified-Since"} {
		if r.Header.Get(name) != "" {
			return remote.Errorf(remote.CodeBadRequest, "An upload cannot have %s. Send all of it as plain bytes, without that header.", name)
		}
	}
	if strings.HasPrefix(r.Header.Get("Content-Type"), "multipart/form-data") {
		return remote.Errorf(remote.CodeBadRequest, "An upload is the bytes themselves, not a form. With curl, use -T in place of -F.")
	}
	return nil
}

// checkUpload refuses what would be written otherwise than the client means it.
func checkUpload(r *http.Request, seed endpoint.SeedInput) error {
	switch {
	case seed.Overwrite && r.Header.Get("If-None-Match") != "":
		return remote.Errorf(remote.CodeBadRequest, "An upload cannot have both If-None-Match and overwrite. Without overwrite it replaces nothing.")
	case seed.OneFile && strings.HasSuffix(seed.Path, "/"):
		return remote.Errorf(endpoint.CodeInvalidPath, `The path ends in "/". Add the file's name.`)
	case r.ContentLength > endpoint.WorkspaceApplySeedFiles.Limits.RequestBody:
		return remote.Errorf(remote.CodeTooLarge, "One upload may hold %d GiB. Send it in parts.", endpoint.MaxSeedBytes>>30)
	}
	return checkPlainBytes(r)
}

func changeOf(change endpoint.Change) api.Change {
	done := api.Change{Files: change.Files, Bytes: change.Bytes}
	if change.Trashed != nil {
		done.Trashed = new(trashItemOf(*change.Trashed))
	}
	return done
}

type targetParams struct {
	FolderParams
	Size int64 `query:"size" minimum:"0" doc:"How many bytes would be written."`
}

func (s *service) checkTarget(ctx context.Context, in *targetParams) (api.Target, error) {
	at := pathIn(ctx)
	reply, err := call(ctx, s, in.MachineParams, endpoint.OutputTargetValidate, endpoint.TargetInput{Folder: in.Folder, Path: at, Size: in.Size}, elastic.Options{})
	target := api.Target{Safe: reply.Output.Refusal == nil, Free: reply.Output.Free}
	if refusal := reply.Output.Refusal; refusal != nil {
		target.Refusal = newProblem(refusal.Code, refusal.Message)
	}
	if there := reply.Output.Existing; there != nil {
		target.Existing = &api.Entry{Name: path.Base(at), Href: api.Href(at), Kind: string(there.Kind), Size: there.Size, Modified: timeOf(there.Modified)}
	}
	return target, err
}

func (s *service) getArchive(ctx context.Context, in *FolderParams) (*huma.StreamResponse, error) {
	w := exchangeOf(ctx).answer
	reply, err := call(ctx, s, in.MachineParams, endpoint.WorkspaceArchive, endpoint.PathInput{Folder: in.Folder, Path: pathIn(ctx)}, elastic.Options{})
	if err == nil && reply.Body == nil {
		err = remote.Errorf(remote.CodeProtocol, "The machine answered without the archive. Update its daemon.")
	}
	if err != nil {
		return nil, s.problem(w.Header(), err)
	}
	return &huma.StreamResponse{Body: func(huma.Context) {
		defer reply.Body.Close()
		w.Header().Set("Content-Type", tarstream.MediaType)
		w.Header().Set(api.SizeHeader, strconv.FormatInt(reply.Output.Bytes, 10))
		w.Header().Set(api.ModeHeader, fmt.Sprintf("%04o", reply.Output.Mode))
		if _, err := io.Copy(&progressWriter{w: w}, reply.Body); err != nil {
			abort(w)
		}
	}}, nil
}
