package httpapi

import (
	"context"
	"errors"
	"io"
	"mime"
	"net/http"
	"strconv"
	"time"

	"github.com/danielgtaylor/huma/v2"
	"github.com/klauspost/compress/gzhttp"

	"github.com/agentteam/agentteam/api"
	"github.com/agentteam/agentteam/server/auth"
	"github.com/agentteam/agentteam/server/chat"
	"github.com/agentteam/agentteam/session/remote"
)

type attachParams struct {
	ConversationParams
	Name string `query:"name" required:"true" doc:"The file's name."`
}

func (s *service) addAttachments() {
	const path = conversationPath + "/attachments"
	act(s, http.MethodPost, path, "upload-attachment", "Upload a file, for a message to name", s.attach)
	// Described only now, since huma would read the body whole.
	s.huma.OpenAPI().Paths[path].Post.RequestBody = &huma.RequestBody{Required: true, Content: binary("application/octet-stream")}
	actRaw(s, huma.Operation{
		OperationID: "get-attachment", Method: http.MethodGet, Path: workspacePath + "/attachments/{id}", Summary: "Read an attachment",
		Responses: map[string]*huma.Response{
			"200": {Description: "The file.", Content: binary("*/*")},
			"206": {Description: "The part that Range asked for.", Content: binary("*/*")},
		},
	}, s.serveAttachment)
}

func (s *service) attach(ctx context.Context, actor auth.Actor, in *attachParams) (api.Attachment, error) {
	e := exchangeOf(ctx)
	if e.request.ContentLength > api.MaxAttachment {
		return api.Attachment{}, chat.ErrAttachmentTooLarge
	}
	if err := checkPlainBytes(e.request); err != nil {
		return api.Attachment{}, err
	}
	body := &uploadBody{body: e.request.Body, connection: http.NewResponseController(e.answer)}
	defer body.end()
	return s.Chat.Attach(ctx, actor, in.Conversation, in.Name, clientBody{body})
}

// clientBody tells a client that broke off from a disk that failed.
type clientBody struct{ io.Reader }

func (b clientBody) Read(p []byte) (int, error) {
	n, err := b.Reader.Read(p)
	if err != nil && !errors.Is(err, io.EOF) {
		err = remote.Errorf(remote.CodeBadRequest, "The upload broke off, and nothing was kept. Send it again.")
	}
	return n, err
}

func (s *service) serveAttachment(e *exchange, actor auth.Actor, in *IDParams) error {
	attachment, file, err := s.Chat.OpenAttachment(e, actor, in.ID)
	if err != nil {
		return err
	}
	defer file.Close()
	header := e.answer.Header()
	header["Content-Security-Policy"] = sandbox
	header.Set("Content-Type", mediaType(attachment.Name))
	header.Set("Content-Disposition", mime.FormatMediaType("attachment", map[string]string{"filename": attachment.Name}))
	header.Set("Etag", strconv.Quote(attachment.ID))
	header.Set(sizeHeader, strconv.FormatInt(attachment.Size, 10))
	if compressing(header) {
		header.Set(gzhttp.HeaderNoCompression, "1") // so that it keeps its length, and can be resumed
	}
	http.ServeContent(progressAnswer{e.answer, &progressWriter{w: e.answer}}, e.request, "", time.Time{}, file)
	return nil
}

// progressAnswer is an answer whose body goes through a [progressWriter].
type progressAnswer struct {
	http.ResponseWriter
	body *progressWriter
}

func (a progressAnswer) Write(chunk []byte) (int, error) { return a.body.Write(chunk) }
