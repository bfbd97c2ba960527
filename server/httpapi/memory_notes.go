package httpapi

import (
	"bytes"
	"cmp"
	"context"
	"io"
	"mime"
	"net/http"
	"path"
	"strconv"
	"strings"
	"time"

	"github.com/danielgtaylor/huma/v2"
	"github.com/klauspost/compress/gzhttp"

	"github.com/agentteam/agentteam/api"
	"github.com/agentteam/agentteam/internal/notes"
	"github.com/agentteam/agentteam/server/auth"
	"github.com/agentteam/agentteam/session/remote"
)

const notePath = memoryPath + "/notes/{path}"

type notesParams struct {
	MemoryParams
	Cursor string `query:"cursor" doc:"The next of the page before."`
	Limit  int    `query:"limit" minimum:"1" maximum:"10000" default:"1000" doc:"The most notes on a page."`
}

// NoteParams are the parts of a route that name a note.
type NoteParams struct {
	MemoryParams
	Path string `path:"path" doc:"The note's href."`
}

type changeNoteParams struct {
	NoteParams
	IfMatch     string `header:"If-Match" doc:"Refuse unless the note has this ETag."`
	IfNoneMatch string `header:"If-None-Match" enum:"*" doc:"Refuse if the note exists."`
}

func (s *service) addNotes() {
	act(s, http.MethodGet, memoryPath+"/notes", "list-notes", "List a Memory's notes",
		func(ctx context.Context, actor auth.Actor, in *notesParams) (api.Notes, error) {
			return s.Memory.Notes(ctx, actor, in.Memory, in.Cursor, in.Limit)
		})
	actRaw(s, huma.Operation{
		OperationID: "get-note", Method: http.MethodGet, Path: notePath, Summary: "Read a note",
		Responses: map[string]*huma.Response{"200": {Description: "The note.", Content: binary("*/*")}},
	}, s.serveNote)
	act(s, http.MethodPut, notePath, "put-note", "Add or replace a note", s.putNote)
	s.huma.OpenAPI().Paths[notePath].Put.RequestBody = &huma.RequestBody{Required: true, Content: binary("application/octet-stream")}
	act(s, http.MethodDelete, notePath, "delete-note", "Delete a note, which stays in the history",
		func(ctx context.Context, actor auth.Actor, in *changeNoteParams) (api.Note, error) {
			return s.Memory.Remove(ctx, actor, in.Memory, in.Path, in.condition)
		})
}

func (s *service) serveNote(e *exchange, actor auth.Actor, in *NoteParams) error {
	note, content, err := s.Memory.Note(e, actor, in.Memory, in.Path)
	if err != nil {
		return err
	}
	header := e.answer.Header()
	header["Content-Security-Policy"] = sandbox
	header.Set("Content-Type", mediaType(note.Path))
	header.Set("Content-Disposition", mime.FormatMediaType("attachment", map[string]string{"filename": path.Base(note.Path)}))
	header.Set("Etag", strconv.Quote(note.Version))
	header.Set(sizeHeader, strconv.FormatInt(note.Size, 10))
	if compressing(header) {
		header.Set(gzhttp.HeaderNoCompression, "1") // which would change the ETag
	}
	http.ServeContent(progressAnswer{e.answer, &progressWriter{w: e.answer}}, e.request, "", time.Time{}, bytes.NewReader(content))
	return nil
}

func (s *service) putNote(ctx context.Context, actor auth.Actor, in *changeNoteParams) (api.Note, error) {
	e := exchangeOf(ctx)
	e.request.Header.Del("If-Match") // which this upload does heed
	if err := cmp.Or(checkPlainBytes(e.request), notes.CheckSize(in.Path, e.request.ContentLength)); err != nil {
		return api.Note{}, err
	}
	body := &uploadBody{body: e.request.Body, connection: http.NewResponseController(e.answer)}
	defer body.end()
	content, err := io.ReadAll(io.LimitReader(clientBody{body}, api.MaxNote+1))
	if err != nil {
		return api.Note{}, err
	}
	return s.Memory.Put(ctx, actor, in.Memory, in.Path, content, in.condition)
}

func (in *changeNoteParams) condition(version string) error {
	switch {
	case in.IfNoneMatch != "" && version != "":
		return remote.Errorf(api.CodePreconditionFailed, "There is a note %.200q already. Choose another path, or replace it.", in.Path)
	case in.IfMatch != "" && (version == "" || in.IfMatch != "*" && !strings.Contains(in.IfMatch, version)):
		return remote.Errorf(api.CodePreconditionFailed, "%.200q has changed since you read it. Read it again, and make your change to that.", in.Path)
	}
	return nil
}
