//go:build unix

package team

import (
	"context"
	"encoding/json"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/agentteam/agentteam/api"
	"github.com/agentteam/agentteam/quictransport"
	"github.com/agentteam/agentteam/session"
	"github.com/agentteam/agentteam/session/remote"
)

const callerLetters = "NSMBORWAK"

var (
	rowPattern  = regexp.MustCompile(`^(\S+) +(\S+) +([` + callerLetters + `]+) *(.*)$`)
	placeholder = regexp.MustCompile(`\{\w+(\.\.\.)?\}`)
)

type row struct{ name, method, path, allowed, body string }

func parseRows(t *testing.T) (rows []row) {
	for line := range strings.Lines(routes) {
		if line = strings.TrimSpace(line); line == "" {
			continue
		}
		part := rowPattern.FindStringSubmatch(line)
		if part == nil {
			t.Fatalf("%q is no row", line)
		}
		r := row{part[1] + " " + part[2], part[1], part[2], part[3], part[4]}
		if prefix, short := prefixes[r.path[0]]; short {
			r.path = prefix + r.path[1:]
		}
		rows = append(rows, r)
	}
	return rows
}

// shapeOf is what a row and its route have in common.
func shapeOf(route string) string {
	route, _, _ = strings.Cut(route, "?")
	return placeholder.ReplaceAllString(route, "{}")
}

func TestEveryRouteAsEveryCaller(t *testing.T) {
	s, rows := newStage(t), parseRows(t)
	s.wantRowForEachRoute(rows)
	for _, r := range rows {
		s.play(r)
	}
	s.wantLinksForMachinesOnly()
}

// The links' route is not the API's, and the laptop's own link shows that a key opens it.
func (s *stage) wantLinksForMachinesOnly() {
	dialer := must(quictransport.NewDialer(quictransport.DialerConfig{URL: s.server.URL(), Pin: s.data.Pin()}))
	for _, letter := range strings.TrimSuffix(callerLetters, "K") {
		link := session.NewClient(session.ClientConfig{Dialer: dialer, Key: s.callers[letter].token, Executor: remote.NewExecutor(remote.ExecutorConfig{}), Logger: silent})
		ctx, stop := context.WithCancel(s.ctx)
		var running sync.WaitGroup
		before := link.Status()
		running.Go(func() { link.Run(ctx) })
		s.eventually("the server answers", func() bool { return link.Status() != before })
		if status := link.Status(); status.Problem != session.ErrUnknownKey.Message && !strings.Contains(status.Problem, "needs a machine key") {
			s.Errorf("%c must be refused a link, and got %+v", letter, status)
		}
		stop()
		running.Wait()
	}
}

func (s *stage) wantRowForEachRoute(rows []row) {
	served := slices.DeleteFunc(slices.Clone(s.server.Routes()), func(pattern string) bool { return pattern == "/" }) // which says that there is no such route
	var document struct{ Paths map[string]map[string]any }
	_, text := s.call(s.as(""), http.MethodGet, api.Prefix+"/openapi.json", "")
	check(json.Unmarshal([]byte(text), &document))
	for path, operations := range document.Paths {
		for method := range operations {
			// The router serves HEAD with the handler of GET.
			served = append(served, strings.Replace(strings.ToUpper(method), "HEAD", "GET", 1)+" "+path)
		}
	}
	listed := map[string]bool{}
	for _, r := range rows {
		listed[shapeOf(r.method+" "+r.path)] = true
	}
	for _, route := range served {
		if shape := shapeOf(route); !listed[shape] {
			listed[shape] = true
			s.Errorf("%s has no row in routes_test.go: add one that says who may call it", route)
		}
	}
}

// play tries those who must be refused first. The first who may then sends the very same
// request, so its success shows that they were not refused for want of the resource.
func (s *stage) play(r row) {
	path, body := s.fill(r.path), s.fill(r.body)
	for _, letter := range callerLetters {
		if strings.ContainsRune(r.allowed, letter) {
			continue
		}
		status, answer := s.call(s.callers[letter], r.method, path, body)
		refusals := []int{http.StatusUnauthorized, http.StatusForbidden, http.StatusNotFound}
		if letter == 'N' {
			refusals = refusals[:1]
		}
		if !slices.Contains(refusals, status) {
			s.Errorf("%s: %c must be refused, and got %d %.300s", r.name, letter, status, answer)
		}
	}
	for i, letter := range r.allowed {
		if i > 0 {
			path, body = s.fill(r.path), s.fill(r.body)
		}
		status, answer := s.call(s.callers[letter], r.method, path, body)
		if want, special := notQuiteSuccess[r.name]; special && status != want || !special && status/100 != 2 {
			s.Errorf("%s: %c must be allowed, and got %d %.300s", r.name, letter, status, answer)
		} else if after := s.after[r.name]; after != nil {
			after(letter)
		}
	}
}

func (s *stage) fill(template string) string {
	return placeholder.ReplaceAllStringFunc(strings.TrimSuffix(template, "{$}"), func(name string) string {
		switch fixture := s.fixtures[strings.Trim(name, "{}")].(type) {
		case string:
			return fixture
		case func() string:
			return fixture()
		}
		s.Fatalf("there is no fixture %s", name)
		return ""
	})
}
