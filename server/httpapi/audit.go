package httpapi

import (
	"context"
	"net/http"
	"regexp"
	"strings"

	"github.com/danielgtaylor/huma/v2"

	"github.com/agentteam/agentteam/api"
	"github.com/agentteam/agentteam/server/auth"
)

// routine operations are audited only when they do not succeed, because then they decide nothing.
var routine = map[string]bool{"fetch-memory": true, "refresh-login": true, "inspect-link": true, "start-oidc": true, "authorize-oidc": true, "mark-read": true}

// grantsRights matches the routes whose entries a crash must not lose. A server holds a short
// answer back until its handler returns, so they are stored before anyone has heard of success.
var grantsRights = regexp.MustCompile(`/(auth|me|enrolments|workspaces$|members|invitations|handover|machine-invites|key|grants|approvals|approve)(/|$)`)

func (s *service) addAudit() {
	type params struct {
		WorkspaceParams
		PageParams
	}
	act(s, http.MethodGet, workspacePath+"/audit", "list-audit", "List the sign-ins and changes that you may know of, newest first",
		func(ctx context.Context, actor auth.Actor, in *params) (api.Audit, error) {
			return s.Auth.ReadAudit(ctx, exchangeOf(ctx).caller, actor, in.Cursor, in.Limit)
		})
}

// audited reports whether a request may change something.
func audited(r *http.Request) bool {
	return r.Method != http.MethodGet && r.Method != http.MethodHead || r.URL.Path == oidcCallbackPath
}

// beginAudit starts the entry of a request. It has who, what and the outcome, and never a
// body or a query; a handler adds what else matters with [auth.Detail].
func (s *service) beginAudit(e *exchange) (end func()) {
	r, recorder := e.request, &statusRecorder{e.answer, http.StatusOK}
	e.answer, e.record = recorder, &auth.Record{From: addressOf(r)}
	e.record.Workspace, _ = splitWorkspace(r.URL.Path)
	_, e.record.Target = splitWorkspace(r.URL.EscapedPath())
	switch collection, _, _ := strings.Cut(e.record.Target, "/"); {
	case e.record.Workspace == "" && (collection == "auth" || collection == "enrolments" || collection == "workspaces"):
		e.record.Scope, e.record.Target = auth.OfServer, ""
	case collection == "members" || collection == "invitations" || collection == "handover":
		e.record.Scope = auth.OfWorkspace
	}
	if e.caller.Credential != "" {
		e.record.By(e.caller)
	}
	return func() {
		if recorder.status == http.StatusMisdirectedRequest {
			return // The node that answers it writes the entry.
		}
		record := *e.record
		_, pattern := s.mux.Handler(r)
		record.Operation, record.Status = s.operationOf(pattern), max(record.Status, recorder.status)
		switch {
		case record.Status >= http.StatusInternalServerError:
			record.Outcome = api.AuditFailed
		case record.Status >= http.StatusBadRequest:
			record.Outcome = api.AuditRefused
		default:
			record.Outcome = api.AuditOK
		}
		succeeded := record.Outcome == api.AuditOK
		if record.Operation == "" || succeeded && routine[record.Operation] {
			return
		}
		s.Auth.Audit(e, record)
		if succeeded && grantsRights.MatchString(pattern) {
			_ = s.Auth.FlushAudit(context.WithoutCancel(e)) // Its Run tries again, and reports a failing database.
		}
	}
}

// operationOf names a route of the mux, or gives "" for the one that stands for no route.
func (s *service) operationOf(pattern string) string {
	method, path, found := strings.Cut(strings.Replace(pattern, "...}", "}", 1), " ")
	if !found {
		return ""
	}
	if item := s.huma.OpenAPI().Paths[path]; item != nil {
		for _, operation := range []*huma.Operation{item.Post, item.Put, item.Patch, item.Delete, item.Get} {
			if operation != nil && operation.Method == method {
				return operation.OperationID
			}
		}
	}
	return pattern
}
