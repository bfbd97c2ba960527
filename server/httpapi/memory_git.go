package httpapi

import (
	"bytes"
	"compress/gzip"
	"context"
	"io"
	"net/http"
	"regexp"
	"strings"

	"github.com/danielgtaylor/huma/v2"
	"github.com/klauspost/compress/gzhttp"

	"github.com/agentteam/agentteam/api"
	"github.com/agentteam/agentteam/internal/notes"
	"github.com/agentteam/agentteam/server/auth"
	"github.com/agentteam/agentteam/session/remote"
)

// maxFetchRequest bounds the commits that a fetch lists, in bytes.
const maxFetchRequest = 4 << 20

var gitRoute = regexp.MustCompile(`^` + api.Prefix + `/workspaces/[^/]+/memories/[^/]+/git/`)

// withGitLogin lets git send a token as a password, which is all that its credential
// helpers can do. Other routes take none, since a browser would send it unasked.
func withGitLogin(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if strings.Contains(strings.ToLower(r.UserAgent()), "git/") && gitRoute.MatchString(r.URL.EscapedPath()) {
			w = gitChallenge{w}
			if _, token, ok := r.BasicAuth(); ok {
				r.Header.Set("Authorization", "Bearer "+token)
			}
		}
		next.ServeHTTP(w, r)
	})
}

// gitChallenge has git ask for a password, and print a refusal, which it does only for plain text.
type gitChallenge struct{ http.ResponseWriter }

func (c gitChallenge) WriteHeader(status int) {
	if status == http.StatusUnauthorized {
		c.Header().Set("WWW-Authenticate", `Basic realm="AgentTeam: the password is an API token"`)
	}
	if status >= http.StatusBadRequest {
		c.Header().Set("Content-Type", "text/plain; charset=utf-8")
	}
	c.ResponseWriter.WriteHeader(status)
}

func (c gitChallenge) Unwrap() http.ResponseWriter { return c.ResponseWriter }

type advertiseParams struct {
	MemoryParams
	Service string `query:"service" required:"true" enum:"git-upload-pack,git-receive-pack"`
}

func (s *service) addMemoryGit() {
	operation := func(method, route, id, summary string) huma.Operation {
		return huma.Operation{
			OperationID: id, Method: method, Path: memoryPath + "/git/" + route, Summary: summary,
			Responses: map[string]*huma.Response{"200": {Description: "As git's smart HTTP protocol says.", Content: binary("*/*")}},
		}
	}
	actRaw(s, operation(http.MethodGet, "info/refs", "advertise-memory", "Begin a git fetch or push"), s.advertise)
	actRaw(s, operation(http.MethodPost, notes.UploadPack, "fetch-memory", "Fetch a Memory with git"), s.uploadPack)
	actRaw(s, operation(http.MethodPost, notes.ReceivePack, "push-memory", "Push to a Memory with git"), s.receivePack)
}

func speaksVersion2(r *http.Request) bool {
	return strings.Contains(r.Header.Get("Git-Protocol"), "version=2")
}

func answerGit(e *exchange, mediaType string, answer io.Reader) {
	header := e.answer.Header()
	header.Set("Content-Type", mediaType)
	if compressing(header) {
		header.Set(gzhttp.HeaderNoCompression, "1") // A pack is compressed.
	}
	if _, err := io.Copy(&progressWriter{w: e.answer}, answer); err != nil {
		abort(e.answer)
	}
}

func (s *service) advertise(e *exchange, actor auth.Actor, in *advertiseParams) error {
	refs, err := s.Memory.Advertise(e, actor, in.Memory, in.Service, speaksVersion2(e.request))
	if err == nil {
		answerGit(e, "application/x-"+in.Service+"-advertisement", bytes.NewReader(refs))
	}
	return err
}

// withGitRequest lends use the plain body of a request to a service.
func withGitRequest(e *exchange, use func(io.Reader) error) error {
	body := &uploadBody{body: e.request.Body, connection: http.NewResponseController(e.answer)}
	defer body.end()
	if e.request.Header.Get("Content-Encoding") != "gzip" {
		return use(clientBody{body})
	}
	plain, err := gzip.NewReader(body)
	if err != nil {
		return remote.Errorf(remote.CodeBadRequest, "The request is not the gzip that it says it is.")
	}
	return use(clientBody{plain})
}

func (s *service) uploadPack(e *exchange, actor auth.Actor, in *MemoryParams) error {
	return withGitRequest(e, func(body io.Reader) error {
		// HTTP/1 cannot read a request once its answer has begun.
		request, err := io.ReadAll(io.LimitReader(body, maxFetchRequest))
		if err != nil {
			return err
		}
		answer, err := s.Memory.Upload(e, actor, in.Memory, bytes.NewReader(request), speaksVersion2(e.request))
		if err != nil {
			return err
		}
		defer answer.Close()
		e.watch.Require(func(ctx context.Context) error {
			_, err := s.Memory.Get(ctx, actor, in.Memory)
			return err
		})
		answerGit(e, "application/x-"+notes.UploadPack+"-result", answer)
		return nil
	})
}

func (s *service) receivePack(e *exchange, actor auth.Actor, in *MemoryParams) error {
	return withGitRequest(e, func(body io.Reader) error {
		report, err := s.Memory.Receive(e, actor, in.Memory, body)
		if err == nil {
			answerGit(e, "application/x-"+notes.ReceivePack+"-result", strings.NewReader(report))
		}
		return err
	})
}
