package httpapi

import (
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"strconv"

	"github.com/danielgtaylor/huma/v2"

	"github.com/agentteam/agentteam/api"
	"github.com/agentteam/agentteam/api/endpoint"
	"github.com/agentteam/agentteam/server/auth"
	"github.com/agentteam/agentteam/server/store"
	"github.com/agentteam/agentteam/session/remote"
)

var statuses = map[remote.Code]int{
	api.CodeSignInFailed:        http.StatusForbidden,
	api.CodeNoAccount:           http.StatusForbidden,
	api.CodeThrottled:           http.StatusTooManyRequests,
	api.CodeBadPassword:         http.StatusBadRequest,
	api.CodeIdentityTaken:       http.StatusConflict,
	api.CodeLastOwner:           http.StatusConflict,
	api.CodeProviderUnavailable: http.StatusServiceUnavailable,

	api.CodeTooLate:             http.StatusConflict,
	api.CodeArchived:            http.StatusConflict,
	api.CodeKeyReused:           http.StatusUnprocessableEntity,
	api.CodeSendLimit:           http.StatusTooManyRequests,
	endpoint.CodeAgentsDisabled: http.StatusForbidden,
	api.CodeRuntimeUnknown:      http.StatusBadRequest,
	api.CodeRuntimeMissing:      http.StatusConflict,
	api.CodeRuntimeTooOld:       http.StatusConflict,
	api.CodeRuntimeConfig:       http.StatusConflict,
	api.CodeLoginRequired:       http.StatusConflict,
	api.CodeResumeFailed:        http.StatusConflict,
	endpoint.CodeFolderInUse:    http.StatusConflict,

	remote.CodeBadRequest:          http.StatusBadRequest,
	api.CodeBadName:                http.StatusBadRequest,
	endpoint.CodeInvalidPath:       http.StatusBadRequest,
	api.CodeUnauthenticated:        http.StatusUnauthorized,
	api.CodeForbidden:              http.StatusForbidden,
	api.CodeInviteUnknown:          http.StatusForbidden,
	endpoint.CodeOutsideFolder:     http.StatusForbidden,
	endpoint.CodePermissionDenied:  http.StatusForbidden,
	api.CodeNotFound:               http.StatusNotFound,
	api.CodeMethodNotAllowed:       http.StatusMethodNotAllowed,
	remote.CodeCancelled:           http.StatusRequestTimeout,
	remote.CodeChanged:             http.StatusConflict,
	api.CodeNameTaken:              http.StatusConflict,
	endpoint.CodeNotAFile:          http.StatusConflict,
	endpoint.CodeNotADirectory:     http.StatusConflict,
	api.CodeMachineRevoked:         http.StatusUnauthorized,
	api.CodeMachineKeyUnknown:      http.StatusUnauthorized,
	api.CodeInviteUsed:             http.StatusGone,
	api.CodeInviteExpired:          http.StatusGone,
	api.CodePreconditionFailed:     http.StatusPreconditionFailed,
	remote.CodeTooLarge:            http.StatusRequestEntityTooLarge,
	remote.CodeBadRange:            http.StatusRequestedRangeNotSatisfiable,
	remote.CodeMachineBusy:         http.StatusTooManyRequests,
	remote.CodeInternal:            http.StatusInternalServerError,
	remote.CodeUnsupported:         http.StatusNotImplemented,
	remote.CodeMachineOffline:      http.StatusServiceUnavailable,
	remote.CodeElasticUnavailable:  http.StatusServiceUnavailable,
	endpoint.CodeFolderUnavailable: http.StatusServiceUnavailable,
	api.CodeMisdirected:            http.StatusMisdirectedRequest,
	api.CodeNoDatabase:             http.StatusServiceUnavailable,
	api.CodeShuttingDown:           http.StatusServiceUnavailable,
	endpoint.CodeReadOnly:          http.StatusForbidden,
	endpoint.CodeExists:            http.StatusConflict,
	endpoint.CodeUnknownRef:        http.StatusNotFound,
	endpoint.CodeUnknownPoint:      http.StatusNotFound,
	endpoint.CodeNoBase:            http.StatusConflict,
	endpoint.CodeHeadMoved:         http.StatusConflict,
	endpoint.CodeGitFailed:         http.StatusConflict,
	endpoint.CodeGitMissing:        http.StatusNotImplemented,
	endpoint.CodeDiskFull:          http.StatusInsufficientStorage,
	remote.CodeDeadline:            http.StatusGatewayTimeout,
}

func newProblem(code remote.Code, detail string) *api.Problem {
	status, ok := statuses[code]
	if !ok {
		status = http.StatusBadGateway // a failed link, or a code of a newer daemon
	}
	return api.NewProblem(status, string(code), detail)
}

const serverFault = "The request failed on the server. Its log says why."

// problem returns what the caller may learn of err, and sets the headers that go with it.
func (s *service) problem(header http.Header, err error) *api.Problem {
	if store.Unreachable(err) {
		return newProblem(api.CodeNoDatabase, "The server lost its database during the request, so a change may or may not have been stored. Try again in a moment.")
	}
	if _, ok := errors.AsType[*remote.Error](err); !ok && remote.CodeOf(err) == remote.CodeInternal {
		s.Logger.Error("a request failed", "error", err)
		return newProblem(remote.CodeInternal, serverFault)
	}
	if throttled, ok := errors.AsType[auth.ThrottledError](err); ok {
		header.Set("Retry-After", strconv.Itoa(int(throttled.Wait.Seconds())))
	}
	public := remote.Public(err)
	switch public.Code {
	case api.CodeUnauthenticated:
		header.Set("WWW-Authenticate", "Bearer")
	case remote.CodeMachineBusy:
		header.Set("Retry-After", "1")
	}
	return newProblem(public.Code, public.Message)
}

func (s *service) fail(w http.ResponseWriter, err error) { writeProblem(w, s.problem(w.Header(), err)) }

func writeProblem(w http.ResponseWriter, problem *api.Problem) {
	w.Header().Set("Content-Type", api.ProblemType)
	w.WriteHeader(problem.Status)
	encoder := json.NewEncoder(w)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(problem) // fails only if the client has gone
}

// Refuse answers a request that no route has, with a *remote.Error.
func Refuse(w http.ResponseWriter, err error) {
	public := remote.Public(err)
	writeProblem(w, newProblem(public.Code, public.Message))
}

// ShuttingDown answers a request that came too late.
func ShuttingDown(w http.ResponseWriter) {
	w.Header().Set("Retry-After", "1")
	writeProblem(w, newProblem(api.CodeShuttingDown, "The server is shutting down. Try again in a moment."))
}

type jsonAnswer[Body any] struct{ Body Body }

// route adds an operation that answers with JSON, or with a problem.
func route[In, Body any](s *service, operation huma.Operation, handle func(context.Context, *In) (Body, error)) {
	huma.Register(s.huma, operation, func(ctx context.Context, in *In) (*jsonAnswer[Body], error) {
		body, err := handle(ctx, in)
		if err != nil {
			return nil, s.problem(exchangeOf(ctx).answer.Header(), err)
		}
		return &jsonAnswer[Body]{body}, nil
	})
}
