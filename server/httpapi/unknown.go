package httpapi

import (
	"net/http"
	"strings"

	"github.com/agentteam/agentteam/api"
	"github.com/agentteam/agentteam/api/endpoint"
	"github.com/agentteam/agentteam/session/remote"
)

const (
	unknownPattern = "/"
	seeOpenAPI     = openAPIPath + ".json describes every route."
)

// checkPath refuses what the mux would tidy up and redirect: the caller would get
// another file than the one they named, perhaps of another folder. The same in
// percent-encoded form reaches the daemon, which refuses it.
func checkPath(escaped string) error {
	if strings.Contains(escaped, "//") {
		return remote.Errorf(endpoint.CodeInvalidPath, `The path is absolute or has an empty name. Write it relative to the folder, with one "/" between names.`)
	}
	for name := range strings.SplitSeq(escaped, "/") {
		if name == "." || name == ".." {
			return remote.Errorf(endpoint.CodeInvalidPath, `The path has %q in it. Name each directory from the top of the folder down.`, name)
		}
	}
	return nil
}

func (s *service) unknownRoute(w http.ResponseWriter, r *http.Request) {
	var allowed []string
	probe := *r
	for _, probe.Method = range []string{http.MethodGet, http.MethodHead, http.MethodPost, http.MethodPut, http.MethodPatch, http.MethodDelete} {
		if _, pattern := s.mux.Handler(&probe); pattern != unknownPattern {
			allowed = append(allowed, probe.Method)
		}
	}
	if len(allowed) == 0 {
		s.fail(w, remote.Errorf(api.CodeNotFound, "There is no such route. "+seeOpenAPI))
		return
	}
	methods := strings.Join(allowed, ", ")
	w.Header().Set("Allow", methods)
	s.fail(w, remote.Errorf(api.CodeMethodNotAllowed, "This route takes only %s.", methods))
}
