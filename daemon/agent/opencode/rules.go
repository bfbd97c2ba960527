package opencode

import (
	"context"
	"net/http"
	"regexp"
	"slices"
	"strings"
)

// A rule says what OpenCode does about a use of a tool. The last one that matches counts.
type rule struct {
	Permission string `json:"permission"`
	Pattern    string `json:"pattern"`
	Action     string `json:"action"`
}

const allow, ask, deny = "allow", "ask", "deny"

// askRules make OpenCode ask, where by default it would not. They are spelled with a
// star so that they follow the owner's rules for "bash" or "edit" instead of replacing
// them, and those can still be read and kept. The last covers MCP tools.
var askRules = []rule{{"bash*", "*", ask}, {"edit*", "*", ask}, {"task*", "*", ask}, {"web*", "*", ask}, {"*_*", "*", ask}}

func (s *session) loadRules(ctx context.Context) error {
	var agents []struct {
		Name       string
		Permission []rule
	}
	err := s.server.call(ctx, http.MethodGet, "/agent", nil, &agents)
	s.rules = map[string][]rule{}
	for _, a := range agents {
		s.rules[a.Name] = a.Permission
	}
	return err
}

// settled returns what the rules other than ours say about all of patterns: deny, allow,
// or else ask. To allow every command or every edit is for the agent's mode, so such a
// rule, like OpenCode's default of allowing everything, counts as asking.
func settled(rules []rule, permission string, patterns []string) string {
	verdict := ask
	if len(patterns) > 0 {
		verdict = allow
	}
	for _, pattern := range patterns {
		last := rule{Action: ask}
		for _, r := range rules {
			if !slices.Contains(askRules, r) && matches(r.Permission, permission) && matches(r.Pattern, pattern) {
				last = r
			}
		}
		blanket := last.Pattern == "*" && (last.Permission == "*" || permission == "bash" || permission == "edit")
		if last.Action == deny {
			return deny
		} else if last.Action == ask || blanket {
			verdict = ask
		}
	}
	return verdict
}

// asks reports whether an agent with these rules asks before each edit and command. A
// subagent's own definition comes after our rules, and may allow them.
func asks(rules []rule) bool {
	for _, permission := range []string{"bash", "edit"} {
		asking := false
		for _, r := range rules {
			if matches(r.Permission, permission) {
				asking = r.Action != allow && (asking || r.Pattern == "*")
			}
		}
		if !asking {
			return false
		}
	}
	return true
}

// matches is OpenCode's wildcard, in which "git *" also covers "git" alone.
func matches(wildcard, text string) bool {
	expression := strings.NewReplacer(`\*`, ".*", `\?`, ".").Replace(regexp.QuoteMeta(strings.ReplaceAll(wildcard, `\`, "/")))
	if head, ok := strings.CutSuffix(expression, " .*"); ok {
		expression = head + "( .*)?"
	}
	matched, _ := regexp.MatchString("(?s)^"+expression+"$", strings.ReplaceAll(text, `\`, "/"))
	return matched
}
