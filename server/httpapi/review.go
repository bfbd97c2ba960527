package httpapi

import (
	"bytes"
	"context"
	"io"
	"net/http"
	"strings"

	"github.com/danielgtaylor/huma/v2"

	"github.com/agentteam/agentteam/api"
	"github.com/agentteam/agentteam/api/endpoint"
	"github.com/agentteam/agentteam/elastic"
	"github.com/agentteam/agentteam/session/remote"
)

// SidesParams say what a review compares.
type SidesParams struct {
	FolderParams
	Base      string `query:"base" doc:"A branch, tag or commit to compare with, in place of HEAD."`
	MergeBase string `query:"merge_base" doc:"Compare with where HEAD left this ref."`
	Point     string `query:"point" doc:"Compare with this recovery point."`
	To        string `query:"to" doc:"A recovery point to take for the new side, in place of the files as they are."`
}

func (p *SidesParams) sides() endpoint.Sides {
	return endpoint.Sides{Ref: p.Base, MergeBase: p.MergeBase, Point: p.Point, To: p.To}
}

// ReviewParams may narrow it to a path.
type ReviewParams struct {
	SidesParams
	Path string `query:"path" doc:"Only this file or directory: its href."`
}

func (p *ReviewParams) input() endpoint.ReviewInput {
	return endpoint.ReviewInput{Folder: p.Folder, Path: p.Path, Sides: p.sides()}
}

type reviewPageParams struct {
	ReviewParams
	Cursor string `query:"cursor" doc:"The next of the page before."`
	Limit  int    `query:"limit" minimum:"1" maximum:"10000" default:"1000" doc:"The most files on a page."`
}

func (s *service) addReview() {
	route(s, huma.Operation{OperationID: "get-review-summary", Method: http.MethodGet, Path: folderPath + "/review/summary", Summary: "See a folder's branch, commits and totals"}, s.reviewSummary)
	route(s, huma.Operation{OperationID: "list-changed-files", Method: http.MethodGet, Path: folderPath + "/review/files", Summary: "List the changed files"}, s.reviewFiles)
	huma.Register(s.huma, huma.Operation{
		OperationID: "get-diff", Method: http.MethodGet, Path: folderPath + "/review/diff", Summary: "Get the changes as a patch",
		Responses: map[string]*huma.Response{"200": {Description: "The patch. If it cannot be sent whole, the answer is broken off.", Content: binary(api.DiffType)}},
	}, s.reviewDiff)
	route(s, huma.Operation{OperationID: "discard-changes", Method: http.MethodPost, Path: folderPath + "/review/discard", Summary: "Put files back as the base has them"}, s.discard)
}

type discardParams struct {
	SidesParams
	Body api.DiscardRequest
}

func (s *service) discard(ctx context.Context, in *discardParams) (api.Restored, error) {
	paths, err := pathsOf(in.Body.Hrefs)
	if err != nil {
		return api.Restored{}, err
	}
	reply, err := call(ctx, s, in.MachineParams, endpoint.ReviewDiscard, endpoint.DiscardInput{Folder: in.Folder, Sides: in.sides(), Paths: paths}, elastic.Options{})
	return restoredOf(reply.Output), err
}

func (s *service) reviewSummary(ctx context.Context, in *ReviewParams) (endpoint.Summary, error) {
	reply, err := call(ctx, s, in.MachineParams, endpoint.ReviewSummary, in.input(), elastic.Options{})
	return reply.Output, err
}

func (s *service) reviewFiles(ctx context.Context, in *reviewPageParams) (api.ChangedFiles, error) {
	input := in.input()
	input.Cursor, input.Limit = in.Cursor, in.Limit
	reply, err := call(ctx, s, in.MachineParams, endpoint.ReviewFiles, input, elastic.Options{})
	page := api.ChangedFiles{Files: make([]api.ChangedFile, len(reply.Output.Files)), Next: reply.Output.Next}
	for i, f := range reply.Output.Files {
		page.Files[i] = api.ChangedFile{
			Path: f.Path, Href: queryHref(f.Path), OldPath: f.OldPath, OldHref: queryHref(f.OldPath), Status: string(f.Status),
			Added: f.Added, Removed: f.Removed, OldMode: f.OldMode, Mode: f.Mode, Binary: f.Binary, Filtered: f.Filtered,
		}
	}
	for _, path := range reply.Output.NotCompared {
		page.NotCompared = append(page.NotCompared, queryHref(path))
	}
	return page, err
}

var querySigns = strings.NewReplacer("+", "%2B", "&", "%26")

// queryHref is an href that can stand in ?path= as well as in a route's path.
func queryHref(path string) string { return querySigns.Replace(api.Href(path)) }

func (s *service) reviewDiff(ctx context.Context, in *ReviewParams) (*huma.StreamResponse, error) {
	w := exchangeOf(ctx).answer
	reply, err := call(ctx, s, in.MachineParams, endpoint.ReviewDiff, in.input(), elastic.Options{})
	if err == nil && reply.Body == nil {
		err = remote.Errorf(remote.CodeProtocol, "The machine answered without the patch. Update its daemon.")
	}
	if err != nil {
		return nil, s.problem(w.Header(), err)
	}
	// If git fails, it mostly does so at once, and then the answer can still say why.
	lead, _, err := fill(make([]byte, leadSize), reply.Body)
	if err != nil {
		_ = reply.Body.Close()
		return nil, s.problem(w.Header(), err)
	}
	return &huma.StreamResponse{Body: func(huma.Context) {
		defer reply.Body.Close()
		w.Header()["Content-Type"], w.Header()["Content-Security-Policy"] = []string{api.DiffType}, sandbox
		if _, err := io.Copy(&progressWriter{w: w}, io.MultiReader(bytes.NewReader(lead), reply.Body)); err != nil {
			abort(w)
		}
	}}, nil
}
